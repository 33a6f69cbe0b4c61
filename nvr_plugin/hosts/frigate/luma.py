"""Pictures from Frigate's I420 frames, which do not say whether they are full-range."""

from typing import NamedTuple

import cv2
import numpy as np

from nvr_plugin.vision.frames import Luma, Picture

# Video luma lies in 16 to 235. Compression overshoots that a little, round few pixels.
_WITH_OVERSHOOT = 9, 243
_FULL_RANGE_SHARE = 0.002
_FRAMES_TO_DECIDE = 3  # so that one broken frame decides nothing
_VIDEO_LUMA = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)


class I420Frame(NamedTuple):
    """Good until the call that was given it returns: Frigate reuses the frame's memory."""

    planes: Picture
    is_full_range: bool
    pixel_aspect: float = 1.0

    def luma(self) -> Luma:
        return Luma(_luma_of(self.planes), not self.is_full_range)

    def bgr(self) -> Picture:
        planes = self.planes
        if self.is_full_range:  # OpenCV takes every I420 frame for video range
            planes = planes.copy()
            _luma_of(planes)[:] = cv2.LUT(_luma_of(planes), _VIDEO_LUMA)
        return cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_I420)


class FrameReader:
    """From FFmpeg 7.1 a full-range camera stays so in Frigate, and must not be stretched again."""

    def __init__(self) -> None:
        self._full_frames = self._frames = 0

    def read(self, i420: Picture) -> I420Frame:
        if self._full_frames < _FRAMES_TO_DECIDE:
            sampled = _luma_of(i420)[::8]
            inside = cv2.countNonZero(cv2.inRange(sampled, *_WITH_OVERSHOOT)) / sampled.size
            self._full_frames = self._full_frames + 1 if 1 - inside > _FULL_RANGE_SHARE else 0
            self._frames += 1
        return I420Frame(i420, self._full_frames >= min(_FRAMES_TO_DECIDE, self._frames))


def _luma_of(i420: Picture) -> Picture:
    return i420[: len(i420) * 2 // 3]
