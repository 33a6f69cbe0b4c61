"""`grid`: the finder scans where the gate and the scale map point, and the judge decides."""

from nvr_plugin.detectors.base import Look
from nvr_plugin.detectors.grid.model import REACH, GridModel, best_of
from nvr_plugin.detectors.scanning import ScanningDetector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import iou
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import Track

_MAX_JUDGED = 24


class GridDetector(ScanningDetector):
    reach = REACH

    def __init__(self, settings: DetectorSettings) -> None:
        self._model = GridModel(settings.model, settings.backend)
        super().__init__(settings)

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        due = due[: _MAX_JUDGED - 4]
        expected = [track.expected(self._now) for track in due]
        moving = [box for box, track in zip(expected, due, strict=True) if track.stirring]
        regions = self._plan(scene, background, moving)
        found = [box for box, _ in self._model.propose(scene, regions)]
        unfound = [box for box in expected if not any(iou(box, each) > 0.5 for each in found)]
        judged = self._model.judge(scene, (unfound + found)[:_MAX_JUDGED])
        return Look(best_of(judged), due, regions)
