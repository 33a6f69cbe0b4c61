"""Announces each camera to Home Assistant as a device, and withdraws what is gone."""

import json
import logging
import re
from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any

from paho.mqtt.client import MQTTMessage
from pydantic import BaseModel, ValidationError

from nvr_plugin.config import safe_id
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.publishers import MqttPublisher
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.topics import ONLINE, CameraTopics, Topics
from nvr_plugin.vision.lines import DIRECTIONS
from nvr_plugin.visits import PERSON

logger = logging.getLogger(__name__)

Component = dict[str, Any]
_CLEARED_BY_OTHERS = (
    "%s was cleared, and is announced again; services that share a broker each need an `instance`"
)
_ORIGIN = "nvr-plugin"
_ICONS = {PERSON: "mdi:account-multiple", "car": "mdi:car", "dog": "mdi:dog", "cat": "mdi:cat"}
_DIAGNOSTICS = {
    "detection_fps": ("Detection rate", "fps", "measurement"),
    "detection_ms": ("Detection time", "ms", "measurement"),
    "frames_skipped": ("Frames skipped", None, "total_increasing"),
    "reconnects": ("Reconnects", None, "total_increasing"),
}


def device_id(topics: Topics, camera: str) -> str:
    """The same on every shard, so that a camera that moves keeps its history."""
    return f"{safe_id(topics.prefix)}-{safe_id(camera)}"


def describe_device(topics: Topics, name: str, camera: CameraConfig) -> dict[str, Any]:
    own = topics.camera(name)
    components = _components(own, camera)
    for key, component in components.items():
        component["unique_id"] = f"{device_id(topics, name)}-{key}"
        component["default_entity_id"] = f"{component['platform']}.{safe_id(name)}_{key}"
    return {
        "device": {"identifiers": [device_id(topics, name)], "name": name, "model": _ORIGIN},
        "origin": {"name": _ORIGIN, "sw_version": version("nvr-plugin")},
        "availability": [{"topic": topics.available}, {"topic": own.available}],
        "availability_mode": "all",
        "components": components,
    }


def _components(topics: CameraTopics, camera: CameraConfig) -> dict[str, Component]:
    components: dict[str, Component] = {}
    for label in camera.objects:
        components |= _label_components(topics, camera, label)
    components["detect"] = {
        "platform": "switch",
        "name": "Detect",
        "command_topic": topics.detect_set,
        "state_topic": topics.detect_state,
        "entity_category": "config",
    }
    for key, (name, unit, state_class) in _DIAGNOSTICS.items():
        components[key] = {
            "platform": "sensor",
            "name": name,
            "state_topic": topics.diagnostics,
            # The topic is emptied when the camera is removed.
            "value_template": f"{{{{ value_json.{key} if value else none }}}}",
            "state_class": state_class,
            "entity_category": "diagnostic",
        } | ({"unit_of_measurement": unit} if unit else {})
    return components


def _label_components(
    topics: CameraTopics, camera: CameraConfig, label: str
) -> dict[str, Component]:
    components = _presence(label, label.capitalize(), topics.count(label), _ICONS[label])
    for zone in camera.zones:
        key, topic = f"zone_{safe_id(zone)}_{label}", topics.zone_count(zone, label)
        components |= _presence(key, f"{zone} {label}", topic, _ICONS[label])
    for line in camera.lines:
        for direction in DIRECTIONS:
            components[f"line_{safe_id(line)}_{label}_{direction}"] = {
                "platform": "sensor",
                "name": f"{line} {label} {direction}",
                "state_topic": topics.line_total(line, label, direction),
                "state_class": "total_increasing",
                "icon": "mdi:counter",
            }
    if camera.snapshots:
        key = "snapshot" if label == PERSON else f"{label}_snapshot"
        components[key] = {
            "platform": "image",
            "name": key.replace("_", " ").capitalize(),
            "image_topic": topics.snapshot(label),
            "content_type": "image/jpeg",
        }
    return components


def _presence(key: str, name: str, topic: str, icon: str) -> dict[str, Component]:
    return {
        key: {
            "platform": "binary_sensor",
            "name": name,
            "device_class": "occupancy",
            "state_topic": topic,
            "value_template": "{{ 'ON' if value | int(0) > 0 else 'OFF' }}",
        },
        f"{key}_count": {
            "platform": "sensor",
            "name": f"{name} count",
            "state_topic": topic,
            "state_class": "measurement",
            "icon": icon,
        },
    }


class _EarlierComponent(BaseModel):
    platform: str
    state_topic: str = ""


class _EarlierDevice(BaseModel):
    """What we need of a retained announcement, which anyone may have written."""

    origin: dict[str, str]
    availability: list[dict[str, str]]
    components: dict[str, _EarlierComponent]


class Discovery:
    """Finds what this instance announced before in the broker's retained messages."""

    def __init__(self, outbox: Outbox, topics: Topics, prefix: str) -> None:
        self._outbox = outbox
        self._topics = topics
        self._prefix = prefix
        self._devices: dict[str, dict[str, Any]] = {}
        self._elsewhere: set[str] = set()

    def announce(self, cameras: Mapping[str, CameraConfig], others: Collection[str]) -> None:
        """`others` are cameras that other shards run: theirs to announce, not ours to clear."""
        earlier = self._devices
        self._devices = {
            self._topic(name): describe_device(self._topics, name, camera)
            for name, camera in cameras.items()
        }
        self._elsewhere = {self._topic(name) for name in others}
        self._outbox.forget(earlier.keys() - self._devices.keys())
        for topic, device in earlier.items():
            self._tidy(topic, json.dumps(device))
        for topic, device in self._devices.items():
            self._outbox.set_state(topic, device)

    def listen(self, publisher: MqttPublisher) -> None:
        def on_status(message: MQTTMessage) -> None:
            if message.payload == ONLINE.encode() and not message.retain:
                publisher.republish()

        def on_device(message: MQTTMessage) -> None:
            if message.topic in self._devices and not message.payload:
                logger.warning(_CLEARED_BY_OTHERS, message.topic)
                publisher.republish()
            elif message.retain and message.topic not in self._elsewhere:
                self._tidy(message.topic, bytes(message.payload))

        publisher.subscribe(f"{self._prefix}/status", on_status)
        publisher.subscribe(f"{self._prefix}/device/+/config", on_device)

    def _topic(self, camera: str) -> str:
        return f"{self._prefix}/device/{device_id(self._topics, camera)}/config"

    def _tidy(self, topic: str, announcement: str | bytes) -> None:
        try:
            earlier = _EarlierDevice.model_validate_json(announcement)
        except ValidationError:
            return
        if earlier.origin.get("name") != _ORIGIN:
            return
        if device := self._devices.get(topic):
            self._remove_components(topic, device, earlier)
        elif earlier.availability[:1] == [{"topic": self._topics.available}]:
            self._clear([entry.get("topic", "") for entry in earlier.availability[1:]])
            self._clear([component.state_topic for component in earlier.components.values()])
            self._outbox.send(topic, "", retain=True)

    def _remove_components(
        self, topic: str, device: dict[str, Any], earlier: _EarlierDevice
    ) -> None:
        gone = {
            key: old for key, old in earlier.components.items() if key not in device["components"]
        }
        if not gone:
            return
        # Home Assistant removes a component only when told of it with nothing but its platform.
        bare = {key: {"platform": old.platform} for key, old in gone.items()}
        self._outbox.send(topic, device | {"components": device["components"] | bare})
        self._outbox.send(topic, device)
        self._clear([old.state_topic for old in gone.values()])

    def _clear(self, topics: list[str]) -> None:
        for topic in dict.fromkeys(topics):
            is_ours = re.fullmatch(rf"{re.escape(self._topics.prefix)}/[a-z0-9_/]+", topic)
            if is_ours and not self._outbox.has_state(topic):
                self._outbox.send(topic, "", retain=True)
