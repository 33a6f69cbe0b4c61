"""The whole service's CPU beside that of only decoding the same 720p, 15 fps streams."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.service import decode_only, scenes, streams
from benchmarks.service.programs import Program
from benchmarks.tables import print_table, processor

_CAMERAS = 3


def _measure(footage: Path, scene: str, detector: str, kbps: int, seconds: int) -> list[object]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        video = streams.record_scene(footage, scene, folder / "a.mp4", (1280, 720), 15, kbps)
        with streams.site(folder, {"sub": video}) as (broker, server):
            urls = [server.url("sub")] * _CAMERAS
            with (
                streams.watching(folder, broker, urls, detector=detector) as service,
                Program(
                    [sys.executable, "-P", decode_only.__file__, *urls], folder / "log"
                ) as only,
            ):
                time.sleep(5)
                (detected,) = streams.total(service, "frames_detected")
                before = service.cpu_seconds(), only.cpu_seconds()
                time.sleep(seconds)
                whole, decoding = service.cpu_seconds() - before[0], only.cpu_seconds() - before[1]
                detected = streams.total(service, "frames_detected")[0] - detected
    share = seconds * _CAMERAS
    costs = [f"{cost / share:.1%}" for cost in (decoding, whole)]
    return [scene, *costs, f"{whole / decoding:.2f}", f"{detected / share:.1f}"]


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--kbps", default=2000, help="The streams' bit rate.")
@click.option("--seconds", default=40, help="How long each scene is measured.")
def main(footage: Path, detector: str, kbps: int, seconds: int) -> None:
    click.echo(f"{processor()}; H.264 at {kbps} kbit/s; shares of one core, for each camera")
    print_table(
        ["Scene", "Decoding only", "Whole service", "Ratio", "Detections a second"],
        (_measure(footage, scene, detector, kbps, seconds) for scene in streams.SCENES),
    )


if __name__ == "__main__":
    main()
