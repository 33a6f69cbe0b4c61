"""The detector that labels the frames: the user's ONNX file, or a DETR from Hugging Face."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from model_export.data.teachers import BoxTeacher
from model_export.training import mixed_precision
from nvr_plugin.detectors.yolo.network import YoloNetwork
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, nms
from nvr_plugin.vision.frames import Picture, Size

_DETR_SIZE = (640, 480)  # shown less, it sees people in any clutter


@dataclass(frozen=True)
class Teacher:
    find: Callable[[Picture], list[Detection]]  # in a BGR picture of `size`
    size: Size
    sure: float  # the score from which it is believed
    unsure: float  # and from which it may be right


def open_teacher(name: str) -> Teacher:
    if name.lower().endswith(".onnx") or Path(name).is_file():
        try:
            yolo = YoloNetwork(Path(name), "onnxruntime")
        except InputError as error:
            raise InputError(f"cannot load the teacher: {error}") from None
        if "person" not in yolo.labels:
            raise InputError(f"cannot load the teacher: none of the classes of {name} is `person`")
        return Teacher(lambda picture: list(yolo.find(picture)), yolo.size, sure=0.5, unsure=0.2)
    detr = BoxTeacher(name)

    def find(picture: Picture) -> list[Detection]:
        with mixed_precision():
            rows = detr.find([picture], max(_DETR_SIZE))[0].tolist()
        return nms((Detection(Box.from_corners(*row[:4]), row[4]) for row in rows), 0.6)

    return Teacher(find, _DETR_SIZE, sure=0.9, unsure=0.5)
