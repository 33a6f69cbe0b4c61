"""A service that takes a light block for a car and a dark one for a person.

With it, the service's handling of labels is checked apart from any weights.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.service.programs import RunningService
from nvr_plugin.cli.main import main as run_command
from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.settings import MODEL_CLASSES
from nvr_plugin.drawing import canvas_of
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.labels import LABELS, LabelName
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

_GREYS: dict[LabelName, int] = {"person": 20, "car": 240}
_PARKING_PLACE = 210


class BlocksModel(Model):
    labels = tuple(_GREYS)

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        found, class_ids, picture = [], [], scene.pyramid.resized(scene.size)
        for label, grey in _GREYS.items():
            left, top, width, height = cv2.boundingRect(cv2.inRange(picture, grey - 20, grey + 20))
            if min(width, height) > 10:
                found.append(
                    Detection(Box.from_corners(left, top, left + width, top + height), 0.9)
                )
                class_ids.append(LABELS.index(label))
        return Detections.of(found, class_ids)


class BlocksService(RunningService):
    """Its cameras can have `detector: blocks`."""

    ENTRY = (
        f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
        f"from {__name__} import main; main()"
    )


def main() -> None:
    MODEL_CLASSES["blocks"] = f"{__name__}:BlocksModel"
    run_command()


def street(car: int | None = None, person: int | None = None) -> Picture:
    """The car and the person are given by their left edges, in a frame 320 pixels wide."""
    # On a blank ground, two blocks that move together would pass for a camera that pans.
    paving = np.random.default_rng(0).integers(100, 160, (18, 32), np.uint8)
    picture = canvas_of(cv2.resize(paving, (320, 180), interpolation=cv2.INTER_NEAREST))
    if car is not None:
        cv2.rectangle(picture, (car, 120, 80, 40), (_GREYS["car"],) * 3, -1)
    if person is not None:
        cv2.rectangle(picture, (person, 20, 30, 80), (_GREYS["person"],) * 3, -1)
    return picture


def passing() -> Iterator[Picture]:
    """Eight seconds at 10 fps: a car and a person cross together, from left to right."""
    yield from [street()] * 10
    yield from (street(8 * step, 8 * step) for step in range(40))
    yield from [street()] * 30


def arriving() -> Iterator[Picture]:
    """Four seconds at 10 fps: a car drives to where `parked` shows it."""
    yield from [street()] * 10
    yield from (street(left) for left in range(0, _PARKING_PLACE, 7))


def parked(seconds: int) -> list[Picture]:
    return [street(_PARKING_PLACE)] * 10 * seconds
