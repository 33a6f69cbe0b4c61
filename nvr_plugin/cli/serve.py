"""`nvr-plugin serve`: answer other recorders' pictures, by appearance."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import click
import numpy as np

from nvr_plugin.cli.options import PATH, objects_option
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.hosts.addresses import LOOPBACK
from nvr_plugin.hosts.crops import answer_crop
from nvr_plugin.hosts.deepstack import DeepStackServer
from nvr_plugin.hosts.zmq_server import ZmqServer

logger = logging.getLogger(__name__)

DEFAULT_HTTP = f"{LOOPBACK}:32168"  # CodeProject.AI's port


@click.command()
@click.option(
    "--http", metavar="HOST:PORT", help=f"The DeepStack API. Without --zmq: {DEFAULT_HTTP}."
)
@click.option("--zmq", metavar="ENDPOINT", help="Frigate's ZMQ protocol: tcp://... or ipc://...")
@click.option(
    "--api-key",
    default="",
    envvar="NVR_PLUGIN_API_KEY",
    show_envvar=True,
    help="What HTTP clients must send. Required beyond loopback.",
)
@click.option(
    "--allow",
    multiple=True,
    metavar="ADDRESS",
    help="A ZMQ client's address or network. Required beyond loopback.",
)
@click.option("--model", type=PATH, help="Weights to use in place of the shipped ones.")
@objects_option
def command(
    http: str | None,
    zmq: str | None,
    api_key: str,
    allow: tuple[str, ...],
    model: Path | None,
    objects: str | None,
) -> None:
    """Find people in pictures sent by Frigate, Viseron or Blue Iris."""
    if allow and not (zmq and not zmq.startswith("ipc://")):
        raise click.UsageError("--allow guards only a --zmq tcp:// endpoint; HTTP takes --api-key")
    servers: list[DeepStackServer | ZmqServer] = [ZmqServer(zmq, allow)] if zmq else []
    if http or not zmq:
        servers.append(DeepStackServer(http or DEFAULT_HTTP, api_key))
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    detector = StillDetector(model, "person" if objects is None else objects)
    answer_crop(detector, np.zeros((320, 320), np.uint8))  # the first call is the slow one
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(servers, detector))


async def _serve(servers: list[DeepStackServer | ZmqServer], detector: StillDetector) -> None:
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with AsyncExitStack() as stack:
        for server in servers:
            await stack.enter_async_context(server.running(detector))
        found = "people" if detector.objects == ["person"] else ", ".join(detector.objects)
        logger.warning("This detector finds %s only: see --objects", found)
        logger.info("Listening on %s", " and ".join(server.endpoint for server in servers))
        await stop.wait()
