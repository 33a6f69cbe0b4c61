"""One camera's state, and the steps that each of its frames goes through."""

from collections.abc import Callable, Sequence
from typing import Protocol

import cv2
import numpy as np

from nvr_plugin.detectors.clock import Clock
from nvr_plugin.detectors.corrections import Corrections
from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.profile import Profile, SavedKind, SavedTrack
from nvr_plugin.detectors.results import Inspection, People, Person
from nvr_plugin.detectors.scanning import Scanner
from nvr_plugin.detectors.senses import FrameSenses
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.detectors.verifier import Verifier
from nvr_plugin.detectors.viewing import View, orientation_of
from nvr_plugin.errors import InputError
from nvr_plugin.tracking.appearance import Appearance
from nvr_plugin.tracking.confirmation import TRAVEL
from nvr_plugin.tracking.naming import likeliest
from nvr_plugin.tracking.track import CLEAR_SCORE, State, Track
from nvr_plugin.tracking.tracker import Ids, Tracker
from nvr_plugin.vision.boxes import Box, corner_array
from nvr_plugin.vision.detections import NOTHING, PERSON_SCORE
from nvr_plugin.vision.frames import Luma, Picture, Size, check_frame
from nvr_plugin.vision.labels import PERSON, class_ids_of, kinds_of
from nvr_plugin.vision.lens import TOP_DOWN_HASTE, Lens, Perspective
from nvr_plugin.vision.masks import Masks
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.vision.regions import Region, full_sweep
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scene import Scene


class Frame(Protocol):
    """A decoded frame, which makes its pictures on request."""

    @property
    def pixel_aspect(self) -> float: ...

    def luma(self) -> Luma: ...

    def bgr(self) -> Picture: ...


class Pipeline:
    """Finds the people, and any other objects, in one camera's frames, which it takes in order."""

    def __init__(
        self, settings: DetectorSettings, model: Model, appearance: Appearance | None = None
    ) -> None:
        model.check_labels(settings)
        self.settings, self.model, self.needs_colour = settings, model, model.needs_colour
        self._appearance = appearance or Appearance(model.track_weights)
        self._masks = Masks(settings.masks)
        self._verifier = Verifier(settings.backend, settings.lens) if model.uses_verifier else None
        cv2.setNumThreads(1)  # on pictures this small, a thread pool only spins
        self.reset()

    def reset(self) -> None:
        """Forget the background, the tracks and the scale map."""
        kinds, ids = kinds_of(self.settings.objects), Ids()
        haste = TOP_DOWN_HASTE if self.settings.lens == "top-down" else 1
        self.trackers = [Tracker(self._appearance, kind, ids, haste) for kind in kinds]
        self._clock, self._scanner = Clock(), Scanner(self.model.limits, kinds)
        self._corrections = (
            Corrections(class_ids_of(self.settings.objects)) if len(kinds) > 1 else None
        )
        self._view: View | None = None
        self._shape: tuple[tuple[int, ...], float] | None = None  # of the last frame
        self._size: Size | None = None  # of the upright picture, in which all boxes inside are
        self._regions: Sequence[Region] = ()
        self._refused: list[Box] = []

    def detect(
        self,
        frame: Picture,
        timestamp: float,
        *,
        pixel_aspect: float = 1.0,
        colour: Callable[[], Picture] | None = None,
        dense: bool = False,
    ) -> People:
        """The people in a uint8 BGR or full-range grey frame, taken at `timestamp` seconds.

        `pixel_aspect` is the true width of a pixel over its height. Beside a grey frame, `colour`
        gives its BGR the few times that it is needed. `dense` scans everything, at any cost.
        """
        check_frame(frame)
        return self._detect(frame, False, colour, timestamp, pixel_aspect, dense)

    def detect_decoded(self, decoded: Frame, timestamp: float, dense: bool = False) -> People:
        """As `detect`, converting no more of a decoder's frame than is needed."""
        shape = decoded.pixel_aspect
        if self.needs_colour:
            return self.detect(decoded.bgr(), timestamp, pixel_aspect=shape, dense=dense)
        return self._detect(*decoded.luma(), decoded.bgr, timestamp, shape, dense)

    def _detect(
        self,
        frame: Picture,
        is_video_range: bool,
        colour: Callable[[], Picture] | None,
        timestamp: float,
        pixel_aspect: float,
        dense: bool,
    ) -> People:
        view = self._view_for(frame, pixel_aspect)
        self._clock.tick(timestamp)
        now, lens = self._clock.now, view.lens
        trackers = self.trackers
        held = [box for t in trackers for box in t.held()] if self.model.sees_appearance else []
        scene, background, movement = view.observe(frame, is_video_range, colour, now, held)
        if background.relearned or (view.lens is not lens and view.lens != lens):
            self._scanner.restart()
        senses = FrameSenses(scene, background, movement, self._verifier)
        due = {track: track.expected(now) for each in trackers for track in each.begin(now, senses)}
        self._regions = regions = self._plan(scene, [*due.values()], dense)
        hints = [box for track, box in due.items() if _is_likely(track)]
        scene.known = [box for t, box in due.items() if t.is_counted and t.score >= CLEAR_SCORE]
        is_idle = self.model.limits is not None and not regions
        detections = NOTHING if is_idle else self.model.detect(scene, regions, hints)
        scanned = {track for track, box in due.items() if self.model.would_find(box, regions)}
        if self._corrections:
            detections = self._corrections.apply(detections, trackers, now)
        visible = []
        for tracker in trackers:
            own = detections.of_kind(tracker.kind) if len(self.model.labels) > 1 else detections
            tracker.update(own, scanned, senses)
            visible += tracker.visible()
        if self._corrections:
            self._corrections.note(senses.answers, now)
        self._scanner.learn([track for track in visible if track.is_counted], scene, now)
        return self._report(visible, view, scene.size)

    def recover(self) -> None:
        """After an error, start afresh with what was learned. People are looked for again."""
        if profile := self.export_profile():
            self.load_profile(profile)

    @property
    def lens(self) -> Lens:
        """The lens as last found in the upright picture, with a fisheye's circle."""
        return self._view.lens if self._view else Perspective(1)

    @property
    def orientation(self) -> Orientation:
        """How the last frame was turned and stretched."""
        assert self._view
        return self._view.orientation

    def inspect(self) -> Inspection:
        if not self._view or not self._view.background:
            return Inspection(np.zeros((1, 1), np.uint8), corner_array([]), corner_array([]))
        orientation = self._view.orientation
        return Inspection(
            orientation.mask_to_frame(self._view.background.foreground),
            corner_array(orientation.box_to_frame(region.window) for region in self._regions),
            corner_array(self._refused),
        )

    def export_profile(self) -> Profile | None:
        """What has been learned, or None before the first frame."""
        if self._size is None:
            return None
        kinds = {tracker.kind.name: self._saved(tracker) for tracker in self.trackers}
        people = kinds.pop(PERSON.name, None) or SavedKind(votes=ScaleMap().votes.tolist())
        return Profile(
            format_version=1,
            lens=self.settings.lens,
            frame_size=self._size,
            votes=people.votes,
            tracks=people.tracks,
            objects=kinds,
        )

    def load_profile(self, profile: Profile) -> None:
        """Start again from a profile. Its people are reported once they are seen again."""
        if profile.lens != self.settings.lens:
            raise InputError(f"the profile is for a {profile.lens} lens, not {self.settings.lens}")
        self.reset()
        self._size, kinds = profile.frame_size, profile.objects | {PERSON.name: profile}
        for tracker in self.trackers:
            if saved := kinds.get(tracker.kind.name):
                self._scanner.scale_maps[tracker.kind] = ScaleMap(np.array(saved.votes))
                for track in saved.tracks:
                    tracker.restore(track.id, Box(*track.box), track.score, track.label)

    def _saved(self, tracker: Tracker) -> SavedKind:
        tracks = [
            SavedTrack(id=track.id, box=track.box, score=track.clear_score, label=likeliest(track))
            for track in tracker.tracks
            if track.is_counted or (track.state is State.LOST and not track.hits)
        ]
        votes = self._scanner.scale_maps[tracker.kind].votes
        return SavedKind(votes=votes.round(4).tolist(), tracks=tracks)

    def _view_for(self, frame: Picture, pixel_aspect: float) -> View:
        if self._view and self._shape == (frame.shape, pixel_aspect):
            return self._view
        orientation = orientation_of(frame, pixel_aspect, self.settings)
        self._shape = frame.shape, pixel_aspect
        if not self._view or self._view.orientation != orientation:
            self._view, size = View(orientation, self.settings, self._masks), orientation.size
            if self._size:
                for tracker in self.trackers:
                    tracker.rescale(size[0] / self._size[0], size[1] / self._size[1])
            self._size = size
        return self._view

    def _plan(self, scene: Scene, expected: list[Box], dense: bool) -> list[Region]:
        if dense and self.model.limits:
            regions = full_sweep(scene.size, scene.lens, self.model.limits)
        else:
            explained = [
                track.expected(self._clock.now)
                for tracker in self.trackers
                for track in tracker.tracks
                if track.score >= PERSON_SCORE and _explains_movement(track)
            ]
            sought = self.model.sought(expected)
            regions = self._scanner.plan(scene, sought, explained, self._clock.step)
        return self.model.views(regions, scene.size, dense)

    def _report(self, tracks: list[Track], view: View, size: Size) -> People:
        orientation, found, self._refused = view.orientation, [], []
        width, height = orientation.frame_size
        for track in tracks:
            box = track.expected(self._clock.now).clipped(size)
            if box.area < 1 or (label := likeliest(track)) not in self.settings.objects:
                continue
            x, y = anchor = orientation.point_to_frame(*view.lens.anchor(box))
            box = orientation.box_to_frame(box)
            if track.score < self.settings.min_score or self._masks.hide(x / width, y / height):
                self._refused.append(box)
            else:
                states = track.is_counted and bool(track.label), track.state is State.STATIONARY
                found.append(Person(box, anchor, track.score, track.id, *states, label))
        departed = [each for tracker in self.trackers for each in tracker.departed]
        return People.of(found, (width, height), departed)


def _explains_movement(track: Track) -> bool:
    """What moves in front of a standing car is someone else."""
    return not track.kind.parks or track.speed >= TRAVEL


def _is_likely(track: Track) -> bool:
    return track.state is not State.TENTATIVE or track.score >= PERSON_SCORE
