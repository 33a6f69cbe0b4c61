"""One camera's scale maps, and the regions that they and the foreground call for."""

from collections.abc import Sequence

from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import Kind
from nvr_plugin.vision.regions import Region, RegionPlanner
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scales import ScanLimits
from nvr_plugin.vision.scene import Scene

_REPLAN_SECONDS = 2.0
_VOTE_TRAVEL = 0.7  # a track votes again after travelling so many of its own sizes


class Scanner:
    def __init__(self, limits: ScanLimits | None, kinds: Sequence[Kind]) -> None:
        self.scale_maps, self._limits = {kind: ScaleMap() for kind in kinds}, limits
        self._planner: RegionPlanner | None = None
        self._voted_from: dict[int, Box] = {}
        self._voted_at = dict.fromkeys(kinds, 0.0)
        self._planned_at = 0.0

    def restart(self) -> None:
        """The view is new, so the next plan begins a sweep of all of it."""
        self._planner = None

    def plan(
        self, scene: Scene, sought: Sequence[Box], explained: Sequence[Box], seconds: float
    ) -> list[Region]:
        """The sweep, the `sought` boxes, and movement outside the `explained` ones."""
        if self._limits is None or scene.background is None:
            return []
        if self._planner is None:
            maps = self.scale_maps.values()
            self._planner = RegionPlanner(scene.size, scene.lens, self._limits, *maps)
        blobs = scene.background.moving_blobs(explained)
        return self._planner.plan(sought, blobs, seconds)

    def learn(self, counted: Sequence[Track], scene: Scene, now: float) -> None:
        """Each stretch that a counted track travels is a vote for its size at its place."""
        before, self._voted_from = self._voted_from, {}
        for track in counted:
            box, last = track.box, before.get(track.id)
            if last and max(abs(box.x - last.x), abs(box.y - last.y)) < _VOTE_TRAVEL * box.size:
                self._voted_from[track.id] = last
                continue
            self._voted_from[track.id], scale_map = box, self.scale_maps[track.kind]
            scale_map.fade(now - self._voted_at[track.kind])
            self._voted_at[track.kind] = now
            scale_map.vote(box.size / scene.size[1], scene.lens.position(*scene.lens.anchor(box)))
            if self._planner and now - self._planned_at >= _REPLAN_SECONDS:
                self._planner.follow(*self.scale_maps.values())
                self._planned_at = now
