"""Which of a frame's boxes are hits, and which are false."""

from typing import TYPE_CHECKING

import numpy as np

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Overlaps, box_array

if TYPE_CHECKING:  # a machine that only labels a packed corpus needs no video decoder
    from nvr_plugin.evaluation.clips import FrameLabels

MIN_IOU = MIN_IGNORED_SHARE = 0.5 - 1e-9  # exactly a half counts, whatever the rounding


def match_frame(
    xyxy: np.ndarray, scores: np.ndarray, labels: "FrameLabels"
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the boxes that count, best first, and whether each one is a hit.

    Each person is matched once. An unmatched box that lies in an ignored region does not count.
    """
    order = np.argsort(-scores, kind="stable")
    ious = overlaps_of(xyxy[order], labels.people).iou
    covered = overlaps_of(xyxy[order], labels.ignored).of_first >= MIN_IGNORED_SHARE
    hits = np.zeros(len(order), bool)
    for index, row in enumerate(ious):
        if row.max(initial=0) >= MIN_IOU:
            hits[index], ious[:, row.argmax()] = True, 0
    counted = hits | ~covered.any(axis=1)
    return scores[order][counted], hits[counted]


def overlaps_of(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> Overlaps:
    first, second = (
        box_array([Box.from_corners(*corners) for corners in xyxy.tolist()])
        for xyxy in (first_xyxy, second_xyxy)
    )
    return Overlaps(first, second)
