"""`hog`: OpenCV's people detector on a dense pyramid of every frame. A baseline, and slow."""

import math

import cv2
import numpy as np

from nvr_plugin.detectors.base import Detector, Look
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, merge
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import Track

PAPER_WINDOW_PX = 69

_WINDOW = (64, 128)
_PERSON_IN_WINDOW = (38, 100)
_MOST_PIXELS = 512 * 384
_LEAST_MARGIN = -0.3  # of the SVM; weaker windows would only cost time in merging
_EVEN_MARGIN = 0.5  # scores 0.5


class HogDetector(Detector):
    lenses = ("perspective",)

    def __init__(self, settings: DetectorSettings) -> None:
        if settings.model:
            raise InputError("the hog detector has no model to replace")
        super().__init__(settings)
        self._descriptor = cv2.HOGDescriptor()
        self._descriptor.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        sightings = [
            sighting
            for scale in paper_scales(scene.size)
            for sighting in self._scan(scene, scale * _WINDOW[1] / PAPER_WINDOW_PX)
        ]
        return Look(merge(sightings, max_iou=0.3, max_inside=0.7), self._tracker.tracks[:])

    def _scan(self, scene: Scene, scale: float) -> list[Sighting]:
        size = round(scene.size[0] * scale), round(scene.size[1] * scale)
        if size[0] < _WINDOW[0] or size[1] < _WINDOW[1]:
            return []  # OpenCV reads past the end of a picture that is smaller than its window
        corners, margins = self._descriptor.detect(
            scene.pyramid.resized(size), _LEAST_MARGIN, winStride=(8, 8), padding=(8, 8)
        )
        centres = (np.reshape(corners, (-1, 2)) + np.divide(_WINDOW, 2)) / scale
        scores = 1 / (1 + np.exp(4 * (_EVEN_MARGIN - np.ravel(margins))))
        width, height = (side / scale for side in _PERSON_IN_WINDOW)
        return [
            Sighting(Box(x, y, width, height), score)
            for (x, y), score in zip(centres.tolist(), scores.tolist(), strict=True)
        ]


def paper_scales(size: Size) -> list[float]:
    """The paper's 11 scales, 0.5 to 1.5. A large frame is first shrunk, which bounds the cost."""
    shrink = min(1.0, math.sqrt(_MOST_PIXELS / (size[0] * size[1])))
    return [shrink * tenths / 10 for tenths in range(5, 16)]
