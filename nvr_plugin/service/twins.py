"""Refusing to start beside a live service that would share our state or our topics."""

import json
import logging
import secrets
import threading
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from paho.mqtt.client import Client, MQTTMessage

from nvr_plugin.config import safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.topics import ONLINE, Topics

logger = logging.getLogger(__name__)

_QUICK_SECONDS, _PATIENT_SECONDS = 0.3, 2.0


class StateLocks:
    """The system frees a dead process's locks, so one that is held proves a live twin."""

    def __init__(self, folder: Path, instance: str) -> None:
        self._folder, self._instance = folder, instance
        self._held: dict[str, BaseFileLock] = {}

    def hold(self, cameras: Iterable[str]) -> None:
        """The instance's lock and those of these cameras, and no others."""
        names = [f"{safe_id(self._instance)}.lock"]
        names += [f"{safe_id(name)}.camera.lock" for name in cameras]
        for name in self._held.keys() - names:
            self._held.pop(name).release()
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in names:
                if name not in self._held:
                    lock = FileLock(self._folder / name, timeout=0, thread_local=False)
                    lock.acquire()
                    self._held[name] = lock
        except Timeout:
            raise InputError(
                f"another service is running with the state folder {self._folder}; stop it, or "
                "give this one an `instance` and a `state_folder` of its own"
            ) from None
        except OSError as error:
            logger.warning("%s: state cannot be saved: %s", self._folder, error.strerror)

    def release(self) -> None:
        while self._held:
            self._held.popitem()[1].release()


def answer_to(message: MQTTMessage) -> str | None:
    """What a running service replies on the `alive` topic, if anything."""
    question = message.payload.decode(errors="replace")
    is_question = not message.retain and question.startswith('{"asks"')
    return question.replace("asks", "answers", 1) if is_question else None


def refuse_twin(client: Client, topics: Topics) -> None:
    """A retained `online` may be left from a crash. Only an answer proves that a twin lives."""
    question = json.dumps({"asks": secrets.token_hex(8)})
    answered, said_online = threading.Event(), threading.Event()

    def on_message(_client: Client, _userdata: object, message: MQTTMessage) -> None:
        if message.payload == question.replace("asks", "answers", 1).encode():
            answered.set()
        elif message.payload == ONLINE.encode():
            said_online.set()

    client.on_message = on_message
    client.subscribe([(topics.available, 0), (topics.alive, 0)])
    client.publish(topics.alive, question)
    if answered.wait(_QUICK_SECONDS) or (said_online.is_set() and answered.wait(_PATIENT_SECONDS)):
        raise InputError(
            f"another service is running on this broker as {topics.available}; "
            "stop it, or give each an `instance` of its own"
        )
