"""The running parts of a service, and how they take a new configuration."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from nvr_plugin.config import safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.broker import BrokerLink
from nvr_plugin.service.fleet import Fleet
from nvr_plugin.service.history import History
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.preflight import check_objects
from nvr_plugin.service.publishers import Publisher, tls_context
from nvr_plugin.service.recovery import migrate_queue, settle_visits
from nvr_plugin.service.settings import ServiceConfig, WebConfig
from nvr_plugin.service.topics import OFFLINE, ONLINE, Topics
from nvr_plugin.service.twins import StateLocks
from nvr_plugin.state import StateStore

logger = logging.getLogger(__name__)

_FIRST_FRAME_SECONDS = 2.0  # a camera that is slower does not hold up the service's `online`
_PRUNE_SECONDS = 60.0


class Share(NamedTuple):
    """What one service runs of a configuration."""

    config: ServiceConfig
    elsewhere: Collection[str] = ()  # the cameras of other shards


class Runtime:
    def __init__(self, share: Share, stack: ExitStack) -> None:
        """`stack` closes the files."""
        self.config = config = share.config
        self.elsewhere = share.elsewhere
        self.awaits_restart: list[str] = []  # settings that were changed, and are not in use
        self.lock = threading.RLock()  # for whoever starts, stops or changes cameras
        self._is_running = False
        folder, name = config.state_folder, config.instance or "service"
        self._locks = StateLocks(folder, name)
        stack.callback(self._locks.release)
        self._locks.hold(config.cameras)
        self._journal = Journal(folder / f"{safe_id(name)}.sqlite")
        stack.callback(self._journal.close)
        self.history = History(folder / f"{safe_id(name)}.history.sqlite", config.history)
        stack.callback(self.history.close)
        migrate_queue(StateStore(folder, name), self._journal)
        self.outbox = Outbox(self._journal)
        self._topics = Topics(_topic_prefix(config), config.instance)
        self.cameras = Fleet(config.cameras, folder, self._topics, self.outbox, self.history)
        for camera in self.cameras:
            if camera.fault:  # a missing file is waited for, but no waiting brings a label
                check_objects(camera.name, camera.config)
        if self.cameras and all(faults := [camera.fault for camera in self.cameras]):
            raise InputError(str(faults[0]))
        self._link = BrokerLink(config.mqtt, self._topics, self.outbox, self._journal, self.cameras)
        self._link.announce(config.cameras, share.elsewhere)

    @property
    def publisher(self) -> Publisher:
        return self._link.publisher

    def start(self) -> None:
        settle_visits(self.cameras, self._journal, self.outbox)
        for camera in self.cameras:
            camera.announce()
        self.publisher.start_and_try()
        if self.publisher.failure:
            raise InputError(self.publisher.failure)
        for camera in self.cameras:
            camera.start()
        self._began = self._prune_at = time.monotonic()
        self._dropped, self._is_running = 0, True

    def keep_house(self) -> bool:
        """Call it often. Returns whether there is still work to do."""
        now = time.monotonic()
        is_early = now - self._began < _FIRST_FRAME_SECONDS
        if not any(
            camera.reporter.visits.awaits_recheck and (is_early or camera.detected)
            for camera in self.cameras
        ):
            self.outbox.set_state(self._topics.available, ONLINE)
        if self._dropped < self.outbox.events_dropped:
            self._dropped = self.outbox.events_dropped
            logger.warning("%s: the queue is full; %d dropped", self._topics.events, self._dropped)
        if now >= self._prune_at:
            self._prune_at = now + _PRUNE_SECONDS
            self.history.prune()
        with self.lock:
            finished = self.cameras and not any(camera.is_alive() for camera in self.cameras)
            return self.publisher.is_alive() and not finished

    def stop(self) -> None:
        with self.lock:
            self._is_running = False
            self.cameras.stop()
        self.outbox.set_state(self._topics.available, OFFLINE)
        for camera in self.cameras:
            self.outbox.set_state(self._topics.camera(camera.name).available, OFFLINE)
        self.publisher.close()
        if unsent := self.outbox.waiting_events():
            logger.warning("%d unsent events are kept for the next start", len(unsent))

    @contextmanager
    def changing_to(self, share: Share, renamed: Mapping[str, str]) -> Iterator[None]:
        """A fault is an InputError before the block. The change follows if the block succeeds."""
        cameras = share.config.cameras
        with self.lock:
            if not self._is_running:
                raise InputError("the service is starting or stopping; try again")
            if share.config.mqtt:
                tls_context(share.config.mqtt)
            detectors = self.cameras.prepare(cameras)
            try:
                self._locks.hold([*self.config.cameras, *cameras])
                yield
                self.cameras.change(cameras, detectors, renamed)
                self._take_settings(share)
                self._link.switch(self.config.mqtt)
                self._link.announce(cameras, share.elsewhere)
            finally:
                self._locks.hold(self.config.cameras)

    def _take_settings(self, share: Share) -> None:
        old, (new, self.elsewhere) = self.config, share
        fixed = [k for k in ("instance", "state_folder") if getattr(new, k) != getattr(old, k)]
        if new.mqtt and new.mqtt.topic_prefix != self._topics.prefix:
            fixed.append("mqtt")
        # A login belongs to its address: one for loopback may be too weak for the open port.
        if _address(new.web) != _address(old.web):
            fixed.append("web")
        self.config = new.model_copy(update={key: getattr(old, key) for key in fixed})
        self.awaits_restart = fixed
        if fixed:
            logger.warning("%s: the change takes effect at the next start", ", ".join(fixed))
        if new.history != old.history:
            self.history.config, self._prune_at = new.history, 0.0


def _topic_prefix(config: ServiceConfig) -> str:
    return config.mqtt.topic_prefix if config.mqtt else Topics.prefix


def _address(web: WebConfig | None) -> tuple[str, int] | None:
    return (web.host, web.port) if web else None
