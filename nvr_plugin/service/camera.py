"""One camera's worker: the newest frame in, messages and saved state out."""

import logging
import threading
import time
from functools import partial
from typing import NamedTuple

import av

from nvr_plugin.detectors.base import Detector
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.detectors.results import Inspection, People
from nvr_plugin.errors import InputError
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.service.visits import Description, Moment
from nvr_plugin.state import Record, StateStore
from nvr_plugin.video import bgr_of, grey_of
from nvr_plugin.vision.frames import Picture

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_DIAGNOSTICS_SECONDS = 60.0
# Rare enough for an SD card. While someone is there, their place must stay fresh for a crash.
_SAVE_SECONDS = 900.0
_SAVE_OCCUPIED_SECONDS = 15.0


class CameraRecord(Record):
    detecting: bool = True
    visits: dict[int, Description] = {}  # noqa: RUF012 (pydantic copies defaults)


class View(NamedTuple):
    picture: Picture
    result: tuple[People, Inspection] | None  # None while detection is off


def open_camera_detector(name: str, config: CameraConfig) -> Detector:
    try:
        return build_detector(config)
    except InputError as error:
        raise InputError(f"cameras.{name}: {error}") from None


class Camera(threading.Thread):
    """Shares no lock with another camera, and never waits for the broker."""

    def __init__(
        self, name: str, config: CameraConfig, reporter: Reporter, store: StateStore
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.config = config
        self.reporter = reporter
        self.source = Source(name, config)
        self.detected = 0
        self.detection_seconds = 0.0
        self.heartbeat = time.monotonic()
        self._store = store
        self._detector = open_camera_detector(name, config)
        self._detector_lock = threading.Lock()
        self._latest: tuple[av.VideoFrame, People | None] | None = None
        self._stopping = False
        self._saved_at = self._good_at = self.heartbeat
        self._diagnosed = (self.heartbeat, 0, 0.0)
        store.restore(self._detector)
        record = store.read("camera", CameraRecord)
        reporter.visits.restore(record.visits)
        self.wants_detection = self._detecting = record.detecting
        self._saved_tracks = set(record.visits)

    def announce(self) -> None:
        self.reporter.starting()
        self.reporter.switched(self._detecting)
        self._diagnose(time.monotonic())

    def stop(self) -> None:
        self._stopping = True
        self.source.stop()

    def view(self) -> View | None:
        """The last frame and what was made of it. All the work is the caller's."""
        with self._detector_lock:
            if self._latest is None:
                return None
            frame, people = self._latest
            result = None if people is None else (people, self._detector.inspect())
            return View(bgr_of(frame), result)

    def run(self) -> None:
        self._good_at = time.monotonic()
        self.source.start()
        while not self._stopping:
            taken = self.source.frames.take(_POLL_SECONDS)
            if taken is None and self.source.frames.closed:
                break
            self.heartbeat = time.monotonic()
            if taken:
                self._try_frame(*taken)
            self._keep_house(time.monotonic())
        if not self._stopping:
            logger.info("%s: the file has ended", self.name)
            self.reporter.lost(time.monotonic())
        # On a stop, visits stay open: the next run rechecks them, so that a sitter is not lost.
        self._save(time.monotonic())

    def _try_frame(self, frame: av.VideoFrame, arrived: float) -> None:
        try:
            self._process(frame, arrived)
        except InputError as error:
            logger.warning("%s: %s", self.name, error)
        except Exception:
            logger.exception("%s: detection failed; starting afresh", self.name)
            with self._detector_lock:
                self._detector.reset()
        else:
            self._good_at = arrived

    def _process(self, frame: av.VideoFrame, arrived: float) -> None:
        was_online, began = self.reporter.online, time.monotonic()
        with self._detector_lock:
            if self._detecting:
                picture = bgr_of(frame) if self._detector.needs_colour else grey_of(frame)
                people = self._detector.detect(picture, arrived)
                moment = Moment(arrived, round(time.time() - time.monotonic() + arrived, 3))
                size = (picture.shape[1], picture.shape[0])
                self.reporter.frame(people, size, moment, partial(bgr_of, frame))
                self._latest = (frame, people)
                self.detected += 1
                self.detection_seconds += time.monotonic() - began
            else:
                self._latest = (frame, None)
                self.reporter.alive()
        if self.reporter.online and not was_online:
            logger.info("%s: online, %dx%d", self.name, frame.width, frame.height)

    def _keep_house(self, now: float) -> None:
        visits = self.reporter.visits
        if self.wants_detection != self._detecting:
            self._detecting = self.wants_detection
            self.reporter.end_visits(now)
            self.reporter.switched(self._detecting)
            self._save(now)
        overdue = now - self._good_at > self.config.timeout_seconds + 1 / self.config.fps
        if overdue and (self.reporter.online or visits.by_track):
            logger.warning("%s: offline", self.name)
            self._latest = None
            self.reporter.lost(now)
        pause = _SAVE_OCCUPIED_SECONDS if visits.by_track else _SAVE_SECONDS
        if visits.by_track.keys() != self._saved_tracks or now - self._saved_at > pause:
            self._save(now)
        if now - self._diagnosed[0] > _DIAGNOSTICS_SECONDS:
            self._diagnose(now)

    def _save(self, now: float) -> None:
        visits = {key: visit.description for key, visit in self.reporter.visits.by_track.items()}
        self._store.save(self._detector)
        self._store.write("camera", CameraRecord(detecting=self._detecting, visits=visits))
        self._saved_at, self._saved_tracks = now, set(visits)

    def _diagnose(self, now: float) -> None:
        since, detected_before, seconds_before = self._diagnosed
        frames, seconds = self.detected - detected_before, self.detection_seconds - seconds_before
        self._diagnosed = (now, self.detected, self.detection_seconds)
        self.reporter.diagnostics(
            {
                "detection_fps": round(frames / (now - since), 1) if frames else 0,
                "detection_ms": round(1000 * seconds / frames, 1) if frames else 0,
                "frames_skipped": self.source.frames.skipped,
                "reconnects": self.source.reconnects,
            }
        )
