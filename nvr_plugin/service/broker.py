"""What the broker is told of the cameras, and the commands that it brings them."""

import logging
from collections.abc import Collection
from functools import partial

from paho.mqtt.client import MQTTMessage

from nvr_plugin.service.fleet import Cameras, Fleet
from nvr_plugin.service.home_assistant import Discovery
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.publishers import MqttPublisher, Printer, Publisher
from nvr_plugin.service.settings import MqttConfig
from nvr_plugin.service.topics import OFF, ON, Topics

logger = logging.getLogger(__name__)


class BrokerLink:
    def __init__(
        self,
        config: MqttConfig | None,
        topics: Topics,
        outbox: Outbox,
        journal: Journal,
        fleet: Fleet,
    ) -> None:
        self._topics, self._outbox, self._journal, self._fleet = topics, outbox, journal, fleet
        self._own: set[str] = set()
        self._discovery: Discovery | None = None
        self.publisher: Publisher = self._connect(config) if config else Printer(outbox, topics)

    def announce(self, cameras: Cameras, elsewhere: Collection[str]) -> None:
        """Topics of what is gone are cleared, and remembered until the broker has done so."""
        own = {
            topic
            for name, camera in cameras.items()
            for topic in self._topics.camera(name).retained(camera.zones, camera.lines)
        }
        self._outbox.forget(self._own - own)
        self._own = own
        if isinstance(self.publisher, MqttPublisher):
            moved = tuple(self._topics.camera(name).prefix for name in elsewhere)
            stale = {t for t in self._journal.retained() - own if not t.startswith(moved)}
            self._journal.set_retained(own | stale)
            self.publisher.clear(stale, then=partial(self._note_cleared, stale))
        if self._discovery:
            self._discovery.announce(cameras, elsewhere)

    def _note_cleared(self, topics: set[str]) -> None:
        self._journal.forget_retained(topics - self._own)

    def _connect(self, config: MqttConfig) -> MqttPublisher:
        publisher = MqttPublisher(self._outbox, self._topics, config)
        publisher.subscribe(self._topics.any_camera.detect_set, self._switch_detection)
        if config.home_assistant:
            self._discovery = Discovery(self._outbox, self._topics, config.discovery_prefix)
            self._discovery.listen(publisher)
        return publisher

    def _switch_detection(self, message: MQTTMessage) -> None:
        if (camera := self._fleet.find(message.topic.split("/")[-3])) is None:
            return
        command = message.payload.decode(errors="replace").strip().upper()
        if message.retain:
            logger.warning("%s: a retained detect/set command is ignored", camera.name)
        elif command in (ON, OFF):
            camera.wants_detection = command == ON
        elif command:
            logger.warning("%s: detect/set takes ON or OFF", camera.name)
