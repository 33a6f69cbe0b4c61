"""How a lens shows a standing person: which way is up, where the feet are, and how far away."""

import math
from dataclasses import dataclass
from typing import Literal, Protocol

import cv2
import numpy as np

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size

LensName = Literal["perspective", "fisheye", "top-down"]

TILT_RADIANS = math.pi / 6  # the furthest from upright that a view shows someone standing
# From straight above someone is as large as their shoulders, so they are faster for their size.
TOP_DOWN_HASTE = 2.5

_DARK_RIM_GREY = 24
_NADIR_RADIUS = 0.12  # nearer to the centre than this, no way is up
_OVERHEAD_RADIUS = 0.3  # nearer to the centre than this, the body hides the feet
_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))
_WEDGE = np.array(
    [(0, 0), *((math.sin(turn), -math.cos(turn)) for turn in (-TILT_RADIANS, 0, TILT_RADIANS))],
    np.float32,
)


class Lens(Protocol):
    def angle_at(self, x: float, y: float) -> float:
        """How far a standing person is turned here, clockwise in radians."""

    def anchor(self, box: Box) -> tuple[float, float]:
        """Where the person in `box` stands."""

    def position(self, x: float, y: float) -> float:
        """The place, from 0 to 1, on the axis along which people's size changes."""

    def span(self, box: Box) -> tuple[float, float]:
        """The least and greatest `position` that a box reaches."""

    def upright_views(self, window: Box, person: float) -> list[Box]:
        """Turned boxes that between them show everyone of this size in `window` upright."""


@dataclass(frozen=True)
class Perspective:
    height: int

    def angle_at(self, x: float, y: float) -> float:
        return 0.0

    def anchor(self, box: Box) -> tuple[float, float]:
        return box.x, box.y + box.height / 2

    def position(self, x: float, y: float) -> float:
        return y / self.height

    def span(self, box: Box) -> tuple[float, float]:
        return (box.y - box.height / 2) / self.height, (box.y + box.height / 2) / self.height

    def upright_views(self, window: Box, person: float) -> list[Box]:
        return [window]


@dataclass(frozen=True)
class TopDown(Perspective):
    """A plain lens that looks straight down from a low ceiling, and shows heads and shoulders."""

    def anchor(self, box: Box) -> tuple[float, float]:
        return box.x, box.y


@dataclass(frozen=True)
class Fisheye:
    """A lens that looks straight down. Heads point away from the centre of its circle."""

    x: float
    y: float
    radius: float

    def angle_at(self, x: float, y: float) -> float:
        return math.atan2(x - self.x, self.y - y)

    def anchor(self, box: Box) -> tuple[float, float]:
        slant = min(1.0, self.position(box.x, box.y) / _OVERHEAD_RADIUS)
        turn = self.angle_at(box.x, box.y) - box.angle
        right, down = -math.sin(turn), math.cos(turn)  # towards the centre, on the box's axes
        to_edge = 0.5 / max(abs(right) / (box.width or 1), abs(down) / (box.height or 1))
        return box.point(slant * to_edge * right, slant * to_edge * down)

    def position(self, x: float, y: float) -> float:
        return math.hypot(x - self.x, y - self.y) / self.radius

    def span(self, box: Box) -> tuple[float, float]:
        middle, reach = self.position(box.x, box.y), box.size / 2 / self.radius
        return middle - reach, middle + reach

    def upright_views(self, window: Box, person: float) -> list[Box]:
        """One for each wedge of the circle in which the middle of a person may be."""
        across, down = (max(side - person, 1) / 2 for side in (window.width, window.height))
        corners = [window.point(right * across, up * down) for right, up in _CORNERS]
        middle = self.angle_at(window.x, window.y)
        turns = [math.remainder(self.angle_at(*each) - middle, math.tau) for each in corners]
        first, last = min(turns), max(turns)
        if max(self.position(*each) for each in corners) < _NADIR_RADIUS:
            first = last = 0
        elif last - first > math.pi:
            first, last = -math.pi, math.pi
        count = max(1, math.ceil((last - first) / (2 * TILT_RADIANS) - 1e-6))
        width, middles = (last - first) / count, np.array(corners, np.float32) - (self.x, self.y)
        angles = (middle + first + (index + 0.5) * width for index in range(count))
        views = (self._view(middles, angle, is_whole=count == 1) for angle in angles)
        return [view.grown(person / 2) for view in views if view]

    def _view(self, outline: np.ndarray, angle: float, is_whole: bool) -> Box | None:
        """The box round an outline, given from the centre, or round its part in one wedge."""
        cos, sin = math.cos(angle), math.sin(angle)
        points = (outline @ ((cos, -sin), (sin, cos))).astype(np.float32)
        if not is_whole:
            _, points = cv2.intersectConvexConvex(points, _WEDGE * np.float32(self.radius))
            if points is None:
                return None
        least, most = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
        centre = Box(self.x, self.y, 0, 0, angle).point(*((least + most) / 2).tolist())
        width, height = (most - least).tolist()
        return Box(*centre, width, height, angle)


def find_circle(small: Picture, size: Size) -> Fisheye:
    """Fit the image circle to the edge of its dark surround, which the frame may crop.

    Without a surround, or in the dark, the circle is taken as centred and reaching the corners.
    """
    whole = Fisheye(size[0] / 2, size[1] / 2, math.hypot(*size) / 2)
    lit = (small > _DARK_RIM_GREY).astype(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))  # drops captions
    if lit.mean() < 0.25:
        return whole
    outline = np.zeros_like(lit)
    cv2.polylines(outline, [cv2.convexHull(cv2.findNonZero(lit))], True, 1)
    rim = np.argwhere(outline[2:-2, 2:-2])[:, ::-1] + 2.5
    if len(rim) < min(small.shape) / 2:
        return whole
    for _ in range(3):  # dark furniture dents the rim, so refit without the worst points
        terms = np.column_stack([2 * rim, np.ones(len(rim))])
        x, y, rest = np.linalg.lstsq(terms, (rim**2).sum(axis=1), rcond=None)[0]
        radius = math.sqrt(max(rest + x * x + y * y, 0))
        errors = np.abs(np.hypot(rim[:, 0] - x, rim[:, 1] - y) - radius)
        rim = rim[errors <= np.quantile(errors, 0.8)]
    zoom = size[0] / small.shape[1]
    found = Fisheye(float(x * zoom), float(y * zoom), radius * zoom)
    plausible = whole.position(found.x, found.y) < 0.4 and 0.3 < found.radius / whole.radius < 1.2
    return found if plausible else whole
