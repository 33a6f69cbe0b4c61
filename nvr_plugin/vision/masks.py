"""The parts of a view in which people are ignored."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.orientation import Orientation


class Masks:
    """Polygons in fractions of the frame as it comes."""

    def __init__(self, polygons: Sequence[Sequence[tuple[float, float]]]) -> None:
        self._polygons = [np.array(polygon, np.float32) for polygon in polygons]

    def hide(self, x: float, y: float) -> bool:
        if not self._polygons:
            return False
        point = min(max(x, 0), 1), min(max(y, 0), 1)
        return any(cv2.pointPolygonTest(each, point, False) >= 0 for each in self._polygons)

    def watched(self, small: Picture, orientation: Orientation) -> Picture | None:
        """255 in the pixels of a small upright picture that no mask covers."""
        if not self._polygons:
            return None
        watched = np.full_like(small, 255)
        for polygon in self._polygons:
            points = np.array([orientation.to_upright(x, y) for x, y in polygon])
            cv2.fillPoly(watched, [np.rint(points * small.shape[::-1]).astype(np.int32)], 0)
        return watched
