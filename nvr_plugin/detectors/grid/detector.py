"""`grid`: the finder scans where the gate and the scale map point, and the judge decides."""

from nvr_plugin.detectors.base import Look
from nvr_plugin.detectors.grid.evidence import (
    LEAST_FINDER_LOGIT,
    TRACKED_ODDS,
    background_odds,
    one_a_person,
)
from nvr_plugin.detectors.grid.model import REACH, GridModel
from nvr_plugin.detectors.scanning import ScanningDetector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, best_overlap
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import PERSON_SCORE, PRESENT_SHARE, Track

_MAX_PROPOSALS = 100
_JUDGED = (8, 64)  # the cap on proposals a frame, which rises with the number of people
_JUDGED_A_PERSON = 1.25
_LEAST_STILL_LOGIT = -0.4  # of a proposal with no foreground, such as a post
_FOUND_IOU, _TRACKED_IOU = 0.35, 0.5
_DECIDED_ODDS = 6.0  # beyond this, either way, the background changes nothing


class GridDetector(ScanningDetector):
    reach = REACH

    def __init__(self, settings: DetectorSettings) -> None:
        self._model = GridModel(settings.model, settings.backend)
        super().__init__(settings)

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        expected = {track: track.expected(self._now) for track in due}
        regions = self._plan(scene, background, [*expected.values()])
        proposals = [
            proposal
            for proposal in self._model.propose(scene, regions)[:_MAX_PROPOSALS]
            if proposal.score > _LEAST_STILL_LOGIT
            or background.is_young
            or background.foreground_share(proposal.box) > PRESENT_SHARE
        ]
        confirmed = [box for track, box in expected.items() if track.confirmed]
        people = sum(track.score >= PERSON_SCORE for track in due)
        cap = min(max(round(_JUDGED_A_PERSON * people), _JUDGED[0]), _JUDGED[1])
        weighed = []
        for box, odds in self._model.weigh(scene, _lost(expected, proposals) + proposals, cap):
            if abs(odds) < _DECIDED_ODDS:
                odds += background_odds(box, background)
                odds += TRACKED_ODDS * (best_overlap(box, confirmed) > _TRACKED_IOU)
            weighed.append(Sighting(box, odds))
        return Look(one_a_person(weighed), due, regions)


def _lost(expected: dict[Track, Box], proposals: list[Sighting]) -> list[Sighting]:
    """The people whom the finder has missed, for the judge to look at all the same."""
    found = [box for box, _ in proposals]
    return [
        Sighting(box, LEAST_FINDER_LOGIT)
        for track, box in expected.items()
        if (track.confirmed or track.score >= PERSON_SCORE)
        and best_overlap(box, found) < _FOUND_IOU
    ]
