"""From the many windows that pass around a person to one box."""

import numpy as np

from nvr_plugin.detectors.cascade.chain import joint
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Overlaps
from nvr_plugin.vision.frames import Floats
from nvr_plugin.vision.odds import log_odds

_MAX_PEOPLE = 100
_AVERAGED_IOU = 0.4
_SAME_IOU = 0.35
_SAME_INSIDE = 0.7
_SHARPNESS = 4
_WITNESSES = 3  # the best windows that make a score; one alone is mostly chance


def group(boxes: np.ndarray, chances: Floats) -> list[tuple[Box, float, float]]:
    """From centres and sizes to each person's box, and each forest's log odds of them.

    Averaging places a person more finely than the stride.
    """
    strengths = joint(chances)
    order = np.argsort(-strengths, kind="stable")
    boxes, chances, weights = boxes[order], chances[order], strengths[order] ** _SHARPNESS
    people: list[tuple[Box, float, float]] = []
    while len(boxes) and len(people) < _MAX_PEOPLE:
        iou, inside = overlaps(boxes, boxes[0])
        near = iou > _AVERAGED_IOU
        box = weights[near] @ boxes[near] / weights[near].sum()
        first, second = chances[near][:_WITNESSES].sum(axis=0) / _WITNESSES
        people.append((Box(*box.tolist()), log_odds(first), log_odds(second)))
        others = (iou <= _SAME_IOU) & (inside <= _SAME_INSIDE)
        boxes, chances, weights = boxes[others], chances[others], weights[others]
    return people


def overlaps(boxes: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each box's IoU with `box`, and the share of the smaller that is in the other."""
    overlap = Overlaps(np.append(box, 0)[None], boxes)
    return overlap.iou[0], overlap.of_smaller[0]
