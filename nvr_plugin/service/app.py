"""Wires cameras, publisher and live page together, and runs them until told to stop."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial

from paho.mqtt.client import MQTTMessage

from nvr_plugin.service.camera import Camera
from nvr_plugin.service.home_assistant import Discovery
from nvr_plugin.service.outbox import Event, Outbox
from nvr_plugin.service.publishers import MqttPublisher, Printer, Publisher
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.settings import MqttConfig, ServiceConfig
from nvr_plugin.service.topics import OFF, OFFLINE, ON, ONLINE, Topics
from nvr_plugin.state import Record, StateStore

logger = logging.getLogger(__name__)

_STOP_SECONDS = 3.0


class UnsentEvents(Record):
    events: list[Event] = []  # noqa: RUF012 (pydantic copies defaults)


class Service:
    def __init__(self, config: ServiceConfig, elsewhere: Collection[str] = ()) -> None:
        """`elsewhere` names the cameras of other shards."""
        self._config = config
        self._outbox = Outbox()
        self._store = StateStore(config.state_folder, config.instance or "service")
        self._topics = Topics(instance=config.instance)
        if config.mqtt:
            self._topics = Topics(config.mqtt.topic_prefix, config.instance)
        self._cameras = [
            Camera(
                name,
                camera,
                Reporter(name, camera, self._topics.camera(name), self._outbox),
                StateStore(config.state_folder, name),
            )
            for name, camera in config.cameras.items()
        ]
        self._publisher: Publisher = (
            self._mqtt_publisher(config.mqtt, elsewhere)
            if config.mqtt
            else Printer(self._outbox, self._topics)
        )

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set, or every source is a file that has ended."""
        with ExitStack() as stack:
            if self._config.web:
                # Imported late: without the page, its libraries cost no memory.
                from nvr_plugin.service.web import LivePage

                page = LivePage(self._config.web, self._cameras, self._outbox, self._publisher)
                stack.enter_context(page.serving())
            self._start()
            stack.callback(self._stop)
            self._supervise(stop)

    def _mqtt_publisher(self, config: MqttConfig, elsewhere: Collection[str]) -> MqttPublisher:
        publisher = MqttPublisher(self._outbox, self._topics, config)
        for camera in self._cameras:
            topics = self._topics.camera(camera.name)
            publisher.subscribe(topics.detect_set, partial(_switch_detection, camera))
            publisher.defend_availability(topics.available)
        if config.home_assistant:
            discovery = Discovery(self._outbox, self._topics, config.discovery_prefix)
            discovery.announce(publisher, self._config.cameras, elsewhere)
        return publisher

    def _start(self) -> None:
        if unsent := self._store.read("events", UnsentEvents).events:
            self._store.write("events", UnsentEvents())
        for event in unsent:
            self._outbox.add_event(event)
        for camera in self._cameras:
            camera.announce()
            camera.start()
        self._publisher.start()

    def _supervise(self, stop: threading.Event) -> None:
        dropped = 0
        while self._publisher.is_alive():
            if not any(camera.reporter.visits.awaits_recheck for camera in self._cameras):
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
        if self._config.mqtt and (unsent := self._outbox.waiting_events()):
            logger.warning("%d unsent events are kept for the next start", len(unsent))
            self._store.write("events", UnsentEvents(events=unsent))


def _switch_detection(camera: Camera, message: MQTTMessage) -> None:
    command = message.payload.decode(errors="replace").strip().upper()
    if message.retain:
        logger.warning("%s: a retained detect/set command is ignored", camera.name)
    elif command in (ON, OFF):
        camera.wants_detection = command == ON
    elif command:
        logger.warning("%s: detect/set takes ON or OFF", camera.name)
