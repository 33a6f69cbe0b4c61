"""The wall time of `detect --fps 5` on 1080p at 30 fps, beside FFmpeg's own decoding."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.processes import repeated
from benchmarks.service import scenes, streams
from benchmarks.service.programs import RunningService, find_program
from benchmarks.tables import print_table, processor


def _seconds(*command: object) -> float:
    started = time.monotonic()
    subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


@click.command(help=__doc__)
@scenes.footage_argument
@click.option("--loops", default=3, help="How often the 20 s of a crowd are repeated.")
@click.option("--runs", default=5, help="The median of so many is shown.")
def main(footage: Path, loops: int, runs: int) -> None:
    with TemporaryDirectory() as folder:
        once = streams.record_scene(footage, "crowd", Path(folder, "a.mp4"), (1920, 1080), 30, 6000)
        video = repeated(once, loops)
        ffmpeg = find_program("ffmpeg"), "-v", "error", "-i", video, "-f", "null", "-"
        detect = sys.executable, "-c", RunningService.ENTRY, "detect", video, "--fps", 5
        pairs = [(_seconds(*ffmpeg), _seconds(*detect)) for _ in range(runs)]
    click.echo(processor())
    ratio = median(ours / theirs for theirs, ours in pairs)
    print_table(
        ["FFmpeg, s", "detect, s", "Ratio"], [[*map(median, zip(*pairs, strict=True)), ratio]]
    )


if __name__ == "__main__":
    main()
