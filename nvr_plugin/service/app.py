"""Wires cameras, publisher and live page together, and runs them until told to stop."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial

from paho.mqtt.client import MQTTMessage

from nvr_plugin.config import safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.home_assistant import Discovery
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.logins import Account
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.publishers import MqttPublisher, Printer, Publisher
from nvr_plugin.service.recovery import migrate_queue, settle_visits
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.settings import MqttConfig, ServiceConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.service.topics import OFF, OFFLINE, ON, ONLINE, Topics
from nvr_plugin.service.twins import sole_use_of
from nvr_plugin.state import StateStore

logger = logging.getLogger(__name__)

_STOP_SECONDS = 3.0
_FIRST_FRAME_SECONDS = 2.0  # a camera that is slower does not hold up the service's `online`


def run_service(
    config: ServiceConfig, stop: threading.Event, elsewhere: Collection[str] = ()
) -> None:
    """Until `stop` is set, or every source is a file that has ended. A failure is an InputError.

    `elsewhere` names the cameras of other shards.
    """
    folder, name = config.state_folder, config.instance or "service"
    with ExitStack() as stack:
        stack.enter_context(sole_use_of(folder, name, config.cameras))
        journal = Journal(folder / f"{safe_id(name)}.sqlite")
        stack.callback(journal.close)
        migrate_queue(StateStore(folder, name), journal)
        _Service(config, journal, elsewhere).run(stop)


class _Service:
    def __init__(self, config: ServiceConfig, journal: Journal, elsewhere: Collection[str]) -> None:
        self._config, self._journal, self._elsewhere = config, journal, elsewhere
        self._outbox = Outbox(journal)
        self._topics = Topics(instance=config.instance)
        if config.mqtt:
            self._topics = Topics(config.mqtt.topic_prefix, config.instance)
        accounts: dict[tuple[str, str], Account] = defaultdict(Account)
        self._cameras = [
            Camera(
                name,
                camera,
                Source(name, camera, accounts[camera.account]),
                Reporter(name, camera, self._topics.camera(name), self._outbox),
                StateStore(config.state_folder, name),
            )
            for name, camera in config.cameras.items()
        ]
        if self._cameras and all(camera.fault for camera in self._cameras):
            raise InputError(str(self._cameras[0].fault))
        self._publisher: Publisher = (
            self._mqtt_publisher(config.mqtt)
            if config.mqtt
            else Printer(self._outbox, self._topics)
        )

    def run(self, stop: threading.Event) -> None:
        with ExitStack() as stack:
            if self._config.web:
                # Imported late: without the page, its libraries cost no memory.
                from nvr_plugin.service.web import LivePage

                page = LivePage(self._config.web, self._cameras, self._outbox, self._publisher)
                stack.enter_context(page.serving())
            self._start()
            stack.callback(self._stop)
            self._supervise(stop)
        if self._publisher.failure:
            raise InputError(self._publisher.failure)
        if failed := [camera.name for camera in self._cameras if camera.has_failed]:
            raise InputError(f"an error stopped the work on {', '.join(failed)}; the log has it")

    def _mqtt_publisher(self, config: MqttConfig) -> MqttPublisher:
        publisher = MqttPublisher(self._outbox, self._topics, config)
        for camera in self._cameras:
            topics = self._topics.camera(camera.name)
            publisher.subscribe(topics.detect_set, partial(_switch_detection, camera))
            publisher.defend_availability(topics.available)
        if config.home_assistant:
            discovery = Discovery(self._outbox, self._topics, config.discovery_prefix)
            discovery.announce(publisher, self._config.cameras, self._elsewhere)
        self._clear_stale_topics(publisher)
        return publisher

    def _clear_stale_topics(self, publisher: MqttPublisher) -> None:
        """Those of cameras and zones that are gone. They are remembered until the broker has it."""
        own = {
            topic
            for name, camera in self._config.cameras.items()
            for topic in self._topics.camera(name).retained(camera.zones)
        }
        moved = tuple(self._topics.camera(name).prefix for name in self._elsewhere)
        stale = {topic for topic in self._journal.retained() - own if not topic.startswith(moved)}
        self._journal.set_retained(own | stale)
        publisher.clear(stale, then=partial(self._journal.set_retained, own))

    def _start(self) -> None:
        settle_visits(self._cameras, self._journal, self._outbox)
        for camera in self._cameras:
            camera.announce()
        self._publisher.start_and_try()
        if self._publisher.failure:
            raise InputError(self._publisher.failure)
        for camera in self._cameras:
            camera.start()

    def _supervise(self, stop: threading.Event) -> None:
        dropped, began = 0, time.monotonic()
        while self._publisher.is_alive():
            is_early = time.monotonic() - began < _FIRST_FRAME_SECONDS
            if not any(
                camera.reporter.visits.awaits_recheck and (is_early or camera.detected)
                for camera in self._cameras
            ):
                self._outbox.set_state(self._topics.available, ONLINE)
            if dropped < (dropped := self._outbox.events_dropped):
                logger.warning("%s: the queue is full; %d dropped", self._topics.events, dropped)
            finished = self._cameras and not any(camera.is_alive() for camera in self._cameras)
            if finished or stop.wait(0.5):
                return

    def _stop(self) -> None:
        for camera in self._cameras:
            camera.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for camera in self._cameras:
            camera.join(max(0.0, deadline - time.monotonic()))
        self._outbox.set_state(self._topics.available, OFFLINE)
        for camera in self._cameras:
            self._outbox.set_state(self._topics.camera(camera.name).available, OFFLINE)
        self._publisher.close()
        if unsent := self._outbox.waiting_events():
            logger.warning("%d unsent events are kept for the next start", len(unsent))


def _switch_detection(camera: Camera, message: MQTTMessage) -> None:
    command = message.payload.decode(errors="replace").strip().upper()
    if message.retain:
        logger.warning("%s: a retained detect/set command is ignored", camera.name)
    elif command in (ON, OFF):
        camera.wants_detection = command == ON
    elif command:
        logger.warning("%s: detect/set takes ON or OFF", camera.name)
