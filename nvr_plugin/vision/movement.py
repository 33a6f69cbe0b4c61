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
_NOTABLE_GREY, _SHARP_GREY = 6, 14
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
    """Compares two small frames, but only where it is asked to."""

    def __init__(self, earlier: Picture, background: Background) -> None:
        self._earlier, self._background = earlier, background

    @cached_property
    def view_shift(self) -> tuple[float, float]:
        """How far the whole view has moved, in pixels of the small frame."""
        now, earlier = self._background.small, self._earlier
        if min(now.shape) < 16:
            return 0.0, 0.0
        before = cv2.absdiff(now, earlier)
        changed = _tile_means(cv2.compare(before, _NOTABLE_GREY, cv2.CMP_GT))
        is_changed = changed > 255 * _TILE_CHANGED_SHARE
        if np.count_nonzero(is_changed) < _VIEW_CHANGED_SHARE * is_changed.size:
            return 0.0, 0.0  # the usual case, told at a tenth of the cost
        # Sharp edges show any shift, so a few tiles that have them and are unchanged rule one out.
        edges = cv2.min(
            cv2.absdiff(now[1:, 1:], now[:-1, 1:]), cv2.absdiff(now[1:, 1:], now[1:, :-1])
        )
        is_sharp = (
            _tile_means(cv2.compare(edges, _SHARP_GREY, cv2.CMP_GT)) > 255 * _TILE_CHANGED_SHARE
        )
        if 4 * np.count_nonzero(is_sharp > is_changed) > np.count_nonzero(is_changed):
            return 0.0, 0.0
        halves = [cv2.resize(each, None, fx=0.5, fy=0.5).astype("f") for each in (earlier, now)]
        window = cv2.createHanningWindow(halves[0].shape[::-1], cv2.CV_32F)
        right, down = (2 * each for each in cv2.phaseCorrelate(*halves, window)[0])
        if math.hypot(right, down) < _LEAST_SHIFT_PX:
            return 0.0, 0.0
        # Someone close up shifts much of the picture too, but leaves some of it standing.
        after = cv2.absdiff(now, _shifted(earlier, right, down))
        before, after = _tile_means(before) + 1, _tile_means(after) + 1
        moved, stood = np.sum(after < 0.8 * before), np.sum(before < 0.8 * after)
        return (right, down) if moved >= 4 * (stood + 1) else (0.0, 0.0)

    def shares(self, trail: Sequence[Box], others: Sequence[Box]) -> tuple[float, float]:
        """How much of someone's upper body has moved, and how much of their surroundings.

        `trail` ends with their box. What moves inside the `others` is those people's.
        """
        place, box = self._background.place, trail[-1]
        own = np.full_like(self._earlier, 255)
        for other in others:
            own[place(other, 0.05)] = 0
        body = box
        if box.height > box.width:
            x, y = box.point(0, (_UPPER_BODY - 1) * box.height / 2)
            body = Box(x, y, box.width, _UPPER_BODY * box.height, box.angle)
        inside, around = place(body), place(box, 0.1 + _SURROUND)
        if np.count_nonzero(own[inside]) <= _LEAST_VISIBLE * own[inside].size:
            return 0.0, 0.0
        moved = np.empty_like(own)
        moved[around] = self._moved(around)
        share = cv2.mean(moved[inside], own[inside])[0]
        for was in trail:
            own[place(was, 0.1 * box.size / was.size)] = 0
        return share / 255, cv2.mean(moved[around], own[around])[0] / 255

    def _moved(self, place: tuple[slice, slice]) -> Picture:
        earlier, has_shifted = self._earlier, any(self.view_shift)
        if has_shifted:
            earlier = _shifted(earlier, *self.view_shift)
        now, earlier = self._background.small[place], earlier[place]
        lights = [cv2.boxFilter(each, cv2.CV_32F, _LIGHT_PX) + 4 for each in (now, earlier)]
        relit = cv2.multiply(earlier, lights[0] / lights[1], dtype=cv2.CV_8U)
        # Either test alone is fooled: by new light, or by relighting's halo round a mover.
        change = cv2.min(cv2.absdiff(now, relit), cv2.absdiff(now, earlier))
        if has_shifted:  # the shift is never exact, so edges may differ by their own height
            edges = cv2.morphologyEx(earlier, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            change = cv2.subtract(change, edges // 2)
        return cv2.threshold(change, self._background.noise, 255, cv2.THRESH_BINARY)[1]


def _tile_means(picture: Picture) -> np.ndarray:
    height, width = len(picture) // _TILES[1], picture.shape[1] // _TILES[0]
    sums = cv2.integral(picture)[::height, ::width][: _TILES[1] + 1, : _TILES[0] + 1]
    sums = sums[1:] - sums[:-1]
    return (sums[:, 1:] - sums[:, :-1]) / (width * height)


def _shifted(picture: Picture, right: float, down: float) -> Picture:
    shift = np.array([[1, 0, right], [0, 1, down]])
    return cv2.warpAffine(picture, shift, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
