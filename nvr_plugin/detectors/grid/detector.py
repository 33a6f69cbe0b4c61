"""`grid`: the finder scans where the gate and the scale map point, and the judge decides."""

import math

from nvr_plugin.detectors.base import Look
from nvr_plugin.detectors.grid.evidence import LEAST_FINDER_LOGIT, one_a_person
from nvr_plugin.detectors.grid.model import REACH, GridModel
from nvr_plugin.detectors.scanning import ScanningDetector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Sighting, best_overlap
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import PERSON_SCORE, Track

_MAX_PROPOSALS = 100
_MAX_JUDGED = 12  # a frame; raising it trades CPU for accuracy in crowds
_HOPELESS_ODDS, _CERTAIN_ODDS = -6.0, 6.0
_FOREGROUND_WEIGHT, _USUAL_FOREGROUND = 2.0, 0.6
_TRACKED_ODDS = 1.5  # for being where a confirmed person is expected
_LOST_IOU = 0.35
_CONTRAST_WEIGHT = 4
_LOST_LOGIT = -0.9


class GridDetector(ScanningDetector):
    reach = REACH

    def __init__(self, settings: DetectorSettings) -> None:
        self._model = GridModel(settings.model, settings.backend)
        super().__init__(settings)

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        expected = {track: track.expected(self._now) for track in due}
        regions = self._plan(scene, background, [*expected.values()])
        proposals = self._model.propose(scene, regions)[:_MAX_PROPOSALS]
        found = [box for box, _ in proposals]
        lost = [
            Sighting(box, _LOST_LOGIT)
            for track, box in expected.items()
            if (track.confirmed or track.score >= PERSON_SCORE)
            and best_overlap(box, found)[0] < _LOST_IOU
        ]
        known = [box for track, box in expected.items() if track.confirmed]
        weighed = []
        for box, odds in self._model.weigh(scene, lost + proposals, _MAX_JUDGED):
            if _HOPELESS_ODDS < odds < _CERTAIN_ODDS:
                foreground = math.sqrt(background.foreground_share(box))
                odds += _FOREGROUND_WEIGHT * (foreground - _USUAL_FOREGROUND)
                odds += _CONTRAST_WEIGHT * min(max(background.contrast_gained(box), -1), 0)
                odds += _TRACKED_ODDS * (best_overlap(box, known)[0] > 0.5)
            weighed.append(Sighting(box, odds))
        return Look(one_a_person(weighed), due, regions)
