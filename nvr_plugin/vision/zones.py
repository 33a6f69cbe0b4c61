"""Which zones a person is in, steadily enough to switch a light."""

from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np

Point = tuple[float, float]

# Distances are in fractions of the frame. A zone drawn by hand stops just short of the frame's
# edge, where the feet of someone half out of view are.
EDGE_TOLERANCE = 0.01
LEAVE_MARGIN = 0.03
ENTER_SECONDS = 0.3
LEAVE_SECONDS = 1.0


class Zones:
    """Named polygons in fractions of the frame, so that they hold at any resolution."""

    def __init__(self, polygons: Mapping[str, Sequence[Sequence[float]]]) -> None:
        self._polygons = {name: np.array(points, np.float32) for name, points in polygons.items()}

    def distances(self, anchor: Point) -> dict[str, float]:
        """How far outside each zone a point is; negative inside."""
        point = (min(max(anchor[0], 0.0), 1.0), min(max(anchor[1], 0.0), 1.0))
        return {
            name: -cv2.pointPolygonTest(polygon, point, True)
            for name, polygon in self._polygons.items()
        }


class Membership:
    """One person's zones. Entering takes a moment; leaving takes longer, and a clear step out."""

    def __init__(self, zones: Zones, current: Iterable[str] = ()) -> None:
        self._zones = zones
        self._current = set(current)
        self._crossed_at: dict[str, float] = {}

    def update(self, anchor: Point, timestamp: float) -> list[str]:
        """The zones that the person is in, given where they stand now."""
        distances = self._zones.distances(anchor)
        for name, distance in distances.items():
            member = name in self._current
            inside = distance <= (LEAVE_MARGIN if member else EDGE_TOLERANCE)
            if inside == member:
                self._crossed_at.pop(name, None)
                continue
            waited = timestamp - self._crossed_at.setdefault(name, timestamp)
            if waited >= (LEAVE_SECONDS if member else ENTER_SECONDS):
                self._current ^= {name}
                del self._crossed_at[name]
        return [name for name in distances if name in self._current]
