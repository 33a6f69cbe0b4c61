"""Which of a frame's boxes are hits, and which are false."""

import numpy as np

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.vision.boxes import Box, iou, is_covered

MIN_IOU = 0.5
MIN_IGNORED_SHARE = 0.5


def match_frame(
    xyxy: np.ndarray, scores: np.ndarray, labels: FrameLabels
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the boxes that count, best first, and whether each one is a hit.

    Each person is matched once. An unmatched box that lies in an ignored region does not count.
    """
    waiting, ignored = _boxes(labels.people), _boxes(labels.ignored)
    order = np.argsort(-scores, kind="stable")
    counted, hits = [], []
    for index, box in zip(order, _boxes(xyxy[order]), strict=True):
        overlaps = [iou(box, person) for person in waiting]
        is_hit = max(overlaps, default=0) >= MIN_IOU
        if is_hit:
            del waiting[np.argmax(overlaps)]
        if is_hit or not is_covered(box, ignored, MIN_IGNORED_SHARE):
            counted.append(index)
            hits.append(is_hit)
    return scores[counted], np.array(hits, bool)


def _boxes(xyxy: np.ndarray) -> list[Box]:
    return [Box.from_corners(*corners) for corners in xyxy.tolist()]
