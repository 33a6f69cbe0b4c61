"""Keeps the log of a long-running process short and free of passwords."""

import logging
import re
import time
from collections.abc import Iterable


class RateLimit(logging.Filter):
    """Lets a warning through once in a while, then says how often it was held back.

    Messages count as the same if their template and first argument, usually a camera, are.
    """

    def __init__(self, seconds: float = 60.0) -> None:
        super().__init__()
        self._seconds = seconds
        self._history: dict[tuple[str, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True  # or the log could end on a fault that is over
        subject = record.args[0] if isinstance(record.args, tuple) and record.args else ""
        key, now = (str(record.msg), str(subject)), time.monotonic()
        quiet_until, held_back = self._history.get(key, (now, 0))
        if now < quiet_until:
            self._history[key] = (quiet_until, held_back + 1)
            return False
        if len(self._history) > 10_000:
            self._history.clear()
        self._history[key] = (now + self._seconds, 0)
        if held_back:
            record.msg = f"{record.msg} (and {held_back} more like it)"
        return True


class Redacting(logging.Formatter):
    """Blanks URLs and known secrets in tracebacks, the only log text that we do not write."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        longest_first = sorted(filter(None, secrets), key=len, reverse=True)
        self._secret = re.compile("|".join([*map(re.escape, longest_first), r"\w+://\S+"]))

    def formatException(self, ei: "logging._SysExcInfoType") -> str:
        return self._secret.sub("***", super().formatException(ei))
