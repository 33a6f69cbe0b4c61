"""A YOLO file: working out which kind it is, and running it on one picture."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import onnxruntime

from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.detectors.yolo.outputs import (
    COCO,
    PADDING_GREY,
    classes_of,
    decode_listed,
    decode_ultralytics,
    decode_yolox,
    grid_cells,
)
from nvr_plugin.errors import InputError
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.labels import LABELS

_FREE_SIDE_PX = 320  # for a model that takes any size
_SIDES_PX = range(128, 2049, 32)
_LEAST_SCORE = 0.05
_MOST_LISTED = 1000
_ROUNDING = 1e-4  # on ARM, a sigmoid can come out just below 0
_COCO_CLASSES = 80
_NAME = re.compile(r"(\d+): '([^']*)'")


class YoloNetwork:
    def __init__(
        self, path: Path, backend: Backend, objects: Collection[str] = ("person",)
    ) -> None:
        self._network = load_network(path, backend)
        try:
            self.size, names = _describe(path)
            output = self._network(cv2.dnn.blobFromImage(self.blank(), 1 / 255))[0]
            self._layout = _layout_of(output, self.size)
            if not names or self._layout == "yolox":
                names = COCO if _may_be_coco(output, self._layout) else {0: "person"}
            self._classes = classes_of(names, objects)
            known = set(classes_of(names, LABELS).values())
            self.labels = [label for class_id, label in enumerate(LABELS) if class_id in known]
            if not known:
                raise ValueError("none of its classes is `person`, a car, a dog or a cat")
        except Exception as error:  # the runtimes' errors share no narrower base
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"{path} is not a YOLOv8 to 26 or YOLOX detector: {cause}") from None

    def blank(self) -> Picture:
        return np.full((self.size[1], self.size[0], 3), PADDING_GREY, np.uint8)

    def find(self, picture: Picture) -> Detections:
        """The objects in a BGR picture of the model's size."""
        if self._layout == "yolox":
            output = self._network(cv2.dnn.blobFromImage(picture))[0]
            return decode_yolox(output, _LEAST_SCORE, self.size, self._classes)
        output = self._network(cv2.dnn.blobFromImage(picture, 1 / 255, swapRB=True))[0]
        decode = decode_listed if self._layout == "listed" else decode_ultralytics
        return decode(output, _LEAST_SCORE, self._classes)


def _describe(path: Path) -> tuple[Size, dict[int, str]]:
    """The size of picture that it takes, and the names of its classes if it gives them."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    source = session.get_inputs()[0]
    sides = [side if isinstance(side, int) else _FREE_SIDE_PX for side in source.shape[2:]]
    fits = len(sides) == 2 and source.shape[1] == 3 and all(side in _SIDES_PX for side in sides)
    if source.type != "tensor(float)" or not fits:
        raise ValueError(f"it takes a {source.type} of {source.shape}, not float32 NCHW colour")
    names = session.get_modelmeta().custom_metadata_map.get("names", "")
    return (sides[1], sides[0]), {int(number): name for number, name in _NAME.findall(names)}


def _may_be_coco(output: Floats, layout: str) -> bool:
    """A list of boxes does not say how many classes there are."""
    counts = {"ultralytics": len(output) - 4, "yolox": output.shape[1] - 5}
    return counts.get(layout) == _COCO_CLASSES


def _layout_of(output: Floats, size: Size) -> Literal["ultralytics", "yolox", "listed"]:
    """Tells the layouts apart, and refuses look-alikes that would be misread."""
    cells = len(grid_cells(size))
    if output.ndim == 2 and output.shape[1] == cells and len(output) > 4:
        in_pixels, scores = output[0].max() > size[0] / 2, output[4:]
        if in_pixels and -_ROUNDING <= scores.min() <= scores.max() <= 1 + _ROUNDING:
            return "ultralytics"
    if output.ndim == 2 and len(output) == cells and output.shape[1] > 5:
        in_cells = output[:, 0].max() < size[0] / 2
        if in_cells:
            return "yolox"
    if output.ndim == 2 and output.shape[1] == 6 and len(output) <= _MOST_LISTED:
        scores, classes = output[:, 4], output[:, 5]
        is_scored = -_ROUNDING <= scores.min() <= scores.max() <= 1 + _ROUNDING
        if is_scored and (classes == classes.round()).all():
            return "listed"
    raise ValueError(
        f"its output of {list(output.shape)} is in no known layout; "
        "export it from Ultralytics or YOLOX"
    )
