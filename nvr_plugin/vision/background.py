"""The background model (AGMM): what differs from the empty scene, and what has just changed."""

import math
from collections.abc import Sequence
from math import ceil

import cv2
import numpy as np

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size

SMALL_FRAME_PIXELS = 192 * 144
NEUTRAL = 128  # the difference plane where nothing differs; also what lies outside a frame

_MEMORY_SECONDS = 20.0
_LEARN_EVERY_SECONDS = 2.0  # MOG2 is the dearest step, so frames in between use its picture
_LEARN_IDLY_SECONDS = 6.0  # while that picture still explains the whole frame
_MIN_TOLERANCE = 9  # grey levels
_NOISE_SIGMAS = 4.5
_DIM_GREY, _MAX_DIMNESS = 90, 4
_RELIGHT_SHARE = 0.08  # of the frame in the foreground, from which the exposure is checked
_RELEARN_SHARE = 0.6
_OUTLINE = 0.08  # of a box's size: foreground this close to it is its own

_OFFSETS = np.arange(256) - NEUTRAL
_SIGNED_ROOT = np.rint(NEUTRAL + np.sign(_OFFSETS) * np.sqrt(np.abs(_OFFSETS)) * 11).astype("B")
_JOIN = np.ones((3, 3), np.uint8)


def difference_plane(small: Picture, background: Picture, gain: float = 1.0) -> Picture:
    """The networks' second input. The root lifts faint people; the sign tells ghosts apart."""
    return cv2.LUT(cv2.addWeighted(small, gain, background, -gain, NEUTRAL), _SIGNED_ROOT)


def small_size(size: Size) -> Size:
    shrink = max(1.0, math.sqrt(size[0] * size[1] / SMALL_FRAME_PIXELS))
    return max(1, round(size[0] / shrink)), max(1, round(size[1] / shrink))


class Background:
    """Follows one camera's small grey frames. Boxes go in and come out in frame pixels."""

    def __init__(self, first: Picture, size: Size, now: float, watched: Picture | None) -> None:
        self._across, self._down = first.shape[1] / size[0], first.shape[0] / size[1]
        self._watched = watched
        self._relearn(first, now)

    def observe(self, small: Picture, now: float, held: Sequence[Box]) -> None:
        """Take the next frame, keeping the `held` boxes out of the background."""
        self.relearned = False
        self._compare(small)
        if self._share_outside(held) > _RELIGHT_SHARE:
            self._follow_exposure(small)
            if self._share_outside(held) > _RELEARN_SHARE:
                self._relearn(small, now)
                return
        # Each pixel remembers its last notable value, so that slow change adds up.
        self._changed = cv2.compare(cv2.absdiff(small, self._noted), self._tolerance, cv2.CMP_GT)
        self._any_changed = cv2.hasNonZero(self._changed)
        if self._any_changed:
            cv2.copyTo(small, self._changed, self._noted)
        pause = _LEARN_EVERY_SECONDS if cv2.hasNonZero(self.foreground) else _LEARN_IDLY_SECONDS
        if now - self._learned_at >= min(pause, 0.1 * 2 ** min(self._updates, 8) - 0.05):
            self._learn(small, now, held)

    @property
    def is_young(self) -> bool:
        """Whether too few frames have been seen for the foreground to show who is there."""
        return self._updates <= 2

    def difference(self) -> Picture:
        return difference_plane(self.small, self._compared, math.sqrt(self.dimness))

    def foreground_share(self, box: Box) -> float:
        return _share(self.foreground[self.place(box)])

    def changed_share(self, box: Box) -> float:
        return _share(self._changed[self.place(box)]) if self._any_changed else 0.0

    def contrast_gained(self, box: Box) -> float:
        """How much more varied a place is than in the background, as a logarithm.

        Someone who arrives adds contrast; the ghost of someone who left has lost it.
        """
        place = self.place(box)
        now, before = self.small[place], self._compared[place]
        if not now.size:
            return 0.0
        return math.log(
            (cv2.meanStdDev(now)[1].item() + 3) / (cv2.meanStdDev(before)[1].item() + 3)
        )

    def blobs(self) -> list[Box]:
        """The bounding box of each patch of foreground."""
        return [self._box(*rectangle) for rectangle in _rectangles(self.foreground)]

    def moving_blobs(self, explained: Sequence[Box]) -> list[Box]:
        """The patches of foreground outside the `explained` boxes that have just changed."""
        if not self._any_changed:
            return []
        rest = self.foreground.copy()
        for box in explained:
            rest[self.place(box, _OUTLINE)] = 0
        moving = cv2.bitwise_and(rest, self._changed)
        if not cv2.hasNonZero(moving):
            return []
        return [
            self._box(left, top, width, height)
            for left, top, width, height in _rectangles(rest)
            if cv2.hasNonZero(moving[top : top + height, left : left + width])
        ]

    def _relearn(self, small: Picture, now: float) -> None:
        self.relearned = True
        self._mixture = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
        self._mixture.setNMixtures(3)
        self._mixture.apply(small, learningRate=1)
        self._updates, self._learned_at, self._gain = 1, now, 1.0
        self.picture = self._learned = small
        self._noted, self.dimness = small.copy(), dimness_of(small)
        self._flicker = np.zeros_like(small)
        self.noise = _MIN_TOLERANCE  # grey levels by which a still pixel may change
        self._tolerance = np.full_like(small, _MIN_TOLERANCE)
        self._changed, self._any_changed = np.zeros_like(small), False
        self._compare(small)

    def _compare(self, small: Picture) -> None:
        self.small, self._compared = small, self.picture
        self._distance = cv2.absdiff(small, self.picture)
        self.foreground: Picture = cv2.compare(self._distance, self._tolerance, cv2.CMP_GT)
        if self._watched is not None:
            self.foreground &= self._watched

    def _share_outside(self, held: Sequence[Box]) -> float:
        count = cv2.countNonZero(self.foreground)
        if count > _RELIGHT_SHARE * self.foreground.size:
            count -= sum(cv2.countNonZero(self.foreground[self.place(box)]) for box in held)
        return count / self.foreground.size

    def _follow_exposure(self, small: Picture) -> None:
        """Dim or brighten the background as a whole, if that explains the frame better."""
        ratios = (small[::6, ::6] + np.float32(1)) / (self._learned[::6, ::6] + np.float32(1))
        gain = _median(ratios)
        if abs(gain / self._gain - 1) < 0.02 or not 0.5 < gain < 2:
            return
        picture = cv2.convertScaleAbs(self._learned, alpha=gain)
        if cv2.norm(small, picture, cv2.NORM_L1) < cv2.norm(self._distance, cv2.NORM_L1):
            self._gain, self.picture = gain, picture
            self._compare(small)

    def _learn(self, small: Picture, now: float, held: Sequence[Box]) -> None:
        shown = cv2.convertScaleAbs(small, alpha=1 / self._gain)
        distance = self._distance.copy()
        if held:  # MOG2 has no update mask, so it is shown its own background there
            places = [self.place(box, 0.1) for box in held]
            empty = self._relit(shown, places)
            for place in places:
                shown[place], distance[place] = empty[place], 0
        self._updates += 1
        rate = max(1 / self._updates, -math.expm1((self._learned_at - now) / _MEMORY_SECONDS))
        self._learned_at = now
        self._mixture.setBackgroundRatio(0.8)
        unfamiliar = self._mixture.apply(shown, learningRate=min(rate, 0.25))
        self._mixture.setBackgroundRatio(0.3)  # the likeliest value, not a blend with ghosts
        self._learned = self._mixture.getBackgroundImage()
        self.picture = cv2.convertScaleAbs(self._learned, alpha=self._gain)
        # Where the mixture knows several values, as in leaves, the gate allows for all of them.
        familiar = cv2.subtract(distance, unfamiliar)
        self._flicker = cv2.max(cv2.addWeighted(self._flicker, 0.8, familiar, 0, -1), familiar)
        noise = 1.48 * _median(self._distance[::6, ::6])
        self.dimness = dimness_of(self.picture)
        least = max(_MIN_TOLERANCE / math.sqrt(self.dimness), _NOISE_SIGMAS * noise)
        self.noise = min(40, round(least))
        self._tolerance = cv2.max(self._flicker, np.full_like(small, self.noise))

    def _relit(self, shown: Picture, places: Sequence[tuple[slice, slice]]) -> Picture:
        """The background in the light that shows outside the places, so that they follow a dusk."""
        free = cv2.bitwise_not(self.foreground)
        for place in places:
            free[place] = 0
        now, before = (cv2.mean(each, free)[0] + 1 for each in (shown, self._learned))
        return cv2.convertScaleAbs(self._learned, alpha=now / before)

    def place(self, box: Box, margin: float = 0.0) -> tuple[slice, slice]:
        """The rows and columns of the small frame under a box, grown by a share of its size."""
        x, y, width, height, angle = box
        extra = 2 * margin * (width if width > height else height)
        width, height = width + extra, height + extra
        if angle:
            _, _, width, height = (2 * each for each in Box(0, 0, width, height, angle).corners())
        left, right = (x - width / 2) * self._across, (x + width / 2) * self._across
        top, bottom = (y - height / 2) * self._down, (y + height / 2) * self._down
        return (
            slice(int(top) if top > 0 else 0, ceil(bottom) if bottom > 0 else 0),
            slice(int(left) if left > 0 else 0, ceil(right) if right > 0 else 0),
        )

    def _box(self, left: int, top: int, width: int, height: int) -> Box:
        across, down = self._across, self._down
        return Box(
            (left + width / 2) / across, (top + height / 2) / down, width / across, height / down
        )


def _share(mask: Picture) -> float:
    return cv2.countNonZero(mask) / mask.size if mask.size else 0.0


def dimness_of(picture: Picture) -> float:
    """How much a dark scene needs brightening."""
    return min(max(_DIM_GREY / max(cv2.mean(picture)[0], 1), 1), _MAX_DIMNESS)


def _median(values: np.ndarray) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _rectangles(mask: Picture) -> list[tuple[int, int, int, int]]:
    """Left, top, width and height of each patch, with gaps closed and lone specks dropped."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _JOIN)
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rectangles = (cv2.boundingRect(outline) for outline in outlines if len(outline) > 1)
    return [each for each in rectangles if each[2] * each[3] > 2]
