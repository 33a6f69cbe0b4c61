"""What a detector hands back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.lens import Perspective


class Person(NamedTuple):
    """One row of `People`."""

    box: Box
    anchor: tuple[float, float]
    score: float
    track_id: int = -1
    confirmed: bool = False
    held: bool = False


@dataclass(frozen=True, eq=False)
class People:
    """Everyone seen in one frame, best first, in pixels of that frame."""

    xyxy: Floats  # (N, 4): left, top, right, bottom
    confidence: Floats  # (N,)
    track_id: NDArray[np.int64]  # (N,); -1 in a still picture
    confirmed: NDArray[np.bool_]  # (N,): looks like a person, and has shown life
    held: NDArray[np.bool_]  # (N,): keeps still, and stays confirmed while the place looks the same
    anchor: Floats  # (N, 2): where each one stands
    rotated: Floats  # (N, 5): centre, size and clockwise degrees; `xyxy` is its upright hull
    departed: tuple[int, ...] = ()  # the track ids of those who were just seen to leave the view

    def __len__(self) -> int:
        return len(self.confidence)

    @classmethod
    def of(cls, rows: Sequence[Person], size: Size, departed: Sequence[int] = ()) -> People:
        rows = sorted(rows, key=lambda row: -row.score)
        numbers = np.array(
            [
                (*box.corners(), *anchor, *box[:4], math.degrees(box.angle), score)
                for box, anchor, score, *_ in rows
            ],
            np.float32,
        ).reshape(-1, 12)
        points = np.minimum(np.maximum(numbers[:, :6], 0), np.array(size * 3, np.float32))
        return cls(
            xyxy=points[:, :4].copy(),
            confidence=numbers[:, 11].copy(),
            track_id=np.array([row.track_id for row in rows], np.int64),
            confirmed=np.array([row.confirmed for row in rows], np.bool_),
            held=np.array([row.held for row in rows], np.bool_),
            anchor=points[:, 4:].copy(),
            rotated=numbers[:, 6:11].copy(),
            departed=tuple(departed),
        )

    @classmethod
    def untracked(cls, detections: Detections, size: Size) -> People:
        """The people in a single side view."""
        lens = Perspective(size[1])
        return cls.of([Person(box, lens.anchor(box), score) for box, score in detections], size)


@dataclass(frozen=True, eq=False)
class Inspection:
    """Why the last frame gave its result. Boxes are left, top, right, bottom in frame pixels."""

    foreground: Picture  # a small mask of the whole frame
    regions: Floats  # what was scanned
    refused: Floats  # boxes that scored too low or stood in a mask
