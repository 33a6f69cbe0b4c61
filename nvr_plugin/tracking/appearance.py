"""Appearance: what the detections and the verifier say of a track."""

import math

from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import Track
from nvr_plugin.tracking.weights import BAD_VERDICT, GOOD_VERDICT, TrackEvidence, TrackWeights
from nvr_plugin.vision.odds import chance_of

# Log odds of a person. Raising one trades missed or late visitors for fewer false ones.
CLEAR, DOUBTFUL, REFUTED = 1.2, 0.6, -1.0
MISS_ODDS = -3.0  # what a scan that finds nothing adds to a track's history

_HISTORY_SECONDS = 0.5


class Appearance:
    """`odds` are always the log odds of the track's detection in this frame."""

    def __init__(self, weights: TrackWeights) -> None:
        self._weights = weights

    def evidence(self, track: Track, odds: float) -> TrackEvidence:
        history = track.history if track.hits > 1 else odds
        is_counted = track.is_counted
        lifeless = not is_counted and track.life < -1 and track.learned_box is not None
        verdict = min(track.verdict, self._weights.best_verdict)
        return TrackEvidence(1.0, odds, history, verdict, float(is_counted), float(lifeless))

    def score(self, track: Track, odds: float) -> float:
        """The chance that its box fits a person."""
        return chance_of(self._weights.box.weigh(self.evidence(track, odds)))

    def of_person(self, track: Track, odds: float) -> float:
        """Without the terms for its state, so being counted never keeps a track counted."""
        return self._weights.person.weigh(self.evidence(track, odds)[:4])

    def is_refuted(self, track: Track, odds: float) -> bool:
        """Faint detections alone refute nobody: someone who has fallen gets no others."""
        return max(self.of_person(track, odds), track.verdict) < REFUTED

    def at_best(self, track: Track, odds: float) -> float:
        """The same after a good verdict."""
        gain = self._weights.person.verdict * max(self._weights.best_verdict - track.verdict, 0)
        return self.of_person(track, odds) + gain


def add_to_history(track: Track, odds: float, step_seconds: float) -> None:
    blend = max(-math.expm1(-step_seconds / _HISTORY_SECONDS), 1 / (track.hits + track.misses))
    track.history += blend * (odds - track.history)


def bounded(verdict: float) -> float:
    return min(max(verdict, BAD_VERDICT), GOOD_VERDICT)


def verify(track: Track, senses: Senses, now: float, wait: float = 0, afresh: bool = False) -> bool:
    """Ask the verifier, unless it answered within `wait` seconds. Returns whether it answered.

    With `afresh`, earlier answers were about another picture, and are forgotten.
    """
    if now - track.verified_at < wait or (verdict := senses.verify(track.box, track.kind)) is None:
        return False
    if afresh:
        track.verdicts = 0
    track.add_verdict(bounded(verdict), now)
    return True
