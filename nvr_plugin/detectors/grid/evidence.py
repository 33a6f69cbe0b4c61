"""From the two networks' logits to the chance of a person.

Training scenes are full of people and real ones are not, so the raw logits are far too bold. The
weights start from a logistic regression on the training footage, the clips that training leaves
out among it.
"""

import math
from collections.abc import Iterable

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, best_overlap, merge
from nvr_plugin.vision.tracks import PRESENT_SHARE

FINDER_WEIGHT, JUDGE_WEIGHT, PRIOR = 1.6, 1.27, -2.0
LEAST_FINDER_LOGIT = -0.9  # lowering it finds few more people, for much more judging
SAME_PROPOSAL_IOU, SAME_PERSON_IOU = 0.5, 0.45

SMALL_PX, SMALL_WEIGHT = 48, 0.7
_NEW_ODDS, _FOLLOWED_ODDS, _CONFIRMED_ODDS = -0.7, 0.8, 1.5  # by who is expected in a place
_FOLLOWED_IOU, _CONFIRMED_IOU = 0.4, 0.5
_FOREGROUND_WEIGHT, _USUAL_FOREGROUND = 1.5, 0.55
_GHOST_WEIGHT = 4.0
_DECIDED_ODDS = 6.0  # beyond this, either way, the background changes nothing
_UNMOVED_TRUST = 0.3  # looks alone cannot tell a person from a shop dummy
_LEAST_CHANCE = 0.05
DOUBT = 0.5  # on other cameras the networks' refusals are less reliable than their finds
_HIDDEN_IOU, _HIDDEN_CHANCE = 0.65, 0.14
PART_SHARE = 0.8


def log_odds(finder: float, judge: float, size_px: float) -> float:
    smallness = max(0.0, math.log(SMALL_PX / max(size_px, 1)))
    return FINDER_WEIGHT * finder + JUDGE_WEIGHT * judge + PRIOR - SMALL_WEIGHT * smallness


def odds_in_place(
    odds: float, box: Box, background: Background, followed: list[Box], confirmed: list[Box]
) -> float:
    """Foreground and a track speak for a person, and lost contrast for the ghost of one."""
    if odds < -_DECIDED_ODDS:
        return odds
    is_confirmed = best_overlap(box, confirmed) > _CONFIRMED_IOU
    if is_confirmed:
        odds += _CONFIRMED_ODDS
        if odds > _DECIDED_ODDS:
            return odds
    else:
        odds += _FOLLOWED_ODDS if best_overlap(box, followed) > _FOLLOWED_IOU else _NEW_ODDS
    share = background.foreground_share(box)
    odds += _FOREGROUND_WEIGHT * (math.sqrt(share) - _USUAL_FOREGROUND)
    if odds < _DECIDED_ODDS:
        odds += _GHOST_WEIGHT * min(max(background.contrast_gained(box), -1), 0)
    if odds > 0 and share <= PRESENT_SHARE and not (is_confirmed or background.is_young):
        return odds * _UNMOVED_TRUST
    return odds


def likely_verdict(finder: float) -> float:
    """What the judge would probably say of a proposal that it has no time for."""
    return 1.5 + 2 * finder


def one_a_person(weighed: Iterable[Sighting]) -> list[Sighting]:
    """From sightings scored in log odds to the best of each person, scored as a chance."""
    chances = (Sighting(box, _chance(odds)) for box, odds in weighed)
    likely = (each for each in chances if each.score > _LEAST_CHANCE and each.box.area > 1)
    distinct = merge(likely, _HIDDEN_IOU)
    people = merge(distinct, SAME_PERSON_IOU, PART_SHARE)
    # What overlaps a person is mostly that person again, but may be someone half hidden behind.
    hidden = (
        Sighting(each.box, each.score * _HIDDEN_CHANCE) for each in distinct if each not in people
    )
    return people + [each for each in hidden if each.score > _LEAST_CHANCE]


def _chance(odds: float) -> float:
    return 0.5 + math.tanh(odds * (DOUBT if odds < 0 else 1) / 2) / 2
