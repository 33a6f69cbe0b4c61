"""Noticing a camera whose encoder keeps sending one picture."""

import cv2

from nvr_plugin.decoding import Decoded
from nvr_plugin.vision.frames import Picture

FROZEN_SECONDS = 120.0

_SAMPLE_SECONDS = 1.0
_REFINEMENT = 40  # grey levels by which the frames after a keyframe may sharpen one picture
_FLAT = 2.0


class Freeze:
    """A still scene has sensor noise, so its keyframes differ. A frozen picture's do not."""

    def __init__(self) -> None:
        self.seconds = 0.0  # from the first to the latest identical keyframe
        self._keyframe: Picture | None = None
        self._since = self._sampled_at = self._keyframe_at = 0.0

    @property
    def is_frozen(self) -> bool:
        return self.seconds >= FROZEN_SECONDS

    def observe(self, decoded: Decoded, now: float) -> None:
        is_key = decoded.frame.key_frame
        if now - (self._keyframe_at if is_key else self._sampled_at) < _SAMPLE_SECONDS:
            return
        if not is_key and (self._keyframe is None or not self.seconds):
            return
        grey, known = decoded.luma().plane, self._keyframe
        self._sampled_at, self._keyframe_at = now, now if is_key else self._keyframe_at
        is_same = (
            known is not None
            and known.shape == grey.shape
            and cv2.norm(grey, known, cv2.NORM_INF) <= (0 if is_key else _REFINEMENT)
            and cv2.meanStdDev(grey)[1].item() > _FLAT  # a room without light is black, not frozen
        )
        if not is_same:
            self._keyframe, self._since, self.seconds = grey.copy() if is_key else None, now, 0.0
        elif is_key:
            self.seconds = now - self._since
