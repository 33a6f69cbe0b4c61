"""`grid` under a ceiling fisheye, on rendered clips and on labelled stills."""

import json
import math
from pathlib import Path

import click
import cv2
import numpy as np

import nvr_plugin
from benchmarks.tables import print_table
from nvr_plugin.cli.options import PATH
from nvr_plugin.evaluation.clips import FrameLabels, find_clips
from nvr_plugin.evaluation.metrics import LOWEST_SCORE, Figures, Tally
from nvr_plugin.evaluation.scoring import score_clips
from nvr_plugin.vision.boxes import Box, corner_array

_FPS, _SECONDS = 5, 4  # work is capped for each frame, so a still is shown as a short video


def new_detector(lens: str) -> nvr_plugin.Detector:
    return nvr_plugin.open_detector(lens=lens, min_score=LOWEST_SCORE)


def score_stills(labels: Path) -> Figures:
    """COCO JSON whose boxes are centre, size and degrees. The pictures lie below its folder."""
    data, tally = json.loads(labels.read_bytes()), Tally()
    for image in data["images"]:
        picture = cv2.imread(next(labels.parent.rglob(f"{image['id']}.*")))
        boxes = [each["bbox"] for each in data["annotations"] if each["image_id"] == image["id"]]
        hulls = corner_array(Box(x, y, w, h, math.radians(turn)) for x, y, w, h, turn in boxes)
        detector = new_detector("fisheye")
        *_, people = (detector.detect(picture, index / _FPS) for index in range(_FPS * _SECONDS))
        truth = FrameLabels(hulls, np.full(len(hulls), -1), np.zeros((0, 4)))
        tally.add_boxes(people.xyxy, people.confidence, truth)
    return tally.figures()


@click.command(help=__doc__)
@click.argument("clips", nargs=-1, type=PATH)
@click.option("--stills", type=PATH, help="RAPiD's images/tiny_val/youtube_val.json.")
def main(clips: tuple[Path, ...], stills: Path | None) -> None:
    results = {
        folder.name: score_clips(find_clips(folder), new_detector).groups["ceiling"]
        for folder in clips
    }
    if stills:
        results["stills"] = score_stills(stills)
    print_table(
        ["Set", "AP50", "Precision", "Recall", "F1"],
        ([name, each.ap50, each.precision, each.recall, each.f1] for name, each in results.items()),
    )


if __name__ == "__main__":
    main()
