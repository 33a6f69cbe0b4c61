"""What a detector hands back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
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
        if not rows and not departed:
            return _NOBODY
        rows = sorted(rows, key=attrgetter("score"), reverse=True)
        boxes, anchors, scores, ids, confirmed, held, labels = (
            zip(*rows, strict=True) if rows else [()] * 7
        )
        width, height = size
        points = np.array(
            [box.corners() + anchor for box, anchor in zip(boxes, anchors, strict=True)], "f"
        ).reshape(-1, 6)
        points = np.minimum(np.maximum(points, 0), np.array((width, height) * 3, "f"))
        rotated = [(x, y, across, along, math.degrees(turn)) for x, y, across, along, turn in boxes]
        return cls(
            xyxy=points[:, :4].copy(),
            confidence=np.array(scores, np.float32),
            track_id=np.array(ids, np.int64),
            confirmed=np.array(confirmed, np.bool_),
            held=np.array(held, np.bool_),
            label=np.array(labels, _LABEL_TEXT),
            anchor=points[:, 4:].copy(),
            rotated=np.array(rotated, np.float32).reshape(-1, 5),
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


_NOBODY = replace(People.of([], (0, 0), [0]), departed=())


@dataclass(frozen=True, eq=False)
class Inspection:
    """Why the last frame gave its result. Boxes are left, top, right, bottom in frame pixels."""

    foreground: Picture  # a small mask of the whole frame
    regions: Floats  # what was scanned
    refused: Floats  # boxes that scored too low or stood in a mask
