"""What YOLO models give: a row for each cell of three grids, or a list of boxes."""

from functools import cache

import numpy as np

from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Size

PADDING_GREY = 114  # what both families are trained with

_STRIDES = (8, 16, 32)
_MAX_CANDIDATES = 300


@cache
def grid_cells(size: Size) -> Floats:
    """Column, row and stride of every cell, in the order of the output."""
    return np.array(
        [
            (column, row, stride)
            for stride in _STRIDES
            for row in range(size[1] // stride)
            for column in range(size[0] // stride)
        ],
        np.float32,
    )


def decode_ultralytics(output: Floats, min_score: float, person_class: int = 0) -> Detections:
    """YOLOv8, v9 and 11: (4 + classes, cells), with centre and size already worked out."""
    scores = output[4 + person_class]
    best = _best(scores, min_score)
    return Detections.upright(output[:4, best].T, scores[best]).nms()


def decode_yolox(output: Floats, min_score: float, size: Size) -> Detections:
    """YOLOX: (cells, 5 + classes), with an offset and a logarithmic size in strides."""
    scores = output[:, 4] * output[:, 5]
    best = _best(scores, min_score)
    rows, cells = output[best], grid_cells(size)[best]
    boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return Detections.upright(boxes, scores[best]).nms()


def decode_listed(output: Floats, min_score: float, person_class: int = 0) -> Detections:
    """YOLO26, v10 and exports with NMS: rows of two corners, score and class."""
    rows = output[(output[:, 4] >= min_score) & (output[:, 5].round() == person_class)]
    first, second = rows[:, :2], rows[:, 2:4]
    return Detections.upright(np.hstack([(first + second) / 2, second - first]), rows[:, 4])


def _best(scores: Floats, min_score: float) -> np.ndarray:
    passing = np.flatnonzero(scores >= min_score)
    return passing[np.argsort(-scores[passing], kind="stable")[:_MAX_CANDIDATES]]
