"""Telling a camera that travels from one that is fixed, however much that one shakes."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, product, takewhile

import cv2
import numpy as np

from model_export.adapt.recordings import Recording
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import small_size
from nvr_plugin.vision.frames import Picture, Pyramid

_SPELL_SECONDS = 4.0
_MOVED_SHARE = 0.04  # of the frame's width, within a spell
_MOVING_SPELLS = 2  # in a row: one knock, or one turn to a new view, does no harm
_STILL_PX = 0.1
_STILL_SHARE = 0.25  # so many corners at rest show that the others are on things that move
_LEAST_CORNERS = 12
_LEAST_MATCH = 0.25


class Steadiness:
    """Follows one recording's small grey frames, and refuses it if the view keeps moving."""

    def __init__(self, recording: Recording) -> None:
        self._path = recording.path
        self._spell: list[Picture] = []
        self._spell_start, self._moving_spells = 0.0, 0

    def observe(self, small: Picture, seconds: float) -> None:
        self._spell.append(small)
        if abs(seconds - self._spell_start) < _SPELL_SECONDS:
            return
        self._moving_spells = self._moving_spells + 1 if _travels(self._spell) else 0
        self._spell, self._spell_start = [small], seconds
        if self._moving_spells >= _MOVING_SPELLS:
            raise InputError(
                f"{self._path} comes from a moving camera: the view still moves at "
                f"{seconds:.0f} s, and only a fixed view can be learned"
            )


def check_start(recording: Recording) -> None:
    steadiness, seconds = Steadiness(recording), _SPELL_SECONDS * _MOVING_SPELLS + 1
    for frame in takewhile(lambda frame: frame.seconds < seconds, recording.frames()):
        steadiness.observe(small_of(frame.picture), frame.seconds)


def small_of(picture: Picture) -> Picture:
    pyramid = Pyramid(picture)
    return pyramid.resized(small_size(pyramid.size))


def _travels(spell: Sequence[Picture]) -> bool:
    """A camera that shakes keeps coming back. A view that only changes, as in light, never left."""
    later = spell[len(spell) // 2 :]
    if any(_is_same_view(spell[0], small) for small in reversed(later)):
        return False
    steps = (_step(before, after) for before, after in pairwise(spell))
    return any(_is_far(travel, spell[0]) for travel in accumulate(steps, np.matmul))


def _is_far(travel: np.ndarray, small: Picture) -> bool:
    height, width = small.shape
    corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)]).T
    return bool(np.linalg.norm(travel @ corners - corners, axis=0).mean() > _MOVED_SHARE * width)


def _is_same_view(first: Picture, second: Picture) -> bool:
    """Two quarters are where they were. The middle would be so under a zoom too."""
    height, width = (side // 2 for side in first.shape)
    window, in_place = cv2.createHanningWindow((width, height), cv2.CV_32F), 0
    for top, left in product((0, height), (0, width)):
        pair = (each[top : top + height, left : left + width] for each in (first, second))
        shift, match = cv2.phaseCorrelate(*(each.astype(np.float32) for each in pair), window)
        in_place += match > _LEAST_MATCH and np.hypot(*shift) < _MOVED_SHARE * width
    return bool(in_place >= 2)


def _step(before: Picture, after: Picture) -> np.ndarray:
    """How the whole view shifted, turned and grew; not at all, unless most corners agree."""
    step = np.eye(3)
    corners = cv2.goodFeaturesToTrack(before, 60, 0.01, 12)
    if corners is None or len(corners) < _LEAST_CORNERS:
        return step
    followed = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(11, 11))[0]
    if np.mean(np.linalg.norm(followed - corners, axis=-1) < _STILL_PX) < _STILL_SHARE:
        fitted, agree = cv2.estimateAffinePartial2D(corners, followed, ransacReprojThreshold=1)
        if fitted is not None and agree.mean() > 0.5:
            step[:2] = fitted
    return step
