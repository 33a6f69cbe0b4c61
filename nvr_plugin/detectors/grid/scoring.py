"""From the two networks' logits to the chance of an object.

Training scenes are full of people and real ones are not, so the raw logits are far too bold.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, best_overlap, shared_area
from nvr_plugin.vision.detections import SAME_BOX_IOU, Detection, Detections
from nvr_plugin.vision.labels import KIND_OF_CLASS
from nvr_plugin.vision.odds import chance_of, log_odds

SAME_PROPOSAL_IOU, SAME_PERSON_IOU = 0.5, 0.45
PART_SHARE = 0.8  # a box with so much of it inside another is a part of the same person
SMALL_PX = 48
LEAST_SCORE = 0.03
USUAL_FOREGROUND = 0.55  # as a root; a picture without a background is taken to have this

_HINT_ODDS = 3.0
_HIDDEN_IOU, _HIDDEN_CHANCE = 0.65, 0.14

Evidence = tuple[float, float, float, float, float, float]  # in the order of `BoxWeights`


class Guess(NamedTuple):
    """What one of the networks makes of a place."""

    box: Box
    logit: float
    class_id: int = 0


class BoxWeights(NamedTuple):
    """What each column of `evidence` adds to the log odds. `model-export fit` finds them."""

    prior: float
    finder: float
    judge: float
    smallness: float
    foreground: float
    ghost: float


def evidence(box: Box, finder: float, judge: float, background: Background | None) -> Evidence:
    """Foreground speaks for an object, and lost contrast for the ghost of one."""
    smallness = math.log(SMALL_PX / max(size, 1)) if (size := box.size) < SMALL_PX else 0.0
    if background is None or background.is_young:
        return 1, finder, judge, smallness, 0, 0
    foreground = background.foreground_share(box) ** 0.5 - USUAL_FOREGROUND
    ghost = min(max(-background.contrast_gained(box), 0), 1)
    return 1, finder, judge, smallness, foreground, ghost


def likely_verdict(finder: float) -> float:
    """What the judge would probably say of a proposal that it is spared."""
    return 1.5 + 2 * finder


def one_an_object(
    guesses: Sequence[Guess], odds: Sequence[float], hints: Sequence[Box], least_score: float
) -> Detections:
    """NMS that keeps, with a low score, a box that may be someone half hidden behind another.

    Of rival boxes, one that fits a hint is preferred, though its score stays what it is.
    """
    least_odds = log_odds(least_score)
    likely = [each for each in zip(odds, guesses, strict=True) if each[0] > least_odds]
    if len(likely) > 1:
        likely.sort(key=lambda each: -each[0] - _HINT_ODDS * best_overlap(each[1].box, hints))
    plain: list[Guess] = []
    distinct: list[Box] = []
    rows, classes = [], []
    for own, guess in likely:
        is_distinct, score = best_overlap(guess.box, distinct) <= _HIDDEN_IOU, chance_of(own)
        if is_distinct:
            distinct.append(guess.box)
        if not any(_are_one(guess, other) for other in plain):
            plain.append(guess)
        elif not is_distinct or (score := score * _HIDDEN_CHANCE) <= least_score:
            continue
        rows.append(Detection(guess.box, score))
        classes.append(guess.class_id)
    return Detections.of(rows, classes)


def _are_one(first: Guess, second: Guess) -> bool:
    if not (shared := shared_area(first.box, second.box)):
        return False
    areas = first.box.area, second.box.area
    overlap = shared / (sum(areas) - shared)
    if KIND_OF_CLASS[first.class_id] != KIND_OF_CLASS[second.class_id]:
        return overlap > SAME_BOX_IOU
    return overlap > SAME_PERSON_IOU or shared > PART_SHARE * min(areas)
