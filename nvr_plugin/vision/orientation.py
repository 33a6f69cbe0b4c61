"""Between a frame as it comes and the picture that is searched: upright, with square pixels."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size

MOST_SQUEEZED = 8.0

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_HARMLESS_STRETCH = 1.1  # the networks are trained on more, so it is not worth a resize


@dataclass(frozen=True)
class Orientation:
    frame_size: Size
    pixel_aspect: float = 1.0  # the true width of a pixel over its height
    rotate: int = 0  # clockwise degrees that make the frame upright

    @cached_property
    def stretched_size(self) -> Size:
        """The squeezed side is stretched, so that no detail is lost."""
        width, height = self.frame_size
        if 1 / _HARMLESS_STRETCH < self.pixel_aspect < _HARMLESS_STRETCH:
            return width, height
        wide, tall = max(self.pixel_aspect, 1), max(1 / self.pixel_aspect, 1)
        return round(width * wide), round(height * tall)

    @cached_property
    def size(self) -> Size:
        """Of the upright picture."""
        width, height = self.stretched_size
        return (height, width) if self.rotate % 180 else (width, height)

    @cached_property
    def changes_nothing(self) -> bool:
        return not self.rotate and self.stretched_size == self.frame_size

    def upright(self, frame: Picture) -> Picture:
        if self.stretched_size != self.frame_size:
            frame = cv2.resize(frame, self.stretched_size)
        return cv2.rotate(frame, _TURNS[self.rotate]) if self.rotate else frame

    def mask_to_frame(self, mask: Picture) -> Picture:
        """A small picture of the whole view, turned back."""
        return cv2.rotate(mask, _TURNS[360 - self.rotate]) if self.rotate else mask

    def to_upright(self, x: float, y: float) -> tuple[float, float]:
        """From fractions of the frame to fractions of the upright picture."""
        return _turned(x, y, self.rotate)

    def point_to_frame(self, x: float, y: float) -> tuple[float, float]:
        """From pixels of the upright picture to pixels of the frame."""
        if self.changes_nothing:
            return x, y
        x, y = _turned(x / self.size[0], y / self.size[1], -self.rotate % 360)
        return x * self.frame_size[0], y * self.frame_size[1]

    def box_to_frame(self, box: Box) -> Box:
        """The box keeps its own axes, so someone in a sideways frame gets a turned box."""
        if self.changes_nothing:
            return box
        x, y = self.point_to_frame(box.x, box.y)
        side = self.point_to_frame(*box.point(box.width / 2, 0))
        head = self.point_to_frame(*box.point(0, -box.height / 2))
        width, height = 2 * math.dist((x, y), side), 2 * math.dist((x, y), head)
        return Box(x, y, width, height, round(math.atan2(head[0] - x, y - head[1]), 9))


def _turned(x: float, y: float, degrees: int) -> tuple[float, float]:
    for _ in range(degrees // 90):
        x, y = 1 - y, x
    return x, y
