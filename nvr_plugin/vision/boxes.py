"""The one box convention inside. For a single box, plain floats are faster than an array.

Code that runs for every box compares by hand, since `min` and `max` take several times as long.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nvr_plugin.vision.frames import Floats, Size


class Box(NamedTuple):
    """A centre and a size in frame pixels, turned clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    @classmethod
    def from_corners(cls, left: float, top: float, right: float, bottom: float) -> Box:
        return cls((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)

    @property
    def size(self) -> float:
        """The longer side, so that someone lying is as large as when standing."""
        return self.width if self.width > self.height else self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def corners(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the upright hull."""
        x, y, width, height, angle = self
        if angle:
            cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
            width, height = width * cos + height * sin, width * sin + height * cos
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2

    def point(self, right: float, down: float) -> tuple[float, float]:
        """The frame position of an offset from the centre, along the box's own axes."""
        if not self.angle:
            return self.x + right, self.y + down
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + right * cos - down * sin, self.y + right * sin + down * cos

    def grown(self, margin: float) -> Box:
        return Box(self.x, self.y, self.width + 2 * margin, self.height + 2 * margin, self.angle)

    def scaled(self, across: float, down: float) -> Box:
        x, y, width, height, angle = self
        return Box(x * across, y * down, width * across, height * down, angle)

    def clipped(self, size: Size) -> Box:
        """The part inside the frame. A turned box is left whole."""
        x, y, width, height, angle = self
        if angle or (
            width <= 2 * x <= 2 * size[0] - width and height <= 2 * y <= 2 * size[1] - height
        ):
            return self
        left, top, right, bottom = self.corners()
        left, top = min(max(left, 0), size[0]), min(max(top, 0), size[1])
        return Box.from_corners(
            left, top, max(min(right, size[0]), left), max(min(bottom, size[1]), top)
        )


def shared_area(first: Box, second: Box) -> float:
    """The overlap of two boxes, taking both as turned like the first (neighbours nearly are)."""
    x, y, width, height, angle = first
    other_x, other_y, other_width, other_height, _ = second
    right, down = other_x - x, other_y - y
    if angle:
        cos, sin = math.cos(angle), math.sin(angle)
        right, down = right * cos + down * sin, down * cos - right * sin
    across = (width + other_width) / 2 - abs(right)
    if across <= 0:
        return 0.0
    along = (height + other_height) / 2 - abs(down)
    if along <= 0:
        return 0.0
    narrower = width if width < other_width else other_width
    lower = height if height < other_height else other_height
    return (across if across < narrower else narrower) * (along if along < lower else lower)


def is_covered(box: Box, others: Iterable[Box], share: float) -> bool:
    """Whether one of `others` lies over at least this share of the box."""
    least = share * box[2] * box[3]
    for other in others:
        if shared_area(box, other) >= least:
            return least > 0
    return False


def iou(first: Box, second: Box) -> float:
    shared = shared_area(first, second)
    return shared and shared / (first[2] * first[3] + second[2] * second[3] - shared)


def best_overlap(box: Box, others: Sequence[Box]) -> float:
    """The greatest IoU with one of `others`."""
    best = 0.0
    x, reach = box[0], box[2] / 2 if not box[4] else math.inf
    for other in others:
        # Most pairs are far apart, and this test is ten times cheaper than the call.
        if abs(other[0] - x) < reach + other[2] / 2 and (overlap := iou(box, other)) > best:
            best = overlap
    return best


def corner_array(boxes: Iterable[Box]) -> Floats:
    return np.array([box.corners() for box in boxes], np.float32).reshape(-1, 4)
