"""Other detectors, each on the whole frame and one thread. Their files are not in the project."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from nvr_plugin.detectors.results import People
from nvr_plugin.detectors.yolo.outputs import (
    COCO,
    PADDING_GREY,
    classes_of,
    decode_ultralytics,
    decode_yolox,
)
from nvr_plugin.evaluation.metrics import LOWEST_SCORE
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_SCRYPTED = {0: "person", 1: "vehicle"}


class Peer(ABC):
    """Stateless, so one serves every clip."""

    side: int

    def detect(self, frame: np.ndarray, timestamp: float) -> People:
        height, width = frame.shape[:2]
        scale = self.side / max(height, width)
        fitted = cv2.resize(frame, (round(width * scale), round(height * scale)))
        down, across = self.side - fitted.shape[0], self.side - fitted.shape[1]
        square = cv2.copyMakeBorder(
            fitted, 0, down, 0, across, cv2.BORDER_CONSTANT, value=(PADDING_GREY,) * 3
        )
        found = self.find(square)
        people = People.untracked(
            Detections(found.boxes / scale, found.scores, found.class_id), (width, height)
        )
        return replace(people, confirmed=~people.confirmed)  # a peer counts every box

    @abstractmethod
    def find(self, square: np.ndarray) -> Detections:
        """The objects in a BGR picture of the model's size, in its pixels."""


class LiteRtYolo(Peer):
    """YOLO11 or YOLOv9 as Ultralytics exports them in int8, at any size."""

    def __init__(
        self, path: Path, min_score: float = LOWEST_SCORE, objects: Collection[str] = ("person",)
    ) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._model = Interpreter(str(path), num_threads=1)
        self._model.allocate_tensors()
        (self._input,), (self._output,) = (
            self._model.get_input_details(),
            self._model.get_output_details(),
        )
        self.side, self._min_score = int(self._input["shape"][1]), min_score
        self._classes = classes_of(COCO if self._output["shape"][1] == 84 else _SCRYPTED, objects)
        step, zero = self._input["quantization"]
        self._levels = np.rint(np.arange(256) / 255 / step + zero).clip(-128, 127).astype(np.int8)

    def find(self, square: np.ndarray) -> Detections:
        quantised = cv2.LUT(cv2.cvtColor(square, cv2.COLOR_BGR2RGB), self._levels)
        self._model.set_tensor(self._input["index"], quantised[None])
        self._model.invoke()
        step, zero = self._output["quantization"]
        rows = self._model.tensor(self._output["index"])()[0, : 5 + max(self._classes)]
        output = (rows.astype(np.float32) - zero) * step
        output[:4] *= self.side
        return decode_ultralytics(output, self._min_score, self._classes)


class IntelPersonDetection(Peer):
    side = 256

    def __init__(self, path: Path) -> None:
        # Importing the model converter, as OpenVINO otherwise does, sends telemetry.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        import openvino

        settings = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        self._request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()

    def find(self, square: np.ndarray) -> Detections:
        rows = self._request.infer([cv2.dnn.blobFromImage(square)])[0].reshape(-1, 7)
        return Detections.of(
            [
                Detection(Box.from_corners(*corners).scaled(self.side, self.side), score)
                for _, _, score, *corners in rows[rows[:, 2] >= LOWEST_SCORE].tolist()
            ]
        )


class Yolox(Peer):
    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options)
        (self._input,) = self._session.get_inputs()
        self.side = self._input.shape[2]

    def find(self, square: np.ndarray) -> Detections:
        (output,) = self._session.run(None, {self._input.name: cv2.dnn.blobFromImage(square)})
        return decode_yolox(output[0], LOWEST_SCORE, (self.side, self.side))


REFERENCE = "YOLO11n-640"

# By option: the name in tables, the class, and the file that the option takes.
PEERS: dict[str, tuple[str, Callable[[Path], Peer], str]] = {
    "yolo11n": (REFERENCE, LiteRtYolo, "yolo11n_full_integer_quant.tflite"),
    "intel": ("person-detection-0200", IntelPersonDetection, "person-detection-0200.xml (INT8)"),
    "yolox": ("YOLOX-nano", Yolox, "yolox_nano.onnx"),
}


def peer_options(command: Callable[..., None]) -> Callable[..., None]:
    for option, (name, _, file_name) in reversed(PEERS.items()):
        command = click.option(
            f"--{option}", type=FILE, required=name == REFERENCE, help=f"Path of {file_name}."
        )(command)
    return command


def open_peers(paths: dict[str, Any]) -> dict[str, Peer]:
    cv2.setNumThreads(1)
    return {name: kind(paths[option]) for option, (name, kind, _) in PEERS.items() if paths[option]}
