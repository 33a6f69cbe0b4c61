"""Pictures from Frigate's I420 frames, which do not say whether they are full-range."""

import cv2
import numpy as np

from nvr_plugin.vision.frames import Picture, full_range

# Video luma lies in 16 to 235. Compression overshoots that a little, round few pixels.
_BEYOND_VIDEO = np.array([not 9 <= level <= 243 for level in range(256)], np.uint8)
_FULL_RANGE_SHARE = 0.002
_FRAMES_TO_DECIDE = 3  # so that one broken frame decides nothing
_VIDEO_LUMA = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)


class FrameReader:
    """From FFmpeg 7.1 a full-range camera stays so in Frigate, and must not be stretched again."""

    def __init__(self) -> None:
        self._full_frames = self._frames = 0

    def grey(self, i420: Picture) -> Picture:
        """A copy, which matters: Frigate reuses the frame's memory."""
        luma = i420[: len(i420) * 2 // 3]
        if self._full_frames < _FRAMES_TO_DECIDE:
            is_beyond = _BEYOND_VIDEO[luma[::8, ::8]].mean() > _FULL_RANGE_SHARE
            self._full_frames = self._full_frames + 1 if is_beyond else 0
            self._frames += 1
        return luma.copy() if self._is_full_range else full_range(luma)

    def bgr(self, i420: Picture) -> Picture:
        if self._is_full_range:  # OpenCV takes every I420 frame for video range
            i420, rows = i420.copy(), len(i420) * 2 // 3
            i420[:rows] = cv2.LUT(i420[:rows], _VIDEO_LUMA)
        return cv2.cvtColor(i420, cv2.COLOR_YUV2BGR_I420)

    @property
    def _is_full_range(self) -> bool:
        return self._full_frames >= min(_FRAMES_TO_DECIDE, max(self._frames, 1))
