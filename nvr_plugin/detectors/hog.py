"""`hog`: OpenCV's people detector on a dense pyramid of every frame. A baseline, and slow."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import NOTHING, Detections
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

PAPER_WINDOW_PX = 69

_WINDOW = (64, 128)
_PERSON_IN_WINDOW = (38, 100)
_MOST_PIXELS = 512 * 384
_LEAST_MARGIN = -0.3  # of the SVM; weaker windows would only cost time in merging
_EVEN_MARGIN = 0.5  # scores 0.5


class HogModel(Model):
    lenses = ("perspective",)

    def __init__(self, settings: DetectorSettings) -> None:
        if settings.model:
            raise InputError("the hog detector has no model to replace")
        self._descriptor = cv2.HOGDescriptor()
        self._descriptor.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        scales = (scale * _WINDOW[1] / PAPER_WINDOW_PX for scale in paper_scales(scene.size))
        found = Detections.joined([self._scan(scene, scale) for scale in scales])
        return found.nms(max_iou=0.3, max_inside=0.7)

    def _scan(self, scene: Scene, scale: float) -> Detections:
        size = round(scene.size[0] * scale), round(scene.size[1] * scale)
        if size[0] < _WINDOW[0] or size[1] < _WINDOW[1]:
            return NOTHING  # OpenCV reads past the end of a picture smaller than its window
        corners, margins = self._descriptor.detect(
            scene.pyramid.resized(size), _LEAST_MARGIN, winStride=(8, 8), padding=(8, 8)
        )
        centres = (np.reshape(corners, (-1, 2)) + np.divide(_WINDOW, 2)) / scale
        scores = 1 / (1 + np.exp(4 * (_EVEN_MARGIN - np.ravel(margins))))
        sizes = np.tile(np.divide(_PERSON_IN_WINDOW, scale), (len(scores), 1))
        return Detections.upright(np.hstack([centres, sizes]), scores)


def paper_scales(size: Size) -> list[float]:
    """The paper's 11 scales, 0.5 to 1.5. A large frame is first shrunk, which bounds the cost."""
    shrink = min(1.0, math.sqrt(_MOST_PIXELS / (size[0] * size[1])))
    return [shrink * tenths / 10 for tenths in range(5, 16)]
