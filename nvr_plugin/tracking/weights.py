"""How much each kind of evidence about a track counts. `model-export fit` finds the numbers."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

# No answer of the verifier counts for more, or it would overrule the plainest detections.
BAD_VERDICT, GOOD_VERDICT = -2.0, 3.0


class TrackEvidence(NamedTuple):
    """As evidence, each is in log odds or is 0 or 1. As weights, the defaults trust the model."""

    prior: float = 0.0
    detection: float = 1.0  # this frame's score
    history: float = 0.0  # the scores of earlier frames
    verdict: float = 0.0  # the verifier's
    counted: float = 0.0  # is a confirmed person
    lifeless: float = 0.0  # is part of the background, and has shown no life

    def weigh(self, evidence: Sequence[float]) -> float:
        return sum(map(mul, self, evidence))


class TrackWeights(NamedTuple):
    box: TrackEvidence = TrackEvidence()  # give the reported chance that a box fits a person
    person: TrackEvidence = TrackEvidence(1.0, 0.5, 0.5)  # that it is on one at all
    best_verdict: float = GOOD_VERDICT  # lower where the verifier is known to be fooled
