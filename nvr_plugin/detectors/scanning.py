"""The base of the detectors that scan only the regions and scales that need it."""

from collections.abc import Sequence

from nvr_plugin.detectors.base import Detector
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.reach import Reach
from nvr_plugin.vision.regions import Region, RegionPlanner, full_sweep
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import PERSON_SCORE, Track

_REPLAN_SECONDS = 2.0


class ScanningDetector(Detector):
    reach: Reach
    _planner: RegionPlanner
    _planned_at: float
    _surveys = False

    def survey(self) -> None:
        """Scan the next frame densely: every size at every place, whatever it costs."""
        self._surveys = True

    def _plan(self, scene: Scene, background: Background, people: Sequence[Box]) -> list[Region]:
        """This frame's regions: the sweep, `people`, and movement that no track explains."""
        if background.relearned:
            self._planner = RegionPlanner(scene.size, scene.lens, self.reach, self._scale_map)
            self._planned_at = self._now
        if self._surveys:
            self._surveys = False
            return full_sweep(scene.size, scene.lens, self.reach)
        explained = [
            track.expected(self._now).grown(0.08 * track.box.size)
            for track in self._tracker.tracks
            if track.score >= PERSON_SCORE
        ]
        return self._planner.plan(people, background.moving_blobs(explained), self._step_seconds)

    def _covered(self, tracks: Sequence[Track], regions: Sequence[Region]) -> list[Track]:
        """The tracks that one of the regions would find."""
        return [
            track
            for track in tracks
            if any(
                shared_area(window, track.box) > 0.7 * track.box.area
                and self.reach.finds(track.box.size * scale)
                for window, scale in regions
            )
        ]

    def _scale_map_changed(self) -> None:
        if self._now - self._planned_at >= _REPLAN_SECONDS:
            self._planner.follow(self._scale_map)
            self._planned_at = self._now
