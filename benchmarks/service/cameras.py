"""CPU, memory and skipped frames from 3 to 32 cameras at 640x360 and 5 fps."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.service import scenes, streams
from benchmarks.service.programs import RunningService
from benchmarks.tables import print_table, processor


def _measure(service: RunningService, count: int, seconds: int) -> list[object]:
    def counters() -> list[float]:
        frames = streams.total(service, "frames_decoded", "frames_detected", "frames_skipped")
        return [*frames, service.cpu_seconds(), time.monotonic()]

    before, memory = counters(), 0.0
    for _ in range(seconds):
        time.sleep(1)
        memory = max(memory, service.memory_mb())
    decoded, detected, skipped, cpu, elapsed = (
        now - then for now, then in zip(counters(), before, strict=True)
    )
    shares = [f"{cpu / elapsed:.0%}", f"{cpu / elapsed / count:.2%}"]
    frames = [round(decoded), round(detected), round(skipped)]
    return [count, *shares, round(memory), 200 + 25 * count, *frames]


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--cameras", "counts", multiple=True, default=[3, 12, 32], help="May be repeated.")
@click.option("--seconds", default=40, help="How long each count is measured.")
def main(footage: Path, detector: str, counts: list[int], seconds: int) -> None:
    click.echo(
        f"{processor()}, {os.cpu_count()} cores; a third each of {', '.join(streams.SCENES)}"
    )
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        videos = {
            str(n): streams.record_scene(footage, scene, folder / f"{n}.mp4", (640, 360), 5, 400)
            for n, scene in enumerate(streams.SCENES)
        }
        with streams.site(folder, videos) as (broker, server):

            def row(count: int) -> list[object]:
                urls = [server.url(str(n % len(videos))) for n in range(count)]
                with streams.watching(folder / str(count), broker, urls, detector=detector) as app:
                    return _measure(app, count, seconds)

            costs = ["CPU, of one core", "CPU a camera", "Memory, MB", "Allowed, MB"]
            frames = ["Frames decoded", "Detected", "Skipped"]
            print_table(["Cameras", *costs, *frames], map(row, counts))


if __name__ == "__main__":
    main()
