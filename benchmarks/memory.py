"""Peak memory of `nvr-plugin detect` on 1080p, for a video and for one ten times as long."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import scenes
from benchmarks.processes import repeated, run_command, save_video
from benchmarks.tables import print_table


def _rows(folder: Path, detector: str, seconds: int) -> Iterator[list[object]]:
    pictures = scenes.crowded(scenes.yard(), (1920, 1080), seconds * scenes.FPS, 5)
    short = save_video(folder / "people.mp4", pictures)
    videos = short, repeated(short, 10)
    annotate = ["--annotate", folder / "annotated.mp4"]
    for name, options in (("detect", []), ("detect --annotate", annotate)):
        runs = [run_command("detect", video, "--detector", detector, *options) for video in videos]
        yield [f"`{name}`", *(run.peak_mb for run in runs)]


@click.command(help=__doc__)
@click.option("--detector", default="grid")
@click.option("--seconds", default=30, help="The length of the shorter video.")
def main(detector: str, seconds: int) -> None:
    with TemporaryDirectory() as folder:
        headings = ["Five people at 1080p", f"Peak MB, {seconds} s", f"Peak MB, {10 * seconds} s"]
        print_table(headings, _rows(Path(folder), detector, seconds))


if __name__ == "__main__":
    main()
