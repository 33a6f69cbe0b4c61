"""Crossings under low cameras that look straight down, beside model-labelled counts."""

from pathlib import Path

import click

from benchmarks.service import scenes
from benchmarks.service.lines import counted
from benchmarks.tables import print_table
from nvr_plugin.evaluation.clips import read_clip
from nvr_plugin.vision.lines import DIRECTIONS

# The height of a level line, and how many cross it down and up the picture.
DOORS = {"topdown-doorway": (0.5, 7, 7), "train-door-4": (0.55, 27, 0)}


def crossings(footage: Path, name: str, detector: str = "grid") -> list[int]:
    height = DOORS[name][0]
    lines = {"door": ((0.0, height), (1.0, height))}
    counts = counted(read_clip(footage / "train" / name), detector, 1, lines)
    return [counts["door", direction] for direction in DIRECTIONS]


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
def main(footage: Path, detector: str) -> None:
    rows = [[name, *DOORS[name][1:], *crossings(footage, name, detector)] for name in DOORS]
    print_table(["Clip", "Labelled down", "Labelled up", "Counted down", "Counted up"], rows)


if __name__ == "__main__":
    main()
