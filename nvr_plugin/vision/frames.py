"""What counts as a frame, and its grey pyramid."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from nvr_plugin.errors import InputError

Picture = NDArray[np.uint8]
Floats = NDArray[np.float32]
Size = tuple[int, int]  # width, height

MAX_SIDE = 8192
_HALVED_FROM_PX = 80  # where even the smallest person is this tall, half of the rows will do
_VIDEO_BLACK, _VIDEO_GAIN = 16, 255 / 219


def full_range(luma: Picture, gain: float = 1.0) -> Picture:
    """Stretch video luma (16 to 235) to the grey that a BGR frame gives (0 to 255)."""
    gain *= _VIDEO_GAIN
    return cv2.addWeighted(luma, gain, luma, 0, -gain * _VIDEO_BLACK)


class Luma(NamedTuple):
    """A decoder's own grey plane, which may lie in its memory."""

    plane: Picture
    is_video_range: bool

    def grey(self) -> Picture:
        """A full-range copy."""
        return full_range(self.plane) if self.is_video_range else self.plane.copy()


def check_frame(frame: Any) -> None:
    """Refuse anything but a grey or BGR picture of a workable size."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise InputError(f"a frame must be uint8, not {frame.dtype}")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)) or frame.size == 0:
        raise InputError(f"a frame must be (height, width) grey or BGR, not {frame.shape}")
    if max(frame.shape) > MAX_SIDE:
        height, width = frame.shape[:2]
        raise InputError(f"the frame is {width}x{height}; the limit is {MAX_SIDE} pixels a side")


def smallest_person_px(size: Size) -> float:
    """The height from which people are looked for."""
    return max(20.0, size[1] / 24)


class Pyramid:
    """A frame in grey, halved as often as asked, so that shrinking never aliases.

    Video luma is stretched only in what is cut from it, which is far less than the frame.
    """

    def __init__(self, frame: Picture, is_video_range: bool = False) -> None:
        self._is_video_range = is_video_range
        self.size: Size = frame.shape[1], frame.shape[0]
        self._first = int(smallest_person_px(self.size) >= _HALVED_FROM_PX and frame.shape[1] > 1)
        frame = frame[:: 1 << self._first]
        if frame.shape[2:] == (3,):
            grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        else:
            grey = frame.reshape(frame.shape[:2])
        if self._first:
            grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0]))
        self._levels = [grey]

    def level_for(self, step: float) -> tuple[Picture, int]:
        """The level to sample every `step` frame pixels from, and how much it is shrunk."""
        index, levels = int(math.log2(step) + 0.25) - self._first, self._levels
        if index < 0:
            index = 0
        while len(levels) <= index:
            height, width = levels[-1].shape[0] // 2, levels[-1].shape[1] // 2
            if not height or not width:
                index = len(levels) - 1
                break
            even = levels[-1][: height * 2, : width * 2]  # an exact half takes OpenCV's fast path
            levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return levels[index], 1 << (index + self._first)

    def resized(self, size: Size) -> Picture:
        return self.shown(cv2.resize(self.level_for(self.size[0] / size[0])[0], size))

    def shown(self, part: Picture, gain: float = 1.0) -> Picture:
        """What was cut from a level, in full range and brightened."""
        if self._is_video_range:
            return full_range(part, gain)
        return part if gain == 1 else cv2.convertScaleAbs(part, alpha=gain)

    def stored(self, grey: float) -> int:
        """How the levels hold a full-range grey."""
        return round(_VIDEO_BLACK + grey / _VIDEO_GAIN if self._is_video_range else grey)
