"""`unified-5` and `unified-4`: one look at the whole frame, in grey and foreground rectangles."""

from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.networks import SHIPPED_MODELS, load_network
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detections, Overlaps
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

SIDE_PX = 224  # every frame is squeezed to this square
CELLS = 7
# A cell gives two boxes, then the class score. A box is x and y within the cell, the square roots
# of its width and height as shares of the frame, and the confidence.
BOXES, BOX_NUMBERS, CELL_NUMBERS = 2, 5, 11

_LEAST_CONFIDENCE = 0.04
_SAME_IOU = 0.15
_SAME_INSIDE = 0.5
_POOLED_IOU = 0.4
_EVEN_CONFIDENCE = 0.33  # scores 0.5; chosen on the clips held back from training


class UnifiedModel(Model):
    shipped: ClassVar[str]
    planes: ClassVar[int] = 2

    def __init__(self, settings: DetectorSettings) -> None:
        folder = "unified" if settings.lens == "perspective" else "unified-ceiling"
        path = settings.model or SHIPPED_MODELS / folder / self.shipped
        self._network = load_network(path, settings.backend)
        try:
            blank = np.zeros((1, self.planes, SIDE_PX, SIDE_PX), np.float32)
            self._network(blank).reshape(CELLS, CELLS, CELL_NUMBERS)
        except Exception:  # the runtimes' errors share no narrower base
            raise InputError(f"{path} is not a model for {settings.detector}") from None

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        cells = self._network(self._input(scene)[None].astype(np.float32))
        return pooled(decode(cells, scene.size))

    def _input(self, scene: Scene) -> Picture:
        assert scene.background
        grey = scene.pyramid.resized((SIDE_PX, SIDE_PX))
        return np.stack([grey, filled_rectangles(scene.background, scene.size)])


class Unified5Model(UnifiedModel):
    shipped = "unified-5.onnx"


class Unified4Model(UnifiedModel):
    shipped = "unified-4.onnx"


def filled_rectangles(background: Background, size: Size) -> Picture:
    """The second input: 255 inside the bounding rectangle of each patch of foreground."""
    plane = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    for blob in background.blobs():
        left, top, right, bottom = map(
            round, blob.scaled(SIDE_PX / size[0], SIDE_PX / size[1]).corners()
        )
        cv2.rectangle(plane, (left, top, right - left, bottom - top), 255, cv2.FILLED)
    return plane


def decode(cells: Floats, size: Size) -> Detections:
    """Scored by the network's own confidence."""
    cells = cells.reshape(CELLS, CELLS, CELL_NUMBERS)
    boxes = cells[..., :-1].reshape(CELLS, CELLS, BOXES, BOX_NUMBERS)
    confidences = boxes[..., -1] * cells[..., -1:].clip(0, 1)
    kept = confidences > _LEAST_CONFIDENCE
    centres = (np.argwhere(kept)[:, 1::-1] + boxes[kept][:, :2]) / CELLS
    sizes = np.maximum(boxes[kept][:, 2:4], 0.05) ** 2
    return Detections.upright(np.hstack([centres * size, sizes * size]), confidences[kept])


def pooled(guesses: Detections) -> Detections:
    """One box a person. A network that is unsure which box answers shares its confidence out."""
    best = guesses.nms(_SAME_IOU, _SAME_INSIDE)
    shares = (Overlaps(best.boxes, guesses.boxes).iou > _POOLED_IOU) * guesses.scores
    sums = shares.sum(axis=1)
    scores = np.interp(sums, (0, _EVEN_CONFIDENCE, 0.9), (0, 0.5, 1))
    return Detections(shares @ guesses.boxes / sums[:, None], scores)
