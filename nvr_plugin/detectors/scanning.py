"""One camera's scale map, and the regions that it and the foreground call for."""

from collections.abc import Sequence

from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.regions import Region, RegionPlanner
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scales import ScanLimits
from nvr_plugin.vision.scene import Scene

_REPLAN_SECONDS = 2.0
_VOTE_TRAVEL = 0.7  # a person votes again after walking so many of their own sizes


class Scanner:
    def __init__(self, limits: ScanLimits | None, scale_map: ScaleMap) -> None:
        self.scale_map, self._limits = scale_map, limits
        self._planner: RegionPlanner | None = None
        self._voted_from: dict[int, Box] = {}
        self._voted_at = self._planned_at = 0.0

    def restart(self) -> None:
        """The view is new, so the next plan begins a sweep of all of it."""
        self._planner = None

    def plan(
        self, scene: Scene, people: Sequence[Box], explained: Sequence[Box], seconds: float
    ) -> list[Region]:
        """The sweep, `people`, and movement outside the `explained` boxes."""
        if self._limits is None or scene.background is None:
            return []
        if self._planner is None:
            self._planner = RegionPlanner(scene.size, scene.lens, self._limits, self.scale_map)
        blobs = scene.background.moving_blobs([box.grown(0.08 * box.size) for box in explained])
        return self._planner.plan(people, blobs, seconds)

    def learn(self, people: Sequence[Track], scene: Scene, now: float) -> None:
        """Each stretch that a counted person walks is a vote for their size at their place."""
        before, self._voted_from = self._voted_from, {}
        for track in people:
            box, last = track.box, before.get(track.id)
            if last and max(abs(box.x - last.x), abs(box.y - last.y)) < _VOTE_TRAVEL * box.size:
                self._voted_from[track.id] = last
                continue
            self._voted_from[track.id] = box
            self.scale_map.fade(now - self._voted_at)
            self._voted_at = now
            position = scene.lens.position(*scene.lens.anchor(box))
            self.scale_map.vote(box.size / scene.size[1], position)
            if self._planner and now - self._planned_at >= _REPLAN_SECONDS:
                self._planner.follow(self.scale_map)
                self._planned_at = now
