"""`nvr-plugin run`: the service."""

import logging
import re
import signal
import threading
from functools import cache
from pathlib import Path

import click

from nvr_plugin.errors import InputError
from nvr_plugin.logs import RateLimit, Redacting
from nvr_plugin.service.app import run_service
from nvr_plugin.service.config_file import ConfigFile
from nvr_plugin.service.runtime import Share
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.service.supervisor import Ingress, create_config, fetch_broker

logger = logging.getLogger(__name__)

Address = tuple[str, int]


def _parse_shard(_c: click.Context, _p: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    shard = re.fullmatch(r"(\d{1,3})/(\d{1,3})", text)
    if not shard or int(shard[1]) >= int(shard[2]):
        raise click.BadParameter("expected K/N with K from 0 to N-1, such as 0/3")
    return [int(shard[1]), int(shard[2])]


def _parse_address(_c: click.Context, _p: click.Parameter, text: str | None) -> Address | None:
    if text is None:
        return None
    address = re.fullmatch(r"(\d{1,3}(?:\.\d{1,3}){3}):(\d{1,5})", text)
    if not address or int(address[2]) > 65535:
        raise click.BadParameter("expected an IPv4 address and a port, such as 127.0.0.1:8099")
    return address[1], int(address[2])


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
@click.option(
    "--supervisor",
    metavar="IP:PORT",
    callback=_parse_address,
    help="As a Home Assistant app: the Supervisor, which names the broker.",
)
@click.option(
    "--ingress",
    metavar="IP:PORT",
    callback=_parse_address,
    help="As a Home Assistant app: where the page answers the Supervisor alone.",
)
def command(
    path: Path,
    shard: list[int] | None,
    state_folder: Path | None,
    supervisor: Address | None,
    ingress: Address | None,
) -> None:
    """Watch the cameras in CONFIG and publish who is there. SIGHUP reloads CONFIG."""
    if bool(supervisor) != bool(ingress):
        raise click.UsageError("--supervisor and --ingress go together")
    stop, reload = _event_on("SIGINT", "SIGTERM"), _event_on("SIGHUP")
    log, secrets = _log_to_stderr(), set[str]()
    supervisors_broker = cache(fetch_broker)

    def share_of(whole: ServiceConfig) -> Share:
        if state_folder:
            whole.state_folder = state_folder
        if supervisor and not whole.mqtt:
            whole.mqtt = supervisors_broker(*supervisor)
        secrets.update(whole.secrets())
        log.setFormatter(Redacting(secrets))
        config = whole.shard(*shard) if shard else whole
        return Share(config, whole.cameras.keys() - config.cameras.keys())

    if supervisor:
        create_config(path)
    file = ConfigFile(path, share_of, has_ingress=bool(ingress))
    share = file.load()
    running = len(share.config.cameras)
    logger.info("running %d of %d cameras", running, running + len(share.elsewhere))
    try:
        entrance = Ingress(*ingress, supervisor[0]) if ingress and supervisor else None
        run_service(share, file, stop, reload, entrance)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _event_on(*names: str) -> threading.Event:
    event = threading.Event()
    for number in (each for each in signal.Signals if each.name in names):
        # From a thread: a handler that took the event's lock could interrupt its holder.
        signal.signal(number, lambda *_: threading.Thread(target=event.set).start())
    return event


def _log_to_stderr() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.addFilter(RateLimit())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    return handler
