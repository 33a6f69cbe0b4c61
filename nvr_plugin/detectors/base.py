"""The pipeline that all detectors share: background, tracker and scale map around one look."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import ClassVar, NamedTuple

import cv2
import numpy as np

from nvr_plugin.detectors.profile import Profile, SavedTrack
from nvr_plugin.detectors.results import Inspection, People
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import Background, small_size
from nvr_plugin.vision.boxes import Box, Sighting, corner_array
from nvr_plugin.vision.frames import Picture, Pyramid, Size, check_frame
from nvr_plugin.vision.lens import Fisheye, Lens, LensName, Perspective, find_circle
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import Track, Tracker

_LONGEST_STEP_SECONDS = 30.0  # a jump in the timestamps counts for no more than this


class Look(NamedTuple):
    """What a detector found in one frame."""

    sightings: list[Sighting]  # merged, so that there is one a person
    looked: Sequence[Track]  # the tracks that it would have seen if they were there
    regions: Sequence[Region] = ()


class Detector(ABC):
    """Finds the people in one camera's frames, which it takes in order."""

    needs_colour: ClassVar[bool] = False
    lenses: ClassVar[tuple[LensName, ...]] = ("perspective", "fisheye")

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self._masks = [np.array(polygon, np.float32) for polygon in settings.masks]
        cv2.setNumThreads(1)  # on pictures this small, a thread pool only spins
        self.reset()

    def reset(self) -> None:
        """Forget the background, the tracks and the scale map."""
        self._tracker, self._scale_map = Tracker(), ScaleMap()
        self._size: Size | None = None
        self._background: Background | None = None
        self._lens: Lens = Perspective(1)
        self._timestamp = math.nan
        self._now, self._step_seconds, self._voted_at = 0.0, 0.2, 0.0
        self._regions: Sequence[Region] = ()
        self._refused: list[Box] = []

    def detect(self, frame: Picture, timestamp: float) -> People:
        """The people in a uint8 BGR or full-range grey frame, taken at `timestamp` seconds."""
        check_frame(frame)
        self._tick(timestamp)
        pyramid = Pyramid(frame)
        background = self._observe(pyramid)
        scene = Scene(frame, pyramid, self._lens, background)
        due = self._tracker.due(self._now, background)
        sightings, looked, self._regions = self._look(scene, background, due)
        if travelled := self._tracker.update(sightings, looked, self._now, background):
            self._vote(travelled, scene.size)
        people = self._report(scene.size)
        self._tracker.drop_faint()
        return people

    @property
    def lens(self) -> Lens:
        """The lens as last found, with a fisheye's circle."""
        return self._lens

    def inspect(self) -> Inspection:
        foreground = self._background.foreground if self._background else np.zeros((1, 1), "B")
        regions = corner_array(region.window for region in self._regions)
        return Inspection(foreground, regions, corner_array(self._refused))

    def export_profile(self) -> Profile | None:
        """What has been learned, or None before the first frame."""
        if self._size is None:
            return None
        return Profile(
            format_version=1,
            lens=self.settings.lens,
            frame_size=self._size,
            votes=self._scale_map.votes.round(4).tolist(),
            tracks=[
                SavedTrack(id=track.id, box=track.box, score=track.score)
                for track in self._tracker.tracks
                if track.confirmed
            ],
        )

    def load_profile(self, profile: Profile) -> None:
        """Start again from a profile. Its people are reported once they are seen again."""
        if profile.lens != self.settings.lens:
            raise InputError(f"the profile is for a {profile.lens} lens, not {self.settings.lens}")
        self.reset()
        self._size, self._scale_map = profile.frame_size, ScaleMap(np.array(profile.votes))
        for saved in profile.tracks:
            self._tracker.restore(saved.id, Box(*saved.box), saved.score, self._now)

    @abstractmethod
    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        """Find the people in a frame, among them the `due` tracks."""

    def _held(self) -> list[Box]:
        return self._tracker.held()

    def _scale_map_changed(self) -> None:  # noqa: B027 (only scanning detectors use the map)
        pass

    def _tick(self, timestamp: float) -> None:
        """Keep a clock that only runs forwards: a repeated or earlier time is one more step."""
        if not isinstance(timestamp, Real) or not math.isfinite(timestamp):
            raise InputError(f"a timestamp must be a number of seconds, not {timestamp!r}")
        elapsed, self._timestamp = float(timestamp) - self._timestamp, float(timestamp)
        if elapsed > 0:
            self._step_seconds = min(elapsed, _LONGEST_STEP_SECONDS)
        else:
            self._step_seconds = min(self._step_seconds, 0.2)
        self._now += self._step_seconds

    def _observe(self, pyramid: Pyramid) -> Background:
        size = pyramid.size
        small = pyramid.resized(small_size(size))
        if self._background and size == self._size:
            self._background.observe(small, self._now, self._held())
        else:
            if self._size:
                self._tracker.rescale(size[0] / self._size[0], size[1] / self._size[1])
            self._size = size
            self._background = Background(small, size, self._now, self._watched(small))
        if self._background.relearned:
            self._tracker.embed()
            self._lens = self._find_lens(small, size)
        return self._background

    def _find_lens(self, small: Picture, size: Size) -> Lens:
        if self.settings.lens == "perspective":
            return Perspective(size[1])
        if circle := self.settings.circle:
            return Fisheye(circle.x * size[0], circle.y * size[1], circle.radius * size[0])
        return find_circle(small, size)

    def _watched(self, small: Picture) -> Picture | None:
        if not self._masks:
            return None
        watched = np.full_like(small, 255)
        for polygon in self._masks:
            cv2.fillPoly(watched, [np.rint(polygon * small.shape[::-1]).astype(np.int32)], 0)
        return watched

    def _vote(self, tracks: list[Track], size: Size) -> None:
        self._scale_map.fade(self._now - self._voted_at)
        self._voted_at = self._now
        for track in tracks:
            position = self._lens.position(*self._lens.anchor(track.box))
            self._scale_map.vote(track.box.size / size[1], position)
        self._scale_map_changed()

    def _report(self, size: Size) -> People:
        rows, self._refused = [], []
        for track in self._tracker.tracks:
            box = track.expected(self._now).clipped(size)
            if box.area < 1 or track.awaits_recheck:
                continue
            if track.score >= self.settings.min_score and not self._is_masked(box, size):
                rows.append((box, track.score, track.id, track.confirmed))
            else:
                self._refused.append(box)
        return People.of(rows, self._lens, size)

    def _is_masked(self, box: Box, size: Size) -> bool:
        if not self._masks:
            return False
        x, y = self._lens.anchor(box)
        point = min(max(x / size[0], 0), 1), min(max(y / size[1], 0), 1)
        return any(cv2.pointPolygonTest(polygon, point, False) >= 0 for polygon in self._masks)
