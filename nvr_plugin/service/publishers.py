"""Empties the outbox, into an MQTT broker or onto standard output."""

import base64
import json
import logging
import secrets
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from nvr_plugin.errors import InputError
from nvr_plugin.service.outbox import Message, Outbox, Payload
from nvr_plugin.service.retry import LONGEST_SECONDS, Backoff
from nvr_plugin.service.settings import MqttConfig, reveal
from nvr_plugin.service.topics import OFFLINE, Topics, is_count
from nvr_plugin.service.twins import answer_to, refuse_twin

logger = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 10
_EVENTS_IN_FLIGHT = 20
_FLUSH_SECONDS = _FIRST_TRY_SECONDS = 3.0

Handler = Callable[[MQTTMessage], None]


class Publisher(threading.Thread):
    def __init__(self, outbox: Outbox, topics: Topics) -> None:
        super().__init__(name="publisher", daemon=True)
        self.connected = False
        self.failure: str | None = None  # why it ended before it was closed
        self.problem: str | None = None  # why the last try to connect failed
        self._outbox = outbox
        self._topics = topics
        self._closing, self._says_offline = threading.Event(), False
        self._has_tried = threading.Event()

    def start_and_try(self) -> None:
        """Waits a moment for the first attempt, so that a refused twin has opened no camera."""
        self.start()
        self._has_tried.wait(_FIRST_TRY_SECONDS)

    def close(self) -> None:
        """Send what is left, for a few seconds at most."""
        self._closing.set()
        self._outbox.changed.set()
        self.join(_FLUSH_SECONDS)

    def make_way(self, says_offline: bool) -> None:
        """End for good, since two publishers would share the outbox's messages between them."""
        self._says_offline = says_offline
        self.close()
        self.join()

    def _wait_for_work(self) -> bool:
        """Whether `close` was called. Asked before the outbox is read, so nothing is left in it."""
        self._outbox.changed.wait()
        self._outbox.changed.clear()
        return self._closing.is_set()


class Printer(Publisher):
    """One JSON line a message."""

    def run(self) -> None:
        self.connected, closing = True, False
        self._has_tried.set()
        try:
            while not closing:
                closing = self._wait_for_work()
                messages, events = self._outbox.take()
                for message in messages:
                    _print(message.topic, message.payload)
                for number, event in events:
                    _print(self._topics.of_event(event), event)
                    self._outbox.acknowledge(number)
        except BrokenPipeError:
            logger.info("standard output was closed")
        except Exception as error:
            self.failure = f"cannot write to standard output: {error}"
        self.connected = False


def _print(topic: str, payload: Payload) -> None:
    shown = base64.b64encode(payload).decode() if isinstance(payload, bytes) else payload
    try:
        print(json.dumps({"topic": topic, "payload": shown}), flush=True)
    except OSError:
        # Or Python would write what is left again as it exits, and end with status 120.
        with suppress(OSError):
            sys.stdout.close()
        raise


def tls_context(config: MqttConfig) -> ssl.SSLContext | None:
    if not config.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        if config.ca_file:
            # From Python 3.13 the default refuses an authority made as Mosquitto's manual says.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if config.cert_file:
            context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        files = ", ".join(str(f) for f in (config.ca_file, config.cert_file, config.key_file) if f)
        raise InputError(f"mqtt: cannot load {files}: {error.strerror}") from None
    return context


class _Stale(NamedTuple):
    topics: Collection[str]
    then: Callable[[], None]


class MqttPublisher(Publisher):
    """Each connection gets a new client, so that only the outbox decides what is sent again."""

    def __init__(self, outbox: Outbox, topics: Topics, config: MqttConfig) -> None:
        super().__init__(outbox, topics)
        self._config = config
        self._address = (config.host, config.effective_port)
        self._tls = tls_context(config)
        self._client_id = config.client_id or f"nvr-plugin-{secrets.token_hex(6)}"
        self._handlers: dict[str, Handler] = {}
        self._backoff = Backoff()
        self._has_asked_for_twins = False
        self._stale = self._cleared = _Stale((), lambda: None)
        # A predecessor's will or farewell can arrive long after we have said `online`.
        for topic in (topics.available, topics.any_camera.available):
            self.subscribe(topic, self._correct_availability)
        self.subscribe(topics.alive, self._answer_twin)

    def subscribe(self, topic_filter: str, handler: Handler) -> None:
        """Call before `start`. Handlers run on the network thread, and must not block."""
        self._handlers[topic_filter] = handler

    def clear(self, topics: Collection[str], then: Callable[[], None]) -> None:
        """Replaces an earlier request. `then` is called once the broker has emptied the topics."""
        self._stale = _Stale(sorted(topics), then)
        self._outbox.changed.set()

    def republish(self) -> None:
        self._outbox.start_over(last_topic=self._topics.available)

    def run(self) -> None:
        while True:
            try:
                self._ask_for_twins()
                self._serve_connection()
                return
            except InputError as error:
                self.failure = str(error)
                return
            except OSError as error:
                self.problem = error.strerror or str(error)
                logger.warning("MQTT broker %s:%d: %s; trying again", *self._address, error)
            except Exception:
                logger.exception("%s: publishing failed; trying again", "MQTT")
            finally:
                self._has_tried.set()
            if self._closing.wait(self._backoff.next_seconds()):
                return

    def _correct_availability(self, message: MQTTMessage) -> None:
        if not self._outbox.has_state(message.topic):
            return
        if message.payload == OFFLINE.encode() and not message.retain:
            self._outbox.contradict(message.topic, OFFLINE)
        elif not message.payload:  # cleared by a service that had this camera before us
            self.republish()

    def _answer_twin(self, message: MQTTMessage) -> None:
        if answer := answer_to(message):
            self._outbox.send(message.topic, answer)

    def _ask_for_twins(self) -> None:
        """Without a will and under another id, so that a twin notices nothing but the question."""
        if self._has_asked_for_twins:
            return
        connection = self._new_connection(f"nvr-plugin-{secrets.token_hex(6)}")
        try:
            connection.open(*self._address)
            refuse_twin(connection.client, self._topics)
        except _RefusedError:
            if not self._config.client_id:  # with one, the broker may take no other
                raise
        finally:
            connection.close()
        self._has_asked_for_twins = True

    def _new_connection(self, client_id: str) -> "_Connection":
        connection = _Connection(client_id, self._outbox.changed)
        if self._config.username is not None:
            password = reveal(self._config.password) or None
            connection.client.username_pw_set(self._config.username, password)
        if self._tls:
            connection.client.tls_set_context(self._tls)
        return connection

    def _serve_connection(self) -> None:
        connection = self._new_connection(self._client_id)
        client = connection.client
        client.will_set(self._topics.available, OFFLINE, qos=1, retain=True)
        for topic_filter, handler in self._handlers.items():
            client.message_callback_add(topic_filter, _as_callback(handler))
        began = time.monotonic()
        try:
            connection.open(*self._address)
            self.connected, self.problem = True, None
            logger.info("connected to the MQTT broker %s:%d", *self._address)
            self.republish()
            client.subscribe([(topic_filter, 0) for topic_filter in self._handlers])
            self._has_tried.set()
            self._pump(connection)
        finally:
            # A broker that accepts us and then hangs up at once gets the long pauses too.
            if self.connected and time.monotonic() - began > LONGEST_SECONDS:
                self._backoff.reset()
            self.connected = False
            connection.close()

    def _pump(self, connection: "_Connection") -> None:
        in_flight: dict[int, int] = {}
        stale, clearing = self._cleared, set[int]()
        while True:
            closing = self._wait_for_work()
            sent = {connection.sent.get() for _ in range(connection.sent.qsize())}
            self._outbox.acknowledge(*(in_flight.pop(each) for each in sent & in_flight.keys()))
            clearing -= sent
            if stale is not self._stale:
                stale = self._stale
                unused = [topic for topic in stale.topics if not self._outbox.has_state(topic)]
                clearing = {connection.clear(topic) for topic in unused}
            if stale is not self._cleared and not clearing:
                self._cleared = stale
                stale.then()
            connection.check()
            messages, events = self._outbox.take(0 if in_flight else _EVENTS_IN_FLIGHT)
            for message in messages:
                connection.publish(message, qos=0)
            for number, event in events:
                message = Message(self._topics.of_event(event), event)
                in_flight[connection.publish(message, qos=1)] = number
            if closing and not in_flight:
                if self._says_offline:
                    connection.publish(Message(self._topics.available, OFFLINE, True), qos=0)
                return


def _as_callback(handler: Handler) -> Callable[[Client, Any, MQTTMessage], None]:
    return lambda _client, _userdata, message: handler(message)


class _RefusedError(ConnectionError):
    """The broker has turned our login away."""


class _Connection:
    """A paho client whose callbacks only take notes, and wake the thread that publishes."""

    def __init__(self, client_id: str, wake: threading.Event) -> None:
        self.sent: SimpleQueue[int] = SimpleQueue()
        self._wake = wake
        self._answered = threading.Event()
        self._failure: ConnectionError | None = None
        self.client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self.client.on_connect = self._on_connect
        self.client.on_disconnect = self._on_disconnect
        self.client.on_publish = self._on_publish

    def open(self, host: str, port: int) -> None:
        self.client.connect(host, port, KEEPALIVE_SECONDS)
        if isinstance(link := self.client.socket(), socket.socket):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.loop_start()
        if not self._answered.wait(KEEPALIVE_SECONDS):
            raise TimeoutError("no answer")
        self.check()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def publish(self, message: Message, qos: int) -> int:
        topic, payload, retain = message
        encoded = json.dumps(payload) if isinstance(payload, dict) else payload
        return self.client.publish(topic, encoded, qos, retain).mid

    def clear(self, topic: str) -> int:
        if is_count(topic):  # many subscribers ignore an empty message, and would keep 1
            self.publish(Message(topic, 0), qos=0)
        return self.publish(Message(topic, "", retain=True), qos=1)

    def close(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def _on_connect(self, _c: Client, _u: Any, _flags: Any, reason: ReasonCode, _p: Any) -> None:
        if reason.is_failure:
            self._failure = _RefusedError(f"refused ({reason})")
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        self._failure = self._failure or ConnectionError("the connection was closed")
        self._answered.set()
        self._wake.set()

    def _on_publish(self, _c: Client, _u: Any, mid: int, _reason: ReasonCode, _p: Any) -> None:
        self.sent.put(mid)
        self._wake.set()
