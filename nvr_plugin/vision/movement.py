"""What has moved by itself in the last moment. Light, and the whole view's movement, have not."""

import math
from collections import deque
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture

_SPAN_SECONDS = 0.35  # long enough for a slow nod to show
_LIGHT_PX = (13, 13)  # light changes smoothly over so many pixels of the small frame
_TILE_CHANGED_SHARE, _VIEW_CHANGED_SHARE = 0.01, 0.33
_LEAST_SHIFT_PX = 0.3
_NOTABLE_GREY = 6
_TILES = (6, 4)
_UPPER_BODY = 0.65  # pets and plants cover legs, while people move their heads and arms
_LEAST_VISIBLE = 0.2
_SURROUND = 0.3  # of a box's size


class RecentFrames:
    """The last few small frames of one camera."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Picture]] = deque()

    def add(self, small: Picture, now: float) -> Picture:
        """Returns the frame of a moment ago."""
        frames = self._frames
        while len(frames) > 1 and now - frames[1][0] >= _SPAN_SECONDS:
            frames.popleft()
        if not frames or now - frames[-1][0] >= _SPAN_SECONDS / 4:
            frames.append((now, small))
        return frames[0][1]


class Movement:
    """Compares two small frames, but only once it is asked to."""

    def __init__(self, earlier: Picture, background: Background) -> None:
        self._earlier, self._background = earlier, background

    @cached_property
    def view_shift(self) -> tuple[float, float]:
        """How far the whole view has moved, in pixels of the small frame."""
        now, earlier = self._background.small, self._earlier
        before = cv2.absdiff(now, earlier)
        changed = cv2.compare(before, _NOTABLE_GREY, cv2.CMP_GT)
        tiles = cv2.resize(changed, _TILES, interpolation=cv2.INTER_AREA)
        if np.mean(tiles > 255 * _TILE_CHANGED_SHARE) < _VIEW_CHANGED_SHARE or min(now.shape) < 16:
            return 0.0, 0.0  # the usual case, told at a tenth of the cost
        halves = [cv2.resize(each, None, fx=0.5, fy=0.5).astype("f") for each in (earlier, now)]
        window = cv2.createHanningWindow(halves[0].shape[::-1], cv2.CV_32F)
        right, down = (2 * each for each in cv2.phaseCorrelate(*halves, window)[0])
        if math.hypot(right, down) < _LEAST_SHIFT_PX:
            return 0.0, 0.0
        # Someone close up shifts much of the picture too, but leaves some of it standing.
        after = cv2.absdiff(now, _shifted(earlier, right, down))
        before, after = (
            cv2.resize(each.astype("f"), _TILES, interpolation=cv2.INTER_AREA) + 1
            for each in (before, after)
        )
        moved, stood = np.sum(after < 0.8 * before), np.sum(before < 0.8 * after)
        return (right, down) if moved >= 4 * (stood + 1) else (0.0, 0.0)

    @cached_property
    def _moved(self) -> Picture:
        now, earlier = self._background.small, self._earlier
        if any(self.view_shift):
            earlier = _shifted(earlier, *self.view_shift)
        lights = [cv2.boxFilter(each, cv2.CV_32F, _LIGHT_PX) + 4 for each in (now, earlier)]
        relit = cv2.multiply(earlier, lights[0] / lights[1], dtype=cv2.CV_8U)
        # Either test alone is fooled: by new light, or by relighting's halo round a mover.
        change = cv2.min(cv2.absdiff(now, relit), cv2.absdiff(now, earlier))
        if any(
            self.view_shift
        ):  # the shift is never exact, so edges may differ by their own height
            edges = cv2.morphologyEx(earlier, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            change = cv2.subtract(change, edges // 2)
        return cv2.compare(change, self._background.noise, cv2.CMP_GT)

    def shares(self, trail: Sequence[Box], others: Sequence[Box]) -> tuple[float, float]:
        """How much of someone's upper body has moved, and how much of their surroundings.

        `trail` ends with their box. What moves inside the `others` is those people's.
        """
        place, moved, box = self._background.place, self._moved, trail[-1]
        own = np.full_like(moved, 255)
        for other in others:
            own[place(other.grown(0.05 * other.size))] = 0
        body = box
        if box.height > box.width:
            x, y = box.point(0, (_UPPER_BODY - 1) * box.height / 2)
            body = box._replace(x=x, y=y, height=_UPPER_BODY * box.height)
        inside, around = place(body), place(box.grown((0.1 + _SURROUND) * box.size))
        if np.count_nonzero(own[inside]) <= _LEAST_VISIBLE * own[inside].size:
            return 0.0, 0.0
        share = cv2.mean(moved[inside], own[inside])[0]
        for was in trail:
            own[place(was.grown(0.1 * box.size))] = 0
        return share / 255, cv2.mean(moved[around], own[around])[0] / 255


def _shifted(picture: Picture, right: float, down: float) -> Picture:
    shift = np.array([[1, 0, right], [0, 1, down]])
    return cv2.warpAffine(picture, shift, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
