"""One camera's worker: the newest frame in, messages and saved state out."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from nvr_plugin.decoding import Decoded
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.results import Inspection, People
from nvr_plugin.detectors.viewing import orientation_of
from nvr_plugin.errors import InputError
from nvr_plugin.service.preflight import check_source_file, open_camera_detector
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.retry import LONGEST_SECONDS
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.state import Record, StateStore
from nvr_plugin.steps import Moment
from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.vision.zones import Point
from nvr_plugin.visits import Description, Visit

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 3.0
_DIAGNOSTICS_SECONDS = 60.0
# Rare enough for an SD card. While someone is there, their place must stay fresh for a crash.
_SAVE_SECONDS = 900.0
_SAVE_OCCUPIED_SECONDS = 15.0


class CameraRecord(Record):
    detecting: bool = True
    visits: dict[int, Description] = {}  # noqa: RUF012 (pydantic copies defaults)
    paths: dict[int, list[Point]] = {}  # noqa: RUF012


class View(NamedTuple):
    picture: Picture
    result: tuple[People, Inspection] | None  # None while detection is off
    orientation: Orientation
    unseen: Sequence[tuple[str, tuple[int, int, int, int]]] = ()  # held: label and last box


def _parked(visits: Mapping[int, Visit]) -> dict[str, bool]:
    """Whether each visit is parked. A change is saved at once, so a crash loses no car's place."""
    return {visit.description.id: visit.is_parked for visit in visits.values()}


class Camera(threading.Thread):
    """Shares no lock with another camera, and never waits for the broker."""

    def __init__(
        self, name: str, config: CameraConfig, source: Source, reporter: Reporter, store: StateStore
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.config, self.source, self.reporter = config, source, reporter
        self.detected = 0
        self.detection_seconds = 0.0
        self.heartbeat = time.monotonic()
        self.has_failed = False  # an error has ended its work, which only a restart cures
        self._store = store
        self._detector: Pipeline
        self._lock = threading.Lock()  # for the detector and the reporter
        self._frame_problem: str | None = None
        self._latest: tuple[Decoded, People | None] | None = None
        self._stopping = threading.Event()
        self._saved_at = self._good_at = self.heartbeat
        self._diagnosed = (self.heartbeat, 0, 0.0)
        self.fault = self._open()
        record = store.read("camera", CameraRecord)
        reporter.visits.restore(record.visits, record.paths)
        self.wants_detection = self._detecting = record.detecting
        self._saved_parked = _parked(reporter.visits.by_track)

    def announce(self) -> None:
        self.reporter.starting()
        self.reporter.switched(self._detecting)
        self._diagnose(time.monotonic())

    def stop(self) -> None:
        self._stopping.set()
        self.source.stop()

    def view(self) -> View | None:
        """The last frame and what was made of it. All the work is the caller's."""
        with self._interrupting():
            if self._latest is None:
                return None
            frame, people = self._latest
            result = None if people is None else (people, self._detector.inspect())
            picture = frame.bgr()
            unseen = [
                (visit.description.label, visit.description.box)
                for visit in self.reporter.visits.counted
                if visit.missing_since is not None
            ]
            orientation = orientation_of(picture, frame.pixel_aspect, self.config)
            return View(picture, result, orientation, unseen)

    def adjust(self, config: CameraConfig, detector: Pipeline | None) -> None:
        """Take new settings between two frames. A new `detector` inherits what was learned."""
        with self._interrupting():
            self.config = config
            self.reporter.reconfigure(config)
            if detector:
                if profile := self._detector.export_profile():
                    detector.load_profile(profile)
                self._detector = detector

    def retire(self, end_visits: bool) -> None:
        """After `stop`, leave the state for a successor."""
        self.join(_PATIENCE_SECONDS)
        if end_visits:
            self.reporter.lost(time.monotonic())
        self._save_visits()

    @property
    def problem(self) -> str:
        """Why the camera is offline."""
        if self.has_failed:
            return "an error has stopped its work; the log has it"
        if self.source.has_ended:
            return "the file has ended"
        cause = self.fault or self.source.problem or self._frame_problem
        return str(cause or "waiting for a picture")

    @contextmanager
    def _interrupting(self) -> Iterator[None]:
        """A detector that hangs must not take the page or a reload with it."""
        if not self._lock.acquire(timeout=_PATIENCE_SECONDS):
            raise TimeoutError(f"{self.name} is stuck")
        try:
            yield
        finally:
            self._lock.release()

    def run(self) -> None:
        try:
            self._await_files()
            if not self.fault:
                self._watch()
        except BaseException:
            logger.exception("%s: its work has ended with an error", self.name)
            self.has_failed, self._latest = True, None
            self.source.stop()
            self.reporter.lost(time.monotonic())

    def _open(self) -> InputError | None:
        """Returns what is wrong with the files that the camera names."""
        try:
            check_source_file(self.name, self.config)
            self._detector = open_camera_detector(self.name, self.config)
        except InputError as error:
            return error
        self._store.restore(self._detector)
        return None

    def _await_files(self) -> None:
        """A file may be on a disk that is mounted later."""
        while self.fault and not self._stopping.is_set():
            logger.error("%s; trying again", self.fault)
            self.heartbeat = time.monotonic()
            with self._lock:
                self.reporter.lost(self.heartbeat)
            if not self._stopping.wait(LONGEST_SECONDS):
                self.fault = self._open()

    def _watch(self) -> None:
        self._good_at = self.heartbeat = time.monotonic()
        self.source.start()
        while not self._stopping.is_set():
            taken = self.source.frames.take(_POLL_SECONDS)
            if self._stopping.is_set():  # a stop ends a file too, but must leave the visits open
                break
            if taken is None and self.source.has_ended and self.source.frames.closed:
                logger.info("%s: the file has ended", self.name)
                with self._lock:
                    self.reporter.lost(time.monotonic())
                break
            if not (self.source.is_alive() or self.source.has_ended or self._stopping.is_set()):
                raise RuntimeError("the thread that decodes has ended")
            self.heartbeat = time.monotonic()
            if taken:
                self._try_frame(*taken)
            with self._lock:
                self._keep_house(time.monotonic())
        # On a stop, visits stay open: the next run rechecks them, so that a sitter is not lost.
        with self._lock:
            self._save(time.monotonic())

    def _try_frame(self, frame: Decoded, arrived: float) -> None:
        try:
            self._process(frame, arrived)
        except InputError as error:
            self._frame_problem = str(error)
            logger.warning("%s: %s", self.name, error)
        except Exception:
            self._frame_problem = "detection fails; the log has the error"
            logger.exception("%s: a frame failed; going on with the next", self.name)
        else:
            self._good_at, self._frame_problem = arrived, None

    def _process(self, frame: Decoded, arrived: float) -> None:
        was_online, began = self.reporter.online, time.monotonic()
        with self._lock:
            if self._detecting:
                people, orientation = self._detect(frame, arrived), self._detector.orientation
                moment = Moment(arrived, round(time.time() - time.monotonic() + arrived, 3))
                self.reporter.frame(people, orientation, moment, frame.bgr)
                self._latest = (frame, people)
                self.detected += 1
                self.detection_seconds += time.monotonic() - began
            else:
                self._latest = (frame, None)
                self.reporter.alive()
        if self.reporter.online and not was_online:
            logger.info("%s: online, %dx%d", self.name, frame.frame.width, frame.frame.height)

    def _detect(self, frame: Decoded, arrived: float) -> People:
        try:
            return self._detector.detect_decoded(frame, arrived)
        except InputError:
            raise
        except Exception:
            self._detector.recover()
            raise

    def _keep_house(self, now: float) -> None:
        visits = self.reporter.visits
        if self.wants_detection != self._detecting:
            self._detecting = self.wants_detection
            self.reporter.end_visits(now)
            self.reporter.switched(self._detecting)
            self._save(now)
        overdue = now - self._good_at > self.config.timeout_seconds + 1 / self.config.fps
        if overdue and (
            self.reporter.online or not all(v.outlasts_outage for v in visits.by_track.values())
        ):
            logger.warning("%s: offline", self.name)
            self._latest = None
            self.reporter.lost(now, may_return=True)
        parked = _parked(visits.by_track)
        pause = _SAVE_SECONDS if all(parked.values()) else _SAVE_OCCUPIED_SECONDS
        if parked != self._saved_parked or now - self._saved_at > pause:
            self._save(now)
        if now - self._diagnosed[0] > _DIAGNOSTICS_SECONDS:
            self._diagnose(now)

    def _save(self, now: float) -> None:
        self._store.save(self._detector)
        self._save_visits()
        self._saved_at = now

    def _save_visits(self) -> None:
        visits = dict(self.reporter.visits.by_track)
        record = CameraRecord(
            detecting=self._detecting,
            visits={key: visit.description for key, visit in visits.items()},
            paths={key: visit.path for key, visit in visits.items()},
        )
        self._store.write("camera", record)
        self.reporter.record_progress()
        self._saved_parked = _parked(visits)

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
