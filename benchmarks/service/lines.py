"""Crossings of three lines in `pets09-s2l1`, beside those of the clip's own labels."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from benchmarks.service import scenes
from benchmarks.tables import print_table
from nvr_plugin import open_detector
from nvr_plugin.evaluation.clips import Clip, read_clip
from nvr_plugin.steps import Moment
from nvr_plugin.vision.lines import DIRECTIONS, Line
from nvr_plugin.visits import Visits

# Through the middle of the frame, from edge to edge.
LINES: dict[str, Line] = {
    "upright": ((0.5, 1), (0.5, 0)),
    "level": ((0, 0.5), (1, 0.5)),
    "diagonal": ((0, 0), (1, 1)),
}

Counts = Counter[tuple[str, str]]


def labelled(clip: Clip) -> Counts:
    """Every change of side by a labelled person's feet. It shares no rule with the service."""
    size, paths = next(clip.frames()).picture.shape[1::-1], defaultdict(list)
    for labels in clip.read_labels().values():
        for person, (left, _, right, bottom) in zip(labels.ids, labels.people, strict=True):
            paths[person].append(((left + right) / 2 / size[0], bottom / size[1]))
    counts: Counts = Counter()
    for name, (start, end) in LINES.items():
        across, down = np.subtract(end, start)
        for path in paths.values():
            sides = [across * (y - start[1]) > down * (x - start[0]) for x, y in path]
            counts.update(
                (name, "in" if now else "out") for was, now in pairwise(sides) if was != now
            )
    return counts


def counted(clip: Clip, detector_name: str, every: int, lines: dict[str, Line] = LINES) -> Counts:
    detector = open_detector(detector_name, lens=clip.lens)
    visits, changes = Visits(clip.name, lines=lines), []
    for number, seconds, picture in clip.frames():
        if (number - 1) % every == 0:
            people, size = detector.detect(picture, seconds), (picture.shape[1], picture.shape[0])
            changes += visits.update(people, size, Moment(seconds, seconds))
    changes += visits.end_all()
    return Counter((each.line, each.direction) for change in changes for each in change.crossed)


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--every", default=1, help="Detect on every Nth frame of the clip's seven a second.")
def main(footage: Path, detector: str, every: int) -> None:
    clip = read_clip(footage / "val" / "pets09-s2l1")
    truth, ours = labelled(clip), counted(clip, detector, every)
    keys = [(name, direction) for name in LINES for direction in DIRECTIONS]
    rows = [[*key, truth[key], ours[key]] for key in keys]
    print_table(["Line", "Way", "Labelled", "Counted"], rows)
    click.echo(f"In all {ours.total()} of {truth.total()}: {ours.total() / truth.total() - 1:+.1%}")
    click.echo(f"Errors, summed: {sum(abs(ours[k] - truth[k]) for k in keys) / truth.total():.1%}")


if __name__ == "__main__":
    main()
