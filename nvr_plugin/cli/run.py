"""`nvr-plugin run`: the service."""

import logging
import re
import signal
import threading
from pathlib import Path

import click

from nvr_plugin.config import read_config
from nvr_plugin.errors import InputError
from nvr_plugin.logs import RateLimit, Redacting
from nvr_plugin.service.app import run_service
from nvr_plugin.service.settings import ServiceConfig

logger = logging.getLogger(__name__)


def _parse_shard(_c: click.Context, _p: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    shard = re.fullmatch(r"(\d{1,3})/(\d{1,3})", text)
    if not shard or int(shard[1]) >= int(shard[2]):
        raise click.BadParameter("expected K/N with K from 0 to N-1, such as 0/3")
    return [int(shard[1]), int(shard[2])]


@click.command()
@click.argument("path", metavar="CONFIG", type=click.Path(path_type=Path))
@click.option(
    "--shard",
    metavar="K/N",
    callback=_parse_shard,
    help="Run only share K (from 0) of N of the cameras.",
)
@click.option(
    "--state-folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Replaces the configuration's state_folder.",
)
def command(path: Path, shard: list[int] | None, state_folder: Path | None) -> None:
    """Watch the cameras in CONFIG and publish who is there."""
    whole = read_config(path, ServiceConfig)
    if state_folder:
        whole.state_folder = state_folder
    config = whole.shard(*shard) if shard else whole
    _log_to_stderr(whole.secrets())
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread: a handler that took the event's lock could interrupt its holder.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    try:
        logger.info("running %d of %d cameras", len(config.cameras), len(whole.cameras))
        run_service(config, stop, elsewhere=whole.cameras.keys() - config.cameras.keys())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _log_to_stderr(secrets: list[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(secrets))
    handler.addFilter(RateLimit())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
