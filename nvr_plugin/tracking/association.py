"""Pairing tracks with a frame's detections."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import State, Track
from nvr_plugin.vision.boxes import Box, iou
from nvr_plugin.vision.detections import PERSON_SCORE, Detection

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
    return track.box.size * (_JITTER + track.motion.pace * seconds)


def associate(
    tracks: Sequence[Track], found: Sequence[Detection], now: float, senses: Senses
) -> dict[Track, int]:
    """The best pairing: by overlap, failing that by nearness, and among rivals by clothes."""
    options = _options(tracks, found, now)
    pairs = {tracks[row]: column for _, row, column in options}
    if len(set(pairs.values())) == len(options):
        return pairs
    dressed = [column for _, row, column in options if tracks[row].clothes is not None]
    clothes = {
        each: senses.clothes_of(found[each].box) for each in set(dressed) if dressed.count(each) > 1
    }
    table = np.zeros((len(tracks), len(found)))
    for worth, row, column in options:
        if column in clothes and (known := tracks[row].clothes) is not None:
            mismatch = np.abs(clothes[column] - known).sum() / len(known) - _USUAL_MISMATCH
            worth *= max(math.exp(-_CLOTHES_WEIGHT * mismatch), _LEAST_LIKENESS)
        table[row, column] = worth
    rows, columns = linear_sum_assignment(table, maximize=True)
    best = zip(rows.tolist(), columns.tolist(), strict=True)
    return {tracks[row]: column for row, column in best if table[row, column]}


def _options(
    tracks: Sequence[Track], found: Sequence[Detection], now: float
) -> list[tuple[float, int, int]]:
    """The worth of each pair that is possible, with its track's and its detection's index."""
    options = []
    for row, track in enumerate(tracks):
        expected, reach = track.expected(now), range_of(track, now - track.seen_at)
        may_jump = track.changed_at >= track.seen_at and track.state is not State.LOST
        x, y, size = expected.x, expected.y, expected.size
        for column, (box, score) in enumerate(found):
            distance = math.hypot(box[0] - x, box[1] - y)
            if distance > reach and distance > size + box[2] + box[3]:
                continue
            overlap, near = iou(expected, box), 1 - distance / reach if distance < reach else 0.0
            if track.is_parked:
                is_possible = overlap > _PARKED_IOU
            else:
                is_possible = overlap > _LEAST_IOU or (
                    near > 0 and may_jump and score >= PERSON_SCORE and _could_be(track, box)
                )
            if is_possible:
                worth = (overlap + _NEARNESS_WORTH * near) * (_LEAST_SCORE_WORTH + score)
                options.append((worth * _PRIORITY[track.state], row, column))
    return options


def predecessor_of(new: Track, tracks: Sequence[Track], now: float) -> Track | None:
    """Who vanished before `new` appeared, nearby and lately, and could have walked there."""

    def distance(old: Track) -> float:
        ways = (old.box, new.origin, new.born_at), (old.expected(now), new.box, now)
        return min(
            math.dist(start[:2], end[:2])
            / range_of(old, min(max(at - old.seen_at, 0), _SUCCESSION_SECONDS))
            for start, end, at in ways
        )

    # An id from long ago would leave whoever has just vanished held beside their successor.
    costs = {
        old: apart + (now - old.seen_at) / _SUCCESSION_SECONDS
        for old in tracks
        if old.state in (State.LOST, State.CONFIRMED)
        and old.seen_at < now
        and (apart := distance(old)) < 1
    }
    return min(costs, key=costs.__getitem__, default=None)


def _could_be(track: Track, box: Box) -> bool:
    """By size. Someone who has just been half hidden may be whole again."""
    whole = max([track.box.size, *(each.size for _, each in track.earlier)])
    return track.box.size / _LIKE_SIZE < box.size < whole * _LIKE_SIZE
