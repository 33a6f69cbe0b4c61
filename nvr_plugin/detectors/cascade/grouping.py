"""From the many windows that pass around a person to one box."""

import numpy as np

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections, Overlaps
from nvr_plugin.vision.frames import Floats
from nvr_plugin.vision.odds import chance_of, log_odds

_MAX_PEOPLE = 100
_AVERAGED_IOU = 0.4
_SAME_IOU = 0.35
_SAME_INSIDE = 0.7
_EVEN_PROBABILITY = 0.47  # scores 0.5; chosen on the clips held back from training
_STEEPNESS = 2.5  # a forest's mean is far less sure than it is right
_SHARPNESS = 8
_WITNESSES = 3  # the best windows that make a score; one alone is mostly chance


def group(boxes: np.ndarray, probabilities: Floats) -> Detections:
    """`boxes` are centres and sizes. Averaging places a person more finely than the stride."""
    order = np.argsort(-probabilities, kind="stable")
    boxes, probabilities = boxes[order], probabilities[order]
    people: list[Detection] = []
    while len(boxes) and len(people) < _MAX_PEOPLE:
        iou, inside = overlaps(boxes, boxes[0])
        near = iou > _AVERAGED_IOU
        weights = probabilities**_SHARPNESS * near
        box = weights @ boxes / weights.sum()
        support = probabilities[near][:_WITNESSES].sum() / _WITNESSES
        odds = _STEEPNESS * (log_odds(float(support)) - log_odds(_EVEN_PROBABILITY))
        people.append(Detection(Box(*box.tolist()), chance_of(odds)))
        others = (iou <= _SAME_IOU) & (inside <= _SAME_INSIDE)
        boxes, probabilities = boxes[others], probabilities[others]
    return Detections.of(people)


def overlaps(boxes: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each box's IoU with `box`, and the share of the smaller that is in the other."""
    overlap = Overlaps(np.append(box, 0)[None], boxes)
    return overlap.iou[0], overlap.of_smaller[0]
