"""What YOLO models give: a row for each cell of three grids, or a list of boxes."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Size
from nvr_plugin.vision.labels import COCO_NAMES, LABELS, class_ids_of

PADDING_GREY = 114  # what both families are trained with

COCO = {0: "person", 2: "car", 5: "bus", 7: "truck", 15: "cat", 16: "dog"}

Classes = Mapping[int, int]  # from the model's own class numbers to our class ids
PEOPLE: Classes = {0: 0}

_STRIDES = (8, 16, 32)
_MAX_CANDIDATES = 300
_OTHER_NAMES = {"person": ("people", "human", "pedestrian"), "car": ("van", "lorry", "vehicle")}


def classes_of(names: Mapping[int, str], objects: Collection[str]) -> Classes:
    """Those of a model's named classes that are of a kind in `objects`."""
    return {
        number: class_id
        for class_id in class_ids_of(objects)
        for number, name in names.items()
        if name.lower() in (*COCO_NAMES[LABELS[class_id]], *_OTHER_NAMES.get(LABELS[class_id], ()))
    }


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


def decode_ultralytics(output: Floats, min_score: float, classes: Classes = PEOPLE) -> Detections:
    """YOLOv8, v9 and 11: (4 + classes, cells), with centre and size already worked out."""
    best, scores, class_id = _best(output[4:][[*classes]], min_score, classes)
    return Detections.upright(output[:4, best].T, scores, class_id).nms()


def decode_yolox(
    output: Floats, min_score: float, size: Size, classes: Classes = PEOPLE
) -> Detections:
    """YOLOX: (cells, 5 + classes), with an offset and a logarithmic size in strides."""
    best, scores, class_id = _best(output.T[5:][[*classes]] * output[:, 4], min_score, classes)
    rows, cells = output[best], grid_cells(size)[best]
    boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return Detections.upright(boxes, scores, class_id).nms()


def decode_listed(output: Floats, min_score: float, classes: Classes = PEOPLE) -> Detections:
    """YOLO26, v10 and exports with NMS: rows of two corners, score and class."""
    table = (output[:, 5].round() == np.array([*classes])[:, None]) * output[:, 4]
    best, scores, class_id = _best(table, min_score, classes)
    first, second = output[best, :2], output[best, 2:4]
    return Detections.upright(np.hstack([(first + second) / 2, second - first]), scores, class_id)


def _best(table: np.ndarray, min_score: float, classes: Classes) -> tuple[np.ndarray, ...]:
    """From a row of scores for each class to the passing columns, their scores and class ids."""
    scores = table.max(axis=0)
    passing = np.flatnonzero(scores >= min_score)
    best = passing[np.argsort(-scores[passing], kind="stable")[:_MAX_CANDIDATES]]
    return best, scores[best], np.array([*classes.values()])[table[:, best].argmax(axis=0)]
