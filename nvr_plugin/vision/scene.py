"""One frame as the detectors see it, and the patches that they cut from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nvr_plugin.vision.background import NEUTRAL, Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Pyramid, Size
from nvr_plugin.vision.lens import Lens
from nvr_plugin.vision.sampling import sample

_QUIET_SHARE = 0.001


@dataclass(slots=True)
class Scene:
    """A frame with its lens and background. A still picture has no background."""

    frame: Picture
    pyramid: Pyramid
    lens: Lens
    background: Background | None = None
    make_colour: Callable[[], Picture] | None = None  # where `frame` is only the grey of it
    known: Sequence[Box] = ()  # where people who were just seen clearly should be now
    size: Size = field(init=False)
    gain: float = field(init=False)  # how much to brighten a dark scene
    _colour: Picture | None = None
    _difference: Picture | None = None

    def __post_init__(self) -> None:
        self.size, self.gain = self.pyramid.size, self.background.dimness if self.background else 1

    @property
    def colour(self) -> Picture:
        """BGR if the camera has it, and else grey."""
        if self._colour is None:
            self._colour = self.make_colour() if self.make_colour else self.frame
        return self._colour

    def grey_patch(self, window: Box, size: Size, gain: float = 1.0) -> Picture:
        """The grey picture inside `window`, turned upright, resized and brightened."""
        pyramid = self.pyramid
        level, shrink = pyramid.level_for((window[2] * window[3] / size[0] / size[1]) ** 0.5)
        outside = pyramid.stored(NEUTRAL / gain)
        return pyramid.shown(sample(level, window, size, 1 / shrink, 1 / shrink, outside), gain)

    def difference_patch(self, window: Box, size: Size) -> Picture:
        """The same patch of the difference from the background.

        Where nothing differs it is blank, which asks the networks to go by appearance alone.
        """
        if self.background is None or self.background.foreground_share(window) < _QUIET_SHARE:
            return np.full(size[::-1], NEUTRAL, np.uint8)
        if self._difference is None:
            self._difference = self.background.difference()
        height, width = self._difference.shape
        return sample(self._difference, window, size, width / self.size[0], height / self.size[1])
