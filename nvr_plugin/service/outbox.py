"""What waits to be published. Cameras put messages here and never wait for the broker."""

import threading
from collections import OrderedDict, deque
from collections.abc import Collection
from itertools import count, islice
from typing import Any, NamedTuple

from nvr_plugin.service.journal import Event, Journal
from nvr_plugin.service.topics import ONLINE

MAX_EVENTS = 10_000
_MAX_PASSING = 5_000

Payload = str | int | bytes | dict[str, Any]


class Message(NamedTuple):
    topic: str
    payload: Payload
    retain: bool = False


class Outbox:
    """Holds the newest value of each state and picture, and a bounded queue of events.

    An event is in the journal before it can be sent, and until it is acknowledged.
    """

    def __init__(self, journal: Journal | None = None) -> None:
        self._journal = journal or Journal()
        self._adding = threading.Lock()  # keeps events in order, while states wait for no disk
        self.changed = threading.Event()
        self.events_dropped = 0
        self._lock = threading.Lock()
        self._states: dict[str, Message] = {}
        self._pictures: dict[str, Message] = {}
        self._passing: deque[Message] = deque(maxlen=_MAX_PASSING)
        self._events: OrderedDict[int, Event] = OrderedDict(self._journal.events())
        self._updates = OrderedDict.fromkeys(
            number for number, event in self._events.items() if event.get("type") == "update"
        )
        self._numbers = count(max(self._events, default=0) + 1)

    def set_state(self, topic: str, payload: Payload) -> None:
        """Publish a retained value if it has changed, and again after every reconnection."""
        message = Message(topic, payload, retain=True)
        with self._lock:
            if self._states.get(topic) == message:
                return
            self._states.pop(topic, None)  # keeps states in the order of their last change
            self._states[topic] = message
            self._passing.append(message)
        self.changed.set()

    def has_state(self, topic: str) -> bool:
        return topic in self._states

    def forget(self, topics: Collection[str]) -> None:
        """Stop publishing states whose camera, zone or line is gone."""
        with self._lock:
            self._states = {t: state for t, state in self._states.items() if t not in topics}
            kept = [message for message in self._passing if message.topic not in topics]
            self._passing = deque(kept, self._passing.maxlen)

    def contradict(self, topic: str, heard: Payload) -> None:
        """Publish a state again if someone else has given it another value."""
        with self._lock:
            if (state := self._states.get(topic)) and state.payload != heard:
                self._passing.append(state)
        self.changed.set()

    def send(self, topic: str, payload: Payload, retain: bool = False) -> None:
        """Publish once; worthless later, so not kept while the broker is away."""
        with self._lock:
            self._passing.append(Message(topic, payload, retain))
        self.changed.set()

    def set_picture(self, topic: str, jpeg: bytes) -> None:
        with self._lock:
            self._pictures[topic] = Message(topic, jpeg)
        self.changed.set()

    def add_event(self, event: Event) -> None:
        with self._adding:
            number = next(self._numbers)
            self._journal.add({number: event})
            with self._lock:
                self._events[number] = event
                if event.get("type") == "update":
                    self._updates[number] = None
                dropped = [*islice(self._updates or self._events, len(self._events) > MAX_EVENTS)]
            self.acknowledge(*dropped)
            self.events_dropped += len(dropped)
        self.changed.set()

    def start_over(self, last_topic: str) -> None:
        """Replace what has gone stale with every state: values first, then each `online`."""
        with self._lock:
            states = sorted(
                self._states.values(),
                key=lambda state: (state.payload == ONLINE, state.topic == last_topic),
            )
            self._passing = deque(states, maxlen=_MAX_PASSING + len(states))
        self.changed.set()

    def take(self, event_limit: int = MAX_EVENTS) -> tuple[list[Message], list[tuple[int, Event]]]:
        """Messages, and the oldest events to send after them. Events stay until acknowledged."""
        with self._lock:
            messages = [*self._passing, *self._pictures.values()]
            self._passing.clear()
            self._pictures.clear()
            return messages, list(islice(self._events.items(), event_limit))

    def acknowledge(self, *numbers: int) -> None:
        with self._lock:
            for number in numbers:
                self._events.pop(number, None)
                self._updates.pop(number, None)
        self._journal.remove(numbers)

    def waiting_events(self) -> list[Event]:
        with self._lock:
            return list(self._events.values())
