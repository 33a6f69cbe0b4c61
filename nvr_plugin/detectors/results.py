"""What a detector hands back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.labels import LABELS, LabelName
from nvr_plugin.vision.lens import Perspective

_LABEL_TEXT = np.array(LABELS).dtype


class Person(NamedTuple):
    """One row of `People`."""

    box: Box
    anchor: tuple[float, float]
    score: float
    track_id: int = -1
    confirmed: bool = False
    held: bool = False
    label: LabelName = "person"


@dataclass(frozen=True, eq=False)
class People:
    """Every person, or other object, seen in one frame, best first, in pixels of that frame."""

    xyxy: Floats  # (N, 4): left, top, right, bottom
    confidence: Floats  # (N,)
    track_id: NDArray[np.int64]  # (N,); -1 in a still picture
    confirmed: NDArray[np.bool_]  # (N,): looks like a person, and has shown life
    held: NDArray[np.bool_]  # (N,): keeps still, and stays confirmed while the place looks the same
    label: NDArray[np.str_]  # (N,)
    anchor: Floats  # (N, 2): where each one stands
    rotated: Floats  # (N, 5): centre, size and clockwise degrees; `xyxy` is its upright hull
    departed: tuple[int, ...] = ()  # the track ids of those who were just seen to leave the view

    def __len__(self) -> int:
        return len(self.confidence)

    def only(self, label: str) -> People:
        rows = self.label == label
        if rows.all():
            return self
        columns = {name: each for name, each in vars(self).items() if name != "departed"}
        return replace(self, **{name: each[rows] for name, each in columns.items()})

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
            label=np.array([row.label for row in rows], _LABEL_TEXT),
            anchor=points[:, 4:].copy(),
            rotated=numbers[:, 6:11].copy(),
            departed=tuple(departed),
        )

    @classmethod
    def untracked(cls, detections: Detections, size: Size) -> People:
        """What is in a single side view."""
        lens = Perspective(size[1])
        rows = [
            Person(box, lens.anchor(box), score, label=LABELS[class_id])
            for (box, score), class_id in zip(detections, detections.class_id.tolist(), strict=True)
        ]
        return cls.of(rows, size)


@dataclass(frozen=True, eq=False)
class Inspection:
    """Why the last frame gave its result. Boxes are left, top, right, bottom in frame pixels."""

    foreground: Picture  # a small mask of the whole frame
    regions: Floats  # what was scanned
    refused: Floats  # boxes that scored too low or stood in a mask
