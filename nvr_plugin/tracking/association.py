"""Pairing tracks with a frame's detections."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import State, Track
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import PERSON_SCORE, Detections, Overlaps, box_array

_LEAST_IOU = 0.3
_CLOTHES_WEIGHT, _USUAL_MISMATCH, _LEAST_LIKENESS = 4.0, 0.25, 0.5
_NEARNESS_WORTH, _LEAST_SCORE_WORTH = 0.4, 0.2
_SUCCESSION_SECONDS = 2.0
_LIKE_SIZE = 1.5
_JITTER = 0.3  # in its own size
_PARKED_IOU = 0.6  # a car that passes or drives off gets a track of its own
_PRIORITY = {State.STATIONARY: 2.5, State.CONFIRMED: 2.5, State.LOST: 1.5, State.TENTATIVE: 1.0}


def range_of(track: Track, seconds: float) -> float:
    """How far from where they are expected someone can be after so long."""
    return track.box.size * (_JITTER + track.kind.pace * seconds)


def associate(
    tracks: Sequence[Track], detections: Detections, now: float, senses: Senses
) -> dict[Track, int]:
    """The best pairing: by overlap, failing that by nearness, and among rivals by clothes."""
    if not tracks or not len(detections):
        return {}
    options = _options(tracks, detections, now)
    rows, columns = [each[1] for each in options], [each[2] for each in options]
    if len(set(rows)) == len(set(columns)) == len(options):
        return {tracks[row]: column for _, row, column in options}
    clothes = cache(lambda column: senses.clothes_of(Box(*detections.boxes[column].tolist())))
    dressed = [(row, column) for _, row, column in options if tracks[row].clothes is not None]
    table = np.zeros((len(tracks), len(detections)))
    for worth, row, column in options:
        known = tracks[row].clothes
        if known is not None and sum(other == column for _, other in dressed) > 1:
            mismatch = np.abs(clothes(column) - known).mean() - _USUAL_MISMATCH
            worth *= max(math.exp(-_CLOTHES_WEIGHT * mismatch), _LEAST_LIKENESS)
        table[row, column] = worth
    best = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {tracks[row]: int(column) for row, column in best if table[row, column]}


def _options(
    tracks: Sequence[Track], detections: Detections, now: float
) -> list[tuple[float, int, int]]:
    """The worth of each pair that is possible, with its track's and its detection's index."""
    overlaps = Overlaps(box_array([track.expected(now) for track in tracks]), detections.boxes)
    distances = np.hypot(overlaps.offsets[..., 0], overlaps.offsets[..., 1])
    ranges = [range_of(each, now - each.seen_at) for each in tracks]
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
        may_jump = track.changed_at >= track.seen_at and track.state is not State.LOST
        is_near = score >= PERSON_SCORE and may_jump and are_like_in_size(box, track.box)
        if iou > _PARKED_IOU if track.is_parked else iou > _LEAST_IOU or is_near:
            worth = (
                (iou + _NEARNESS_WORTH * max(near, 0))
                * (_LEAST_SCORE_WORTH + score)
                * _PRIORITY[track.state]
            )
            options.append((worth, row, column))
    return options


def predecessor_of(new: Track, tracks: Sequence[Track], now: float) -> Track | None:
    """The nearest person who vanished before `new` appeared, and could have walked there."""

    def distance(old: Track) -> float:
        seconds = min(max(new.born_at - old.seen_at, 0), _SUCCESSION_SECONDS)
        apart = min(
            math.dist(old.box[:2], new.origin[:2]), math.dist(old.expected(now)[:2], new.box[:2])
        )
        return apart / range_of(old, seconds)

    vanished = [
        old
        for old in tracks
        if old.state in (State.LOST, State.CONFIRMED) and old.seen_at < now and distance(old) < 1
    ]
    return min(vanished, key=distance, default=None)


def are_like_in_size(box: Box, other: Box) -> bool:
    return 1 / _LIKE_SIZE < box.size / other.size < _LIKE_SIZE
