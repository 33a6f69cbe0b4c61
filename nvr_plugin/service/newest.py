"""Hands frames from the thread that decodes to the thread that detects."""

import threading
import time
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Newest(Generic[Item]):
    """Holds one frame, so delay cannot build up, and gives it out at a set rate."""

    def __init__(self, fps: float) -> None:
        self.skipped = 0  # detections that were due, and had a frame, but found the taker busy
        self.closed = False
        self._period = 1 / fps
        self._changed = threading.Condition()
        self._frame: tuple[Item, float] | None = None
        self._replaced = 0
        self._waiting_since = 0.0
        self._due = 0.0

    def put(self, frame: Item) -> None:
        now = time.monotonic()
        with self._changed:
            if self._frame is None:
                self._waiting_since = now
            else:
                self._replaced += 1
            self._frame = (frame, now)
            if now >= self._due:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify()

    def take(self, timeout: float) -> tuple[Item, float] | None:
        """The newest frame and when it arrived, once one is due; None after the timeout."""
        deadline = time.monotonic() + timeout
        with self._changed:
            while True:
                now = time.monotonic()
                if self._frame is not None and (now >= self._due or self.closed):
                    return self._hand_over(self._frame, now)
                if self.closed or now >= deadline:
                    return None
                self._changed.wait(min(deadline, self._due if now < self._due else deadline) - now)

    def _hand_over(self, frame: tuple[Item, float], now: float) -> tuple[Item, float]:
        late = now - max(self._due, self._waiting_since)
        self.skipped += min(self._replaced, max(0, int(late / self._period)))
        # One period of credit lets a stream at just the set rate through whole, jitter and all.
        self._due = max(self._due, now - self._period) + self._period
        self._frame, self._replaced = None, 0
        return frame
