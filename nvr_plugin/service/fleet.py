"""The running cameras, and the least change that brings them to a new configuration."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from nvr_plugin.config import safe_id
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.history import History
from nvr_plugin.service.logins import Account
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.preflight import check_source_file, open_camera_detector
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.service.topics import Topics
from nvr_plugin.service.totals import LineTotals
from nvr_plugin.state import StateStore

logger = logging.getLogger(__name__)

_STOP_SECONDS = 3.0
# A change to any other setting starts the camera again.
_NEED_NOTHING_NEW = {"zones", "lines", "hold_seconds", "snapshots"}
_KEEP_THE_STREAM = _NEED_NOTHING_NEW | {"masks", "min_score", "objects"}

Cameras = Mapping[str, CameraConfig]


class Fleet:
    """Any thread may read it; one at a time may change it."""

    def __init__(
        self, cameras: Cameras, folder: Path, topics: Topics, outbox: Outbox, history: History
    ) -> None:
        self._folder, self._topics, self._outbox, self._history = folder, topics, outbox, history
        self._accounts: dict[tuple[str, str], Account] = defaultdict(Account)
        self._cameras = {name: self._build(name, config) for name, config in cameras.items()}

    def __iter__(self) -> Iterator[Camera]:
        return iter(self._cameras.values())

    def __len__(self) -> int:
        return len(self._cameras)

    def find(self, camera_id: str) -> Camera | None:
        return next((camera for camera in self if safe_id(camera.name) == camera_id), None)

    def stop(self) -> None:
        for camera in self:
            camera.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for camera in self:
            camera.join(max(0.0, deadline - time.monotonic()))

    def prepare(self, cameras: Cameras) -> dict[str, Pipeline]:
        """The detectors that the change needs. A fault shows here, before anything has changed."""
        detectors = {}
        for name, config in cameras.items():
            if not self._changes_only(name, config, _NEED_NOTHING_NEW):
                check_source_file(name, config)
                detectors[name] = open_camera_detector(name, config)
        return detectors

    def change(
        self, cameras: Cameras, detectors: Mapping[str, Pipeline], renamed: Mapping[str, str]
    ) -> None:
        earlier = self._cameras
        kept = {
            name: earlier[name]
            for name, config in cameras.items()
            if self._adjust(name, config, detectors.get(name))
        }
        leaving = [camera for camera in self if camera.name not in kept]
        for camera in leaving:
            camera.stop()
        for camera in leaving:
            camera.retire(end_visits=camera.name not in cameras)
        for old, new in renamed.items():
            StateStore(self._folder, old).hand_over(StateStore(self._folder, new))
            self._history.rename_camera(old, new)
        for name, config in cameras.items():
            if name not in kept:
                if name not in earlier or earlier[name].config.url() != config.url():
                    self._accounts[config.account].renew(name, config.login_password)
                kept[name] = self._build(name, config)
                if name in earlier:
                    kept[name].reporter.visits.follow(earlier[name].reporter.visits)
                kept[name].announce()
                kept[name].start()
        self._cameras = {name: kept[name] for name in cameras}

    def _adjust(self, name: str, config: CameraConfig, detector: Pipeline | None) -> bool:
        """Whether the running camera has taken the settings."""
        if not self._changes_only(name, config, _KEEP_THE_STREAM):
            return False
        camera = self._cameras[name]
        if detector and camera.fault:
            return False
        try:
            if config != camera.config:
                camera.adjust(config, detector)
        except TimeoutError as error:
            logger.warning("%s; starting it again", error)
            return False
        return True

    def _changes_only(self, name: str, config: CameraConfig, keys: set[str]) -> bool:
        camera = self._cameras.get(name)
        return camera is not None and all(
            key in keys or getattr(camera.config, key) == value for key, value in config
        )

    def _build(self, name: str, config: CameraConfig) -> Camera:
        store, topics = StateStore(self._folder, name), self._topics.camera(name)
        source = Source(name, config, self._accounts[config.account])
        reporter = Reporter(name, config, topics, self._outbox, LineTotals(store), self._history)
        return Camera(name, config, source, reporter, store)
