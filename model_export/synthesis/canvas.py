"""A scene being made: what the camera sees now, and what the background model remembers."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from model_export.data.corpus import Label
from model_export.synthesis.cutouts import Cutout
from nvr_plugin.vision.frames import Floats, Picture

LEAST_INSIDE = 0.35  # of a box; with less in the picture, finding it is neither right nor wrong

_LEAST_VISIBLE = 0.25


@dataclass
class _Pasted:
    label: Label
    corners: tuple[int, int, int, int]
    area: int


@dataclass
class Canvas:
    picture: Picture
    background: Picture
    boxes: list[list[float]] = field(default_factory=list)  # xyxy, Label
    _pasted: list[_Pasted] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._owner = np.zeros(self.picture.shape[:2], np.uint8)

    def paste(self, cutout: Cutout, left: int, top: int, label: Label) -> None:
        """Put something in the picture, in front of all that is there."""
        height, width = cutout.alpha.shape
        solid = cutout.alpha > 127
        corners = left, top, left + width, top + height
        self._pasted.append(_Pasted(label, corners, int(np.count_nonzero(solid))))
        if places := blend(self.picture, cutout, left, top):
            self._owner[places[0]][solid[places[1]]] = len(self._pasted)

    def labels(self) -> Floats:
        """Every box, clipped to the picture. What can hardly be seen need not be found."""
        height, width = self.picture.shape[:2]
        rows = [_clipped(row, width, height, 1.0) for row in self.boxes]
        for index, each in enumerate(self._pasted, start=1):
            visible = np.count_nonzero(self._owner == index) / max(1, each.area)
            rows.append(_clipped([*each.corners, each.label], width, height, visible))
        return np.array([row for row in rows if row], np.float32).reshape(-1, 5)


def blend(
    onto: Picture, cutout: Cutout, left: int, top: int, opacity: float = 1.0
) -> tuple[tuple[slice, slice], tuple[slice, slice]] | None:
    """Draw a cut-out. Returns the part of the picture that it covers, and its own part there."""
    height, width = cutout.alpha.shape
    x0, y0 = max(left, 0), max(top, 0)
    x1, y1 = min(left + width, onto.shape[1]), min(top + height, onto.shape[0])
    if x1 <= x0 or y1 <= y0:
        return None
    there = slice(y0, y1), slice(x0, x1)
    own = slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)
    weight = cutout.alpha[own] * np.float32(opacity / 255)
    onto[there] = cv2.blendLinear(cutout.picture[own], onto[there], weight, 1 - weight)
    return there, own


def _clipped(row: list[float], width: int, height: int, visible: float) -> list[float] | None:
    left, top, right, bottom, label = row
    inner = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    if inner[2] - inner[0] < 2 or inner[3] - inner[1] < 2 or visible < 0.03:
        return None
    inside = (inner[2] - inner[0]) * (inner[3] - inner[1]) / ((right - left) * (bottom - top))
    if inside < LEAST_INSIDE or visible < _LEAST_VISIBLE:
        label = Label.IGNORE if label < Label.MOVER else Label.MOVER
    return [*inner, label]
