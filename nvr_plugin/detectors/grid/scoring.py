"""From the two networks' logits to the chance of a person.

Training scenes are full of people and real ones are not, so the raw logits are far too bold.
"""

from typing import NamedTuple

import numpy as np

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Boxes, Detections, Overlaps, sizes_of, unsuppressed

SAME_PROPOSAL_IOU, SAME_PERSON_IOU = 0.5, 0.45
PART_SHARE = 0.8  # a box with so much of it inside another is a part of the same person
SMALL_PX = 48
USUAL_FOREGROUND = 0.55  # as a root; a picture without a background is taken to have this

_LEAST_SCORE = 0.03
_HINT_ODDS = 3.0
_HIDDEN_IOU, _HIDDEN_CHANCE = 0.65, 0.14


class BoxWeights(NamedTuple):
    """What each column of `evidence` adds to the log odds. `model-export fit` finds them."""

    prior: float
    finder: float
    judge: float
    smallness: float
    foreground: float
    ghost: float


def evidence(
    boxes: Boxes, finder: np.ndarray, judge: np.ndarray, background: Background | None
) -> np.ndarray:
    table = np.zeros((len(boxes), len(BoxWeights._fields)))
    table[:, 0], table[:, 1], table[:, 2] = 1, finder, judge
    table[:, 3] = np.log(SMALL_PX / sizes_of(boxes).clip(1, SMALL_PX))
    if background and not background.is_young:
        table[:, 4:] = [_against(background, Box(*row)) for row in boxes.tolist()]
    return table


def _against(background: Background, box: Box) -> tuple[float, float]:
    """Foreground speaks for a person, and lost contrast for the ghost of one."""
    share = background.foreground_share(box)
    return share**0.5 - USUAL_FOREGROUND, min(max(-background.contrast_gained(box), 0), 1)


def likely_verdict(finder: np.ndarray) -> np.ndarray:
    """What the judge would probably say of proposals that it is spared."""
    return 1.5 + 2 * finder


def one_a_person(scored: Detections, hints: Boxes) -> Detections:
    """NMS that keeps, with a low score, a box that may be someone half hidden behind another.

    Of rival boxes, one that fits a hint is preferred, though its score stays what it is.
    """
    likely = scored[scored.scores > _LEAST_SCORE]
    if len(likely) < 2:
        return likely
    fit = Overlaps(likely.boxes, hints).iou.max(axis=1, initial=0)
    odds = np.log(likely.scores / (1.001 - likely.scores)) + _HINT_ODDS * fit
    ranked = likely[np.argsort(-odds, kind="stable")]
    overlaps = Overlaps(ranked.boxes, ranked.boxes)
    ious = overlaps.iou
    people = unsuppressed((ious > SAME_PERSON_IOU) | (overlaps.of_smaller > PART_SHARE))
    if len(people) == len(ranked):
        return ranked
    scores = np.zeros(len(ranked))
    distinct = unsuppressed(ious > _HIDDEN_IOU)
    scores[distinct] = ranked.scores[distinct] * _HIDDEN_CHANCE
    scores[people] = ranked.scores[people]
    return Detections(ranked.boxes, scores)[scores > _LEAST_SCORE]
