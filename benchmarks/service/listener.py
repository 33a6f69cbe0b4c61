"""An MQTT client that notes everything it hears, and when."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.service.programs import LOOPBACK, wait_until


class Heard(NamedTuple):
    topic: str  # without `nvr_plugin/`
    payload: bytes
    retained: bool
    at: float  # on the monotonic clock


class Listener:
    """Its session is persistent, so a broker that restarts can keep events for it."""

    def __init__(self, port: int, prepare: Callable[[Client], object] | None = None) -> None:
        self.heard: list[Heard] = []
        self._port = port
        self._subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, secrets.token_hex(6), clean_session=False)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self.client.on_subscribe = lambda *_: self._subscribed.set()
        self.client.on_message = self._note
        if prepare:
            prepare(self.client)

    def __enter__(self) -> Self:
        self.client.connect(LOOPBACK, self._port)
        self.client.loop_start()
        wait_until(self._subscribed.is_set, "the subscription")
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, topic: str) -> list[Heard]:
        return [message for message in self.heard if message.topic == topic]

    def texts(self, topic: str) -> list[str]:
        return [message.payload.decode() for message in self.on(topic)]

    def last(self, topic: str) -> str | None:
        return next(reversed(self.texts(topic)), None)

    def events(self, kind: str | None = None) -> list[dict[str, Any]]:
        return [e for e in map(json.loads, self.texts("events")) if kind in (None, e["type"])]

    def wait_for(self, topic: str, text: str) -> None:
        wait_until(lambda: self.last(topic) == text, f"{text!r} on {topic}")

    def publish(self, topic: str, text: str, retain: bool = False) -> None:
        self.client.publish(topic, text, qos=1, retain=retain).wait_for_publish(10)

    def _note(self, _client: Client, _userdata: Any, message: MQTTMessage) -> None:
        topic = message.topic.removeprefix("nvr_plugin/")
        self.heard.append(Heard(topic, bytes(message.payload), message.retain, time.monotonic()))
