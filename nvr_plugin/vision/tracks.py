"""The one tracker: who is who, who has really moved, and who is due another look."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, iou

PERSON_SCORE = 0.5

_FOLLOW_SCORE = 0.3  # weaker sightings are reported once and not followed
_CLEAR_SCORE = 0.7
_CLEAR_MOVES_TO_CONFIRM = 3
_HOLD_SCORE = 0.15  # enough to keep a confirmed person who still differs from the background
_HOLD_BY_APPEARANCE_SCORE = 0.3
_HELD_SCORE = 0.6
_RECHECK_SECONDS = 2.0
_CHANGED_SHARE = 0.02
_PRESENT_SHARE = 0.05
_FORGET_SECONDS = 0.5
_FORGET_CONFIRMED_SECONDS = 2.5
_COAST_SECONDS = 0.6
_EVIDENCE_SECONDS = 0.2
_MISS_SECONDS = 0.15


@dataclass(eq=False)
class Track:
    id: int
    box: Box
    score: float
    seen_at: float
    looked_at: float
    origin: Box  # where it was first seen or, once confirmed, where it last voted
    confirmed: bool = False
    embedded: bool = False  # was there when the background was learned, so is part of it
    speed: tuple[float, float] = (0.0, 0.0)  # pixels a second
    misses: int = 0
    clear_moves: int = 0
    stirring: bool = False
    awaits_recheck: bool = False  # restored from a profile and not yet seen again

    def expected(self, now: float) -> Box:
        seconds = now - self.seen_at
        if not self.stirring or seconds > 2 * _COAST_SECONDS:
            return self.box
        x, y, width, height, angle = self.box
        return Box(x + self.speed[0] * seconds, y + self.speed[1] * seconds, width, height, angle)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.next_id = 1

    def held(self) -> list[Box]:
        """The boxes to keep out of the background."""
        return [track.box for track in self.tracks if track.score >= PERSON_SCORE]

    def embed(self) -> None:
        """The background was learned anew with everyone in it: recheck them by appearance."""
        for track in self.tracks:
            track.embedded, track.looked_at = True, -math.inf

    def due(self, now: float, background: Background) -> list[Track]:
        """The tracks that need a look, longest wait first. Unchanged pixels seldom need one."""
        due = []
        for track in self.tracks:
            track.stirring = background.changed_share(track.box) > _CHANGED_SHARE
            if track.stirring or track.misses or now - track.looked_at >= _RECHECK_SECONDS:
                due.append(track)
        return sorted(due, key=lambda track: (track.looked_at, -track.score))

    def update(
        self, sightings: list[Sighting], looked: Sequence[Track], now: float, background: Background
    ) -> list[Track]:
        """Take a frame's sightings. Returns the tracks that completed a stretch of movement."""
        self.tracks = [track for track in self.tracks if not _is_gone(track, now)]
        pairs = _match(self.tracks, sightings, now)
        travelled = []
        for track in self.tracks:
            if track in pairs:
                _follow(track, sightings[pairs[track]], now, background)
                if _completes_stretch(track):
                    travelled.append(track)
            elif track in looked:
                _miss(track, now)
        matched = set(pairs.values())
        for index, (box, score) in enumerate(sightings):
            if index not in matched:
                self.tracks.append(Track(self.next_id, box, score, now, now, box))
                self.next_id += 1
        return travelled

    def restore(self, track_id: int, box: Box, score: float, now: float) -> None:
        track = Track(track_id, box, score, now, now, box, confirmed=True, awaits_recheck=True)
        self.tracks.append(track)
        self.next_id = max(self.next_id, track_id + 1)

    def rescale(self, across: float, down: float) -> None:
        for track in self.tracks:
            track.box = track.origin = track.box.scaled(across, down)

    def drop_faint(self) -> None:
        self.tracks = [
            track for track in self.tracks if track.score >= _FOLLOW_SCORE or track.confirmed
        ]


def _is_gone(track: Track, now: float) -> bool:
    """Time alone never ends a track: after a pause in the frames it first gets its looks."""
    if track.confirmed:
        return track.misses >= 3 and now - track.seen_at > _FORGET_CONFIRMED_SECONDS
    return track.misses >= 1 and now - track.seen_at > _FORGET_SECONDS


def _match(tracks: list[Track], sightings: list[Sighting], now: float) -> dict[Track, int]:
    """Pair tracks with sightings, best first: by overlap, and failing that by nearness."""
    options = []
    for track in tracks if sightings else ():
        expected = track.expected(now)
        stride = expected.size * (0.7 if track.stirring else 0.3)
        for index, (box, score) in enumerate(sightings):
            distance = math.hypot(box.x - expected.x, box.y - expected.y)
            if distance > stride:
                continue
            overlap = iou(expected, box)
            if overlap > 0.3 or (score >= PERSON_SCORE and 0.7 < box.size / expected.size < 1.4):
                fit = overlap + 0.2 * (1 - distance / stride)
                options.append((fit * (0.5 + score) * (1 + track.confirmed / 2), index, track))
    pairs: dict[Track, int] = {}
    for _, index, track in sorted(options, key=lambda option: -option[0]):
        if track not in pairs and index not in pairs.values():
            pairs[track] = index
    return pairs


def _follow(track: Track, sighting: Sighting, now: float, background: Background) -> None:
    box, score = sighting
    seconds = max(now - track.seen_at, 1e-3)
    differs = background.foreground_share(box) > _PRESENT_SHARE
    if track.confirmed and not track.stirring:
        if not differs and not track.embedded:
            _unconfirm(track)  # it was left behind on something that belongs to the scene
        elif score >= (_HOLD_BY_APPEARANCE_SCORE if track.embedded else _HOLD_SCORE):
            score = max(score, _HELD_SCORE)
    if score < _HOLD_SCORE:
        _miss(track, now)
        return
    blend = -math.expm1(-seconds / _EVIDENCE_SECONDS)
    step = (box.x - track.box.x) / seconds, (box.y - track.box.y) / seconds
    track.speed = (
        track.speed[0] + blend * (step[0] - track.speed[0]),
        track.speed[1] + blend * (step[1] - track.speed[1]),
    )
    track.score += blend * (score - track.score)
    track.box, track.seen_at, track.looked_at, track.misses = box, now, now, 0
    track.awaits_recheck = False
    if track.stirring and differs and track.score >= _CLEAR_SCORE:
        track.clear_moves += 1
    elif not track.confirmed and track.score < PERSON_SCORE:
        _unconfirm(track)


def _miss(track: Track, now: float) -> None:
    track.score *= math.exp(-min(now - track.looked_at, 5) / _MISS_SECONDS)
    track.looked_at = now
    track.misses += 1


def _unconfirm(track: Track) -> None:
    track.confirmed, track.clear_moves, track.origin = False, 0, track.box


def _completes_stretch(track: Track) -> bool:
    """Whether a clear person has really moved since `origin`, which also confirms the track."""
    if track.clear_moves < _CLEAR_MOVES_TO_CONFIRM - 1 or not track.stirring:
        return False
    box, origin = track.box, track.origin
    # A box that only stretches moves its centre too, so that part does not count.
    across = abs(box.x - origin.x) - abs(box.width - origin.width) / 2
    down = abs(box.y - origin.y) - abs(box.height - origin.height) / 2
    needed = (0.7 if track.confirmed else 0.15) * box.size
    regrown = track.clear_moves > 5 and not 0.75 < box.size / origin.size < 1 / 0.75
    if max(across, down) < needed and not regrown:
        return False
    track.confirmed, track.embedded, track.origin = True, False, box
    return True
