"""Weighing a tentative track, frame by frame, until there is enough to count it."""

import math
from collections.abc import Sequence

from nvr_plugin.tracking.appearance import CLEAR, DOUBTFUL, Appearance, verify
from nvr_plugin.tracking.scenery import Scenery
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.boxes import Box, iou, is_covered
from nvr_plugin.vision.detections import PERSON_SCORE

TRAVEL, _STEP = 0.35, 0.1  # in the person's own size

_ENOUGH = 1.5  # log odds beyond the bar, summed over frames; raising it delays doubtful people
_CLUTTER_WEIGHT = 2.0
_USUAL_STEP_SECONDS, _SLOW_STEP_SECONDS = 0.2, 2.0
_LIVELY_SHARE = 0.04  # of a box that moves by itself: a full sign of life
_SURROUND_WEIGHT = 3.0  # how far movement round a box explains movement in it
_MOST_LIFE, _LEAST_LIFE, _LIFELESS = 3.0, -5.0, -1.0
_LIFE_SINKS_A_SECOND = 0.4
_DRIVE, _DRIVING_SHARE = 0.2, 0.3  # of its size; of its box in motion, which no passer-by gives
_PLAIN_ODDS, _CROWD = 2.0, 2
_SAME_IOU, _COVERED_SHARE = 0.25, 0.5


class Confirmation:
    """A clear person needs a sign of life. A doubtful one needs travel too."""

    def __init__(self, appearance: Appearance, scenery: Scenery) -> None:
        self._appearance, self._scenery = appearance, scenery

    def is_reached(
        self, track: Track, odds: float, tracks: Sequence[Track], senses: Senses, now: float
    ) -> bool:
        """Takes the log odds of the track's detection in this frame."""
        seconds = min(now - track.scanned_at, _SLOW_STEP_SECONDS)
        least_hits = 2 if seconds < _SLOW_STEP_SECONDS else 3  # or two people may pass for one
        if track.hits < least_hits or self._appearance.at_best(track, odds) < DOUBTFUL:
            track.support = 0.0
            return False
        if (bar := self._bar(track, odds, tracks, senses, now, seconds)) is None:
            self._note_stillness(track, senses, now)
            return False
        counted = [other.box for other in tracks if other.is_counted]
        if is_covered(track.box, counted, _COVERED_SHARE):
            # The verifier would see the other person, so the detections must speak for this one.
            if not _is_plain(track, odds):
                return False
        elif len(counted) >= _CROWD and _is_plain(track, odds) and not track.verdicts:
            return True  # one more clear person in a crowd raises no alarm, so spare the verifier
        if senses.has_verifier and self._appearance.at_best(track, odds) > bar:
            # Each answer doubles the wait, so a pet that plays for an hour costs little.
            verify(track, senses, now, wait=min(0.15 * 2**track.verdicts, _SLOW_STEP_SECONDS))
        if senses.has_verifier and not track.verdicts:
            return False
        frames = min(seconds / _USUAL_STEP_SECONDS, 2)
        gain = frames * (self._appearance.of_person(track, odds) - bar)
        track.support = max(track.support + gain, 0)
        if track.support < _ENOUGH:
            return False
        return track.support >= _ENOUGH + _CLUTTER_WEIGHT * self._scenery.clutter(track.box, now)

    def _bar(
        self,
        track: Track,
        odds: float,
        tracks: Sequence[Track],
        senses: Senses,
        now: float,
        seconds: float,
    ) -> float | None:
        """How much like a person the track must look, or None if it shows no life."""
        inside = around = 0.0
        others: list[Box] = []
        if track.changed_at == now:
            # Two tentative boxes that overlap much are one person, and cannot explain each other.
            others = [
                box
                for other in tracks
                if other.is_counted
                or (other.score >= PERSON_SCORE and iou(other.box, track.box) < _SAME_IOU)
                for box in other.trail(now)
            ]
            inside, around = senses.own_movement(track.trail(now), others)
            if senses.view_has_moved():
                track.origin = track.box
        sign = min(max((inside - _SURROUND_WEIGHT * around) / _LIVELY_SHARE, -1), 1.2)
        sign *= min(seconds / _USUAL_STEP_SECONDS, 1)
        track.life += sign if sign > 0.1 else sign - _LIFE_SINKS_A_SECOND * seconds
        track.life = min(max(track.life, _LEAST_LIFE), _MOST_LIFE)
        # Others' trails hide a walker's movement, but a plain box is steady enough to show a step.
        has_stepped = bool(others) and track.travel >= _STEP and _is_plain(track, odds)
        has_travelled = track.travel >= TRAVEL and track.hits > 2 and inside > _LIVELY_SHARE
        if track.kind.parks:  # reflections, rain and passers-by move on a car that does not
            return DOUBTFUL if has_travelled or _has_driven(track, inside) else None
        # Leaves make a look-alike's box jump about, but never carry it away.
        if (has_travelled or has_stepped) and not self._scenery.has_look_alike(track.box, now):
            return DOUBTFUL if has_travelled else CLEAR
        return CLEAR if track.life >= 1 else None

    def _note_stillness(self, track: Track, senses: Senses, now: float) -> None:
        track.support = 0.0
        if track.life < 0 and track.score >= PERSON_SCORE and not track.verdicts:
            verify(track, senses, now)  # once, so that a post's box scores low
        if track.life < _LIFELESS and track.score >= PERSON_SCORE and track.travel < TRAVEL / 2:
            self._scenery.note_look_alike(track.box, now)

    def begin(self, track: Track, now: float) -> None:
        """A new track on a known look-alike starts with its want of life."""
        if self._scenery.has_look_alike(track.box, now):
            track.life = _LEAST_LIFE


def _has_driven(track: Track, moved_share: float) -> bool:
    """A car that comes straight on grows as fast as it moves, which `travel` takes for nothing."""
    has_moved = math.dist(track.box[:2], track.origin[:2]) >= _DRIVE * track.origin.size
    return has_moved and moved_share > _DRIVING_SHARE and track.hits > 2


def _is_plain(track: Track, odds: float) -> bool:
    """Whether the detections alone leave little doubt."""
    return min(odds, track.history) >= _PLAIN_ODDS
