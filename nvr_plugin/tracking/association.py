"""Pairing tracks with a frame's detections."""

import math
from collections.abc import Sequence

import numpy as np

from nvr_plugin.tracking.track import State, Track
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import PERSON_SCORE, Detections, Overlaps, box_array

_LEAST_IOU = 0.3
_LIKE_SIZE = 1.5
_JITTER, _PACE = 0.3, 1.4  # in a person's sizes, and sizes a second
_PRIORITY = {State.STATIONARY: 1.5, State.CONFIRMED: 1.5, State.LOST: 0.9, State.TENTATIVE: 1.0}


def walking_range(box: Box, seconds: float) -> float:
    """How far from where they are expected someone can be after so long."""
    return box.size * (_JITTER + _PACE * seconds)


def associate(
    tracks: Sequence[Track], expected: Sequence[Box], detections: Detections, now: float
) -> dict[Track, int]:
    """The best pairs first: by overlap, and failing that by nearness."""
    if not tracks or not len(detections):
        return {}
    overlaps = Overlaps(box_array(expected), detections.boxes)
    distances = np.hypot(overlaps.offsets[..., 0], overlaps.offsets[..., 1])
    ranges = [walking_range(each.box, now - each.seen_at) for each in tracks]
    nearness, ious = 1 - distances / np.array(ranges)[:, None], overlaps.iou
    rows, columns = np.nonzero((ious > _LEAST_IOU) | (nearness > 0))
    found, options = list(detections), []
    for row, column, iou, near in zip(
        rows.tolist(),
        columns.tolist(),
        ious[rows, columns].tolist(),
        nearness[rows, columns].tolist(),
        strict=True,
    ):
        track, (box, score) = tracks[row], found[column]
        is_clear, overlaps_well = score >= PERSON_SCORE, iou > _LEAST_IOU
        may_jump = track.changed_at >= track.seen_at and track.state is not State.LOST
        if overlaps_well or (is_clear and may_jump and are_like_in_size(box, track.box)):
            worth = (iou + 0.2 * max(near, 0)) * (0.5 + score) * _PRIORITY[track.state]
            # Counted people choose first, so that a box round half of one cannot take their match.
            options.append((track.is_counted and is_clear and overlaps_well, worth, row, column))
    pairs: dict[Track, int] = {}
    for _, _, row, column in sorted(options, reverse=True):
        if tracks[row] not in pairs and column not in pairs.values():
            pairs[tracks[row]] = column
    return pairs


def predecessor_of(new: Track, tracks: Sequence[Track], now: float) -> Track | None:
    """The nearest person who vanished before `new` appeared, and could have walked there."""

    def distance(old: Track) -> float:
        apart = math.dist(old.expected(new.born_at)[:2], new.origin[:2])
        return apart / walking_range(old.box, min(max(new.born_at - old.seen_at, 0), 1))

    vanished = [
        old
        for old in tracks
        if old.state in (State.LOST, State.CONFIRMED)
        and old.seen_at < now
        and old.seen_at <= new.born_at + 0.25
        and distance(old) < 1
    ]
    return min(vanished, key=distance, default=None)


def are_like_in_size(box: Box, other: Box) -> bool:
    return 1 / _LIKE_SIZE < box.size / other.size < _LIKE_SIZE
