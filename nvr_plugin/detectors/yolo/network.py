"""A YOLO file: working out which kind it is, and running it on one picture."""

import re
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import onnxruntime

from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.detectors.yolo.outputs import (
    PADDING_GREY,
    decode_listed,
    decode_ultralytics,
    decode_yolox,
    grid_cells,
)
from nvr_plugin.errors import InputError
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Picture, Size

_FREE_SIDE_PX = 320  # for a model that takes any size
_SIDES_PX = range(128, 2049, 32)
_LEAST_SCORE = 0.05
_MOST_LISTED = 1000
_ROUNDING = 1e-4  # on ARM, a sigmoid can come out just below 0
_PERSON = re.compile(r"(\d+): '(?:person|people|human|pedestrian)'", re.IGNORECASE)


class YoloNetwork:
    def __init__(self, path: Path, backend: Backend) -> None:
        self._network = load_network(path, backend)
        try:
            self.size, self._person_class = _describe(path)
            output = self._network(cv2.dnn.blobFromImage(self.blank(), 1 / 255))[0]
            self._layout = _layout_of(output, self.size)
        except Exception as error:  # the runtimes' errors share no narrower base
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"{path} is not a YOLOv8 to 26 or YOLOX detector: {cause}") from None

    def blank(self) -> Picture:
        return np.full((self.size[1], self.size[0], 3), PADDING_GREY, np.uint8)

    def find(self, picture: Picture) -> Detections:
        """The people in a BGR picture of the model's size."""
        if self._layout == "yolox":
            output = self._network(cv2.dnn.blobFromImage(picture))[0]
            return decode_yolox(output, _LEAST_SCORE, self.size)
        output = self._network(cv2.dnn.blobFromImage(picture, 1 / 255, swapRB=True))[0]
        decode = decode_listed if self._layout == "listed" else decode_ultralytics
        return decode(output, _LEAST_SCORE, self._person_class)


def _describe(path: Path) -> tuple[Size, int]:
    """The size of picture that it takes, and its class for people."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    source = session.get_inputs()[0]
    sides = [side if isinstance(side, int) else _FREE_SIDE_PX for side in source.shape[2:]]
    fits = len(sides) == 2 and source.shape[1] == 3 and all(side in _SIDES_PX for side in sides)
    if source.type != "tensor(float)" or not fits:
        raise ValueError(f"it takes a {source.type} of {source.shape}, not float32 NCHW colour")
    names = session.get_modelmeta().custom_metadata_map.get("names", "0: 'person'")
    if not (person := _PERSON.search(names)):
        raise ValueError("none of its classes is `person`")
    return (sides[1], sides[0]), int(person[1])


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
