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
        self._config = config
        self.publisher = self._new_publisher()

    def switch(self, config: MqttConfig | None) -> None:
        """To other settings under the same topics. Events wait in the outbox meanwhile."""
        if config == self._config:
            return
        if self._discovery and _discovery_prefix(config) != _discovery_prefix(self._config):
            self._discovery.announce({}, ())
            self._discovery = None
        self.publisher.make_way(says_offline=_address(config) != _address(self._config))
        self._config = config
        self.publisher = self._new_publisher()
        self.publisher.start()

    def announce(self, cameras: Cameras, elsewhere: Collection[str]) -> None:
        """Topics of what is gone are cleared, and remembered until the broker has done so."""
        own = {
            topic
            for name, camera in cameras.items()
            for topic in self._topics.camera(name).retained(
                camera.objects, camera.zones, camera.lines
            )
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

    def _new_publisher(self) -> Publisher:
        if not self._config:
            return Printer(self._outbox, self._topics)
        publisher = MqttPublisher(self._outbox, self._topics, self._config)
        publisher.subscribe(self._topics.any_camera.detect_set, self._switch_detection)
        if prefix := _discovery_prefix(self._config):
            self._discovery = self._discovery or Discovery(self._outbox, self._topics, prefix)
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


def _address(config: MqttConfig | None) -> tuple[str, int] | None:
    return (config.host, config.effective_port) if config else None


def _discovery_prefix(config: MqttConfig | None) -> str | None:
    return config.discovery_prefix if config and config.home_assistant else None
