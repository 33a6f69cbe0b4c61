"""When a person has crossed a line, and which way."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.zones import Point

Line = tuple[Point, Point]  # in fractions of the frame
Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, Direction] = ("in", "out")

# How far past a line someone must be, in their own heights: about one step.
CLEAR_HEIGHTS = 0.25


@dataclass
class _Progress:
    """One person at one line. Offsets are to its right, seen from its first point to its second."""

    along: float  # 0 at the first point, 1 at the second
    offset: float
    settled_right: bool
    passed_through: bool = False  # they last changed sides between its ends, and not round one

    def move(self, along: float, offset: float) -> None:
        if (offset > 0) != (self.offset > 0):
            share = self.offset / (self.offset - offset)
            self.passed_through = 0 <= self.along + share * (along - self.along) <= 1
        self.along, self.offset = along, offset

    def settle(self) -> Direction | None:
        was_right, self.settled_right = self.settled_right, self.offset > 0
        if was_right == self.settled_right or not self.passed_through:
            return None
        return "in" if self.settled_right else "out"


class Passage:
    """One person's crossings. Each counts only once they are clear of the line."""

    def __init__(self) -> None:
        self._progress: dict[tuple[str, Line], _Progress] = {}

    def update(
        self, lines: Mapping[str, Line], anchor: Point, height: float, size: Size
    ) -> list[tuple[str, Direction]]:
        """`anchor` is in fractions of a frame of `size`, and their `height` is in pixels."""
        crossed, earlier, self._progress = [], self._progress, {}
        for name, line in lines.items():
            along, offset = _place(anchor, line, size)
            progress = earlier.get((name, line)) or _Progress(along, offset, offset > 0)
            self._progress[name, line] = progress
            progress.move(along, offset)
            if abs(offset) >= CLEAR_HEIGHTS * height and (direction := progress.settle()):
                crossed.append((name, direction))
        return crossed

    def finish(self, lines: Mapping[str, Line]) -> list[tuple[str, Direction]]:
        """Someone who is last seen just past a line, as in a doorway, has crossed it too."""
        return [
            (name, direction)
            for (name, line), progress in self._progress.items()
            if lines.get(name) == line and (direction := progress.settle())
        ]


def _place(point: Point, line: Line, size: Size) -> tuple[float, float]:
    (left, top), end = line
    (x, y), (across, down) = (
        ((each[0] - left) * size[0], (each[1] - top) * size[1]) for each in (point, end)
    )
    length = math.hypot(across, down)
    return (x * across + y * down) / length**2, (y * across - x * down) / length
