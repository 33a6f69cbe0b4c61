"""What YOLO models give: a row for each cell of three grids, in one of two layouts."""

from functools import cache

import numpy as np

from nvr_plugin.vision.boxes import Box, Sighting, merge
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


def decode_ultralytics(output: Floats, min_score: float, person_class: int = 0) -> list[Sighting]:
    """YOLOv8, v9 and 11: (4 + classes, cells), with centre and size already worked out."""
    scores = output[4 + person_class]
    best = _best(scores, min_score)
    return _sightings(output[:4, best].T, scores[best])


def decode_yolox(output: Floats, min_score: float, size: Size) -> list[Sighting]:
    """YOLOX: (cells, 5 + classes), with an offset and a logarithmic size in strides."""
    scores = output[:, 4] * output[:, 5]
    best = _best(scores, min_score)
    rows, cells = output[best], grid_cells(size)[best]
    boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return _sightings(boxes, scores[best])


def _best(scores: Floats, min_score: float) -> np.ndarray:
    passing = np.flatnonzero(scores >= min_score)
    return passing[np.argsort(-scores[passing], kind="stable")[:_MAX_CANDIDATES]]


def _sightings(boxes: np.ndarray, scores: np.ndarray) -> list[Sighting]:
    pairs = zip(boxes.tolist(), scores.tolist(), strict=True)
    return merge(Sighting(Box(*box), score) for box, score in pairs)
