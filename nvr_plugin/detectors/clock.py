"""A detector's own time, which only runs forwards whatever the timestamps do."""

import math
from numbers import Real

from nvr_plugin.errors import InputError

_USUAL_STEP_SECONDS = 0.2
_LONGEST_STEP_SECONDS = 30.0  # a jump in the timestamps counts for no more than this


class Clock:
    def __init__(self) -> None:
        self.now, self.step, self._timestamp = 0.0, _USUAL_STEP_SECONDS, math.nan

    def tick(self, timestamp: float) -> None:
        """A repeated or earlier time is one more step."""
        if not isinstance(timestamp, (float, Real)) or not math.isfinite(timestamp):
            raise InputError(f"a timestamp must be a number of seconds, not {timestamp!r}")
        elapsed, self._timestamp = float(timestamp) - self._timestamp, float(timestamp)
        if elapsed > 0:
            self.step = min(elapsed, _LONGEST_STEP_SECONDS)
        else:
            self.step = min(self.step, _USUAL_STEP_SECONDS)
        self.now += self.step
