"""Learning a camera's scale map ahead of time, from dense scans of its footage."""

import math

from nvr_plugin.detectors.pipeline import Frame, Pipeline
from nvr_plugin.detectors.profile import Profile
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box, iou
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.scale_map import Band, ScaleMap

ENOUGH_VOTES, ENOUGH_PEOPLE = 50, 3

_STEP_SECONDS = 0.19  # between frames that are looked at, so that tracks hold at 5 fps
_SURVEY_SECONDS = 0.55  # between dense scans
_SAME_PLACE_IOU = 0.7
_SHAPE_SLACK = 0.12  # a sub-stream's shape often differs a little from the main stream's


class Survey:
    """People vote once they are confirmed, and again only from a new place."""

    def __init__(self, detector: Pipeline) -> None:
        if detector.model.limits is None:
            raise InputError(f"the {detector.settings.detector} detector uses no scale map")
        self.detector, self.scale_map, self._limits = detector, ScaleMap(), detector.model.limits
        self.people = 0  # tracks that voted; someone who comes back counts again
        self.frame: Picture | None = None  # the latest that was scanned densely, upright
        self.start_recording()

    @property
    def votes(self) -> int:
        return round(self.scale_map.votes.sum())

    @property
    def saw_enough(self) -> bool:
        return self.votes >= ENOUGH_VOTES and self.people >= ENOUGH_PEOPLE

    @property
    def size(self) -> Size:
        assert self.frame is not None
        return self.frame.shape[1], self.frame.shape[0]

    def start_recording(self) -> None:
        """The next frames do not follow on from the last."""
        self.detector.reset()
        self._looked_at = self._surveyed_at = -math.inf
        self._voted_from: dict[int, Box] = {}

    def wants(self, seconds: float) -> bool:
        return abs(seconds - self._looked_at) >= _STEP_SECONDS

    def watch(self, frame: Frame, seconds: float) -> None:
        dense, self._looked_at = abs(seconds - self._surveyed_at) >= _SURVEY_SECONDS, seconds
        self.detector.detect_decoded(frame, seconds, dense)
        if dense:
            upright = self.detector.orientation.upright(frame.luma().grey())
            self._check_shape(upright)
            self.frame, self._surveyed_at = upright, seconds
            self._vote()

    def bands(self) -> list[Band]:
        """The scales that the detector will scan with this map, and where."""
        return self._limits.bands(self.scale_map, self.size)

    def profile(self) -> Profile:
        lens, votes = self.detector.settings.lens, self.scale_map.votes.tolist()
        return Profile(format_version=1, lens=lens, frame_size=self.size, votes=votes)

    def _vote(self) -> None:
        before, self._voted_from, lens = self._voted_from, {}, self.detector.lens
        people = self.detector.trackers[0].tracks
        for track, box in ((each.id, each.box) for each in people if each.is_counted):
            self.people += track not in before
            if track in before and iou(before[track], box) > _SAME_PLACE_IOU:
                box = before[track]
            else:
                position = lens.position(*lens.anchor(box))
                self.scale_map.vote(box.size / self.size[1], position)
            self._voted_from[track] = box

    def _check_shape(self, frame: Picture) -> None:
        if self.frame is None:
            return
        (width, height), (new_height, new_width) = self.size, frame.shape[:2]
        if abs(math.log(new_width / new_height * height / width)) > _SHAPE_SLACK:
            raise InputError(
                f"frames of {width}x{height} and {new_width}x{new_height} are not of one view"
            )
