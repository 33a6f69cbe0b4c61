"""A Kalman filter for one box: a steady pace for its centre, and a steady size."""

import math
from dataclasses import dataclass, field

from nvr_plugin.vision.boxes import Box

# In the person's own size. Raising an error trades a quick response for a steady box.
_PLACE_ERROR, _SIZE_ERROR = 0.03, 0.06  # of a clear detection
_MISFIT_ERROR = 0.5  # added for each unit by which the logarithm of its height is unexpected
_FIRST_SPEED, _ACCELERATION, _GROWTH = 0.57, 0.2, 0.18  # a second, as shares of the pace
_SURPRISE_WEIGHT, _LEAST_TRUST = 0.5, 0.3
_SHRINKING = 1.3  # the fastest, as a logarithm and in the same units
_COAST_SECONDS = 1.2


@dataclass(slots=True)
class Motion:
    """Both axes share one covariance."""

    box: Box
    pace: float
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second
    _place: float = _PLACE_ERROR**2
    _cross: float = 0.0
    _speed: float = field(init=False)
    _size: float = _SIZE_ERROR**2

    def __post_init__(self) -> None:
        self._speed = (_FIRST_SPEED * self.pace) ** 2

    def after(self, seconds: float) -> Box:
        x, y, width, height, angle = self.box
        seconds, (right, down) = min(seconds, _COAST_SECONDS), self.velocity
        return Box(x + right * seconds, y + down * seconds, width, height, angle)

    def correct(self, seen: Box, score: float, seconds: float) -> None:
        """Take a detection, `seconds` after the last. Half of someone says little of pace."""
        x, y, width, height, _ = expected = self.after(seconds)
        seen = _made_whole(seen, expected, math.exp(-_SHRINKING * self.pace * seconds))
        push = (_ACCELERATION * self.pace) ** 2 * seconds
        place = self._place + seconds * (2 * self._cross + seconds * (self._speed + push / 3))
        cross, speed = self._cross + seconds * (self._speed + push / 2), self._speed + push
        right, down = seen.x - x, seen.y - y
        surprise = _SURPRISE_WEIGHT * (right**2 + down**2) / max(width, height) ** 2
        place += surprise  # someone who falls or turns is not where a steady pace would put them
        doubt = 1 / max(score, _LEAST_TRUST)
        misfit = _MISFIT_ERROR * abs(math.log(seen.height / height))
        variance = place + (_PLACE_ERROR * doubt) ** 2
        gain, speed_gain = place / variance, cross / (variance + misfit**2)
        self.velocity = self.velocity[0] + speed_gain * right, self.velocity[1] + speed_gain * down
        self._place, self._cross = (1 - gain) * place, (1 - gain) * cross
        self._speed = speed - speed_gain * cross
        size = self._size + (_GROWTH * self.pace) ** 2 * seconds + surprise
        size_gain = size / (size + (_SIZE_ERROR * doubt) ** 2)
        self._size = (1 - size_gain) * size
        self.box = Box(
            x + gain * right,
            y + gain * down,
            width + size_gain * (seen.width - width),
            height + size_gain * (seen.height - height),
            seen.angle,
        )

    def stop(self) -> None:
        self.velocity = 0.0, 0.0


def _made_whole(seen: Box, expected: Box, least: float) -> Box:
    """Nobody shrinks at once. Such a box is the part that shows above a fence, or under a sign."""
    width, height = least * expected.width, least * expected.height
    if seen.size >= height or seen.width > expected.width or seen.angle:
        return seen
    slack = (height - seen.height) / 2
    y = min(max(expected.y, seen.y - slack), seen.y + slack)
    return Box(seen.x, y, max(width, seen.width), height)
