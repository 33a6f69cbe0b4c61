"""`grid`: the finder scans where the gate and the scale map point, and the judge decides."""

from dataclasses import replace
from typing import NamedTuple

from nvr_plugin.detectors.base import Look
from nvr_plugin.detectors.grid.evidence import (
    LEAST_FINDER_LOGIT,
    odds_in_place,
    one_a_person,
)
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.grid.model import REACH, GridModel, unjudged
from nvr_plugin.detectors.scanning import ScanningDetector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, best_overlap, is_covered
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.reach import Reach
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import FOLLOW_SCORE, PERSON_SCORE, PRESENT_SHARE, Track

_MAX_PROPOSALS = 100
_JUDGED_A_PERSON, _MAX_JUDGED = 1.25, 64
_STILL_MARGIN = 0.5  # what more is asked of a proposal with no foreground, such as a post
_FOUND_IOU = 0.35
_BEHIND_SHARE = 0.6
_PLAIN_SCORE, _PLAIN_LOGIT, _PLAIN_IOU = 0.9, 0.3, 0.6


class _Effort(NamedTuple):
    reach: Reach
    least_judged: int  # the cap on proposals a frame, which rises with the number of people
    least_logit: float  # of a proposal
    odds: float  # added to those of every sighting


_EFFORTS: dict[LensName, _Effort] = {
    "perspective": _Effort(REACH, 8, LEAST_FINDER_LOGIT, 0.0),
    # Wedges overlap, and from above the networks are less sure, so more is left to the judge.
    "fisheye": _Effort(replace(REACH, budget_px=192_000), 16, -1.4, 0.5),
}


class GridDetector(ScanningDetector):
    def __init__(self, settings: DetectorSettings) -> None:
        self._effort = _EFFORTS[settings.lens]
        self.reach = self._effort.reach
        self._model = GridModel(settings.model or SHIPPED[settings.lens], settings.backend)
        super().__init__(settings)

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        expected = {track: track.expected(self._now) for track in due}
        regions = self._plan(scene, background, [*expected.values()])
        least_logit, bonus = self._effort.least_logit, self._effort.odds
        proposals = [
            proposal
            for proposal in self._model.propose(scene, regions, least_logit)[:_MAX_PROPOSALS]
            if proposal.score > least_logit + _STILL_MARGIN
            or background.is_young
            or background.foreground_share(proposal.box) > PRESENT_SHARE
        ]
        confirmed = [box for track, box in expected.items() if track.confirmed]
        followed = [box for track, box in expected.items() if track.score > FOLLOW_SCORE]
        weighed = [
            Sighting(box, odds_in_place(odds + bonus, box, background, followed, confirmed))
            for box, odds in self._weigh(scene, proposals, expected)
        ]
        return Look(one_a_person(weighed), due, regions)

    def _weigh(
        self, scene: Scene, proposals: list[Sighting], expected: dict[Track, Box]
    ) -> list[Sighting]:
        """The judge is the dearest step, so it is spared people who are plainly still there."""
        plain = [
            box for track, box in expected.items() if track.confirmed and track.score > _PLAIN_SCORE
        ]
        known: list[Sighting] = []
        doubtful = _lost(expected, proposals)
        for each in proposals:
            is_known = each.score > _PLAIN_LOGIT and best_overlap(each.box, plain) > _PLAIN_IOU
            (known if is_known else doubtful).append(each)
        people = sum(track.score >= PERSON_SCORE for track in expected)
        cap = min(max(round(_JUDGED_A_PERSON * people), self._effort.least_judged), _MAX_JUDGED)
        return self._model.weigh(scene, doubtful, cap) + unjudged(scene, known)


def _lost(expected: dict[Track, Box], proposals: list[Sighting]) -> list[Sighting]:
    """The people whom the finder has missed, for the judge to look at all the same.

    Not those who are behind someone: the judge would find the one in front again.
    """
    found = [box for box, _ in proposals]
    return [
        Sighting(box, LEAST_FINDER_LOGIT)
        for track, box in expected.items()
        if (track.confirmed or track.score >= PERSON_SCORE)
        and best_overlap(box, found) < _FOUND_IOU
        and not is_covered(box, found, _BEHIND_SHARE)
    ]
