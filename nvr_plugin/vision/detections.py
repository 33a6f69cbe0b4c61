"""Detections as arrays, and the questions that are asked of many boxes at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import KIND_OF_CLASS, KINDS, Kind

Boxes = np.ndarray  # (N, 5), with the columns of `Box`

PERSON_SCORE = 0.5  # from here, a person is likelier than not
SAME_BOX_IOU = 0.7  # from here, boxes of two kinds are on one object


class Detection(NamedTuple):
    """One row of `Detections`."""

    box: Box
    score: float


class Detections:
    """A score is always the chance, from 0 to 1, that its box fits an object of its class."""

    __slots__ = "boxes", "class_id", "scores"

    def __init__(
        self, boxes: Boxes, scores: np.ndarray, class_id: np.ndarray | None = None
    ) -> None:
        """Without `class_id`, all are people."""
        self.boxes, self.scores = boxes, scores
        self.class_id = np.zeros(len(scores), int) if class_id is None else class_id

    @classmethod
    def of(cls, rows: Iterable[Detection], class_id: Sequence[int] | None = None) -> Detections:
        table = np.array([(*box, score) for box, score in rows], float).reshape(-1, 6)
        return cls(table[:, :5], table[:, 5], None if class_id is None else np.array(class_id, int))

    @classmethod
    def upright(
        cls, centres_and_sizes: np.ndarray, scores: np.ndarray, class_id: np.ndarray | None = None
    ) -> Detections:
        return cls(np.column_stack([centres_and_sizes, np.zeros(len(scores))]), scores, class_id)

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        if len(parts) < 2:
            return parts[0] if parts else NOTHING
        columns = zip(*((each.boxes, each.scores, each.class_id) for each in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Detections:
        return Detections(self.boxes[rows], self.scores[rows], self.class_id[rows])

    def __iter__(self) -> Iterator[Detection]:
        return map(Detection, map(Box._make, self.boxes.tolist()), self.scores.tolist())

    def of_kind(self, kind: Kind) -> Detections:
        return self[KIND_OF_CLASS[self.class_id] == KINDS.index(kind)]

    def rivals(self, overlapping: np.ndarray, ious: np.ndarray) -> np.ndarray:
        """Which `overlapping` pairs are one object. Someone may hold a dog, or stand by a car."""
        if not np.count_nonzero(self.class_id):
            return overlapping
        kinds = KIND_OF_CLASS[self.class_id]
        return np.where(kinds == kinds[:, None], overlapping, ious > SAME_BOX_IOU)

    def nms(self, max_iou: float = 0.45, max_inside: float = 1.0) -> Detections:
        """The best box of each object, best first.

        Two boxes are one object above `max_iou`, or when over `max_inside` of one is in the other.
        """
        if len(self) < 2:
            return self
        ranked = self[np.argsort(-self.scores, kind="stable")]
        overlap = Overlaps(ranked.boxes, ranked.boxes)
        ious = overlap.iou
        same = ious > max_iou
        if max_inside < 1:
            same |= overlap.of_smaller > max_inside
        return ranked[unsuppressed(ranked.rivals(same, ious))]


NOTHING = Detections.of([])


class Overlaps:
    """Every box of one array against every box of another, as (N, M) tables.

    A pair is taken as turned like its first box, which neighbours nearly are.
    """

    def __init__(self, first: Boxes, second: Boxes) -> None:
        self.offsets = offsets = second[:, :2] - first[:, None, :2]
        if np.count_nonzero(first[:, 4]):
            along = (offsets @ (1, 1j)) * np.exp(-1j * first[:, 4:])
            offsets = np.stack([along.real, along.imag], -1)
        own, other = first[:, None, 2:4], second[:, 2:4]
        sides = np.minimum((own + other) / 2 - np.abs(offsets), np.minimum(own, other))
        np.maximum(sides, 0, out=sides)
        self.shared = sides[..., 0] * sides[..., 1]
        self._own, self._other = own[..., 0] * own[..., 1] + 1e-9, other[:, 0] * other[:, 1] + 1e-9

    @property
    def iou(self) -> np.ndarray:
        return self.shared / (self._own + self._other - self.shared)

    @property
    def of_first(self) -> np.ndarray:
        return self.shared / self._own

    @property
    def of_smaller(self) -> np.ndarray:
        return self.shared / np.minimum(self._own, self._other)


def unsuppressed(same: np.ndarray) -> list[int]:
    """Greedy NMS over boxes that are ranked best first, given which pairs are one object."""
    kept: list[int] = []
    for index, clashes in enumerate(same.T.tolist()):
        if not any(map(clashes.__getitem__, kept)):
            kept.append(index)
    return kept


def nms(rows: Iterable[Detection], max_iou: float = 0.45, max_inside: float = 1) -> list[Detection]:
    """`Detections.nms` for code that works row by row."""
    return list(Detections.of(rows).nms(max_iou, max_inside))


def box_array(boxes: Sequence[Box]) -> Boxes:
    return np.array(boxes, float).reshape(-1, 5)
