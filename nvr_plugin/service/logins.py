"""Keeps a wrong password from locking a camera's account, and the user's recorder out with it."""

import math
import threading
import time
from collections import Counter

FREE_TRIES = 3
PAUSE_SECONDS = 900.0
PROVEN_SECONDS = 5.0


class Account:
    """One user on one host, which several cameras may share, as a recorder's channels do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._refusals: Counter[str] = Counter()  # by camera
        self._accepted: dict[str, str] = {}  # the password with which each camera last got in
        self._renewed: dict[str, str] = {}  # the new password that each camera has yet to try
        self._proven = "", -math.inf  # the password that last got in, and when
        self._trying = 0
        self._refused_at = -math.inf

    @property
    def is_paused(self) -> bool:
        return self._refusals.total() >= FREE_TRIES

    def renew(self, camera: str, password: str) -> None:
        """A new password gets one try even during a pause, however many cameras have it."""
        with self._lock:
            self._accepted.pop(camera, None)
            self._renewed[camera] = password

    def begin(self, camera: str, password: str | None = None) -> bool:
        """Whether the camera may try now. If so, call `end`: tries under way may all be refused.

        With a `password` that has just got in, it need not queue.
        """
        with self._lock:
            proven, proven_at = self._proven
            is_proven = password == proven and time.monotonic() - proven_at < PROVEN_SECONDS
            if (is_proven and not self._refusals[camera]) or (
                camera in self._renewed and not self._trying
            ):
                allowed = True
            elif camera in self._accepted:
                allowed = self._trying < FREE_TRIES
            elif self.is_paused:
                waited = time.monotonic() - self._refused_at
                allowed = waited >= PAUSE_SECONDS and not self._trying
            else:
                allowed = self._refusals.total() + self._trying < FREE_TRIES
            self._trying += allowed
            return allowed

    def end(self, camera: str, password: str, accepted: bool | None) -> None:
        """`accepted` is None if the try failed for another reason."""
        with self._lock:
            self._trying -= 1
            if accepted:
                self._accepted[camera], self._proven = password, (password, time.monotonic())
                self._renewed.pop(camera, None)
                del self._refusals[camera]
            elif accepted is not None:
                self._refusals[camera] += 1
                self._refused_at, self._proven = time.monotonic(), ("", -math.inf)
                self._renewed = {c: p for c, p in self._renewed.items() if p != password}
                if camera in self._accepted:  # it was changed, for every camera that has it
                    self._accepted = {c: p for c, p in self._accepted.items() if p != password}
