"""The two descriptors of a 30x69 window. Both are bytes, and are read from integral images."""

from functools import lru_cache

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from nvr_plugin.detectors.cascade.compiling import compiled
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.frames import Picture

Features = NDArray[np.uint8]  # (windows, features)
Corners = NDArray[np.uint32]  # (windows, 2): left and top

WIDTH, HEIGHT = 30, 69
PERSON_WIDTH, PERSON_HEIGHT = 21, 56  # of the person who fits a window best
HAAR_LENGTH, OCS_LBP_LENGTH = 27, 128
BODY_FOREGROUND = HAAR_LENGTH - 1  # the feature that says how much of the body is foreground

_GREY, _FOREGROUND = 0, 1
_FLAT_DEVIATION = 8.0  # grey levels; keeps noise in a flat window from being stretched
_HAAR_GAIN = 56.0
_LEAST_STEP = 3  # between opposite neighbours, in grey levels
_FLAT_STEPS = 2.0 * WIDTH * HEIGHT
_NOISE = 20  # of the difference plane; about three grey levels
_STRENGTH = (np.abs(np.arange(256) - NEUTRAL) - _NOISE).clip(0).astype(np.uint8)
_CELL_LEFTS = (0, 8, 15, 22, 30)
_CELL_TOPS = (0, 17, 34, 52, 69)


def _centred(width: int, top: int, bottom: int) -> tuple[int, int, int, int]:
    return (WIDTH - width) // 2, top, (WIDTH + width) // 2, bottom


def _against_sides(plane: int, width: int, top: int, bottom: int, outer: int) -> tuple[int, ...]:
    return plane, *_centred(width, top, bottom), *_centred(outer, top, bottom)


def _above_below(plane: int, width: int, top: int, middle: int, bottom: int) -> tuple[int, ...]:
    return plane, *_centred(width, top, middle), *_centred(width, middle, bottom)


def _left_right(plane: int, width: int, top: int, bottom: int) -> tuple[int, ...]:
    left, _, right, _ = _centred(width, top, bottom)
    return plane, left, top, WIDTH // 2, bottom, WIDTH // 2, top, right, bottom


def _body_patterns(plane: int) -> list[tuple[int, ...]]:
    return [
        _against_sides(plane, 6, 7, 15, outer=18),  # head
        _against_sides(plane, 14, 17, 27, outer=30),  # chest
        _against_sides(plane, 14, 27, 39, outer=30),  # hips
        _against_sides(plane, 12, 39, 50, outer=30),  # thighs
        _against_sides(plane, 12, 50, 60, outer=30),  # shins
        _above_below(plane, 8, 0, 6, 14),  # top of the head
        _above_below(plane, 18, 6, 15, 26),  # shoulders
        _above_below(plane, 14, 17, 35, 55),  # waist
        _above_below(plane, 16, 52, 63, 69),  # soles
        _left_right(plane, 16, 16, 38),  # the trunk's symmetry
        _left_right(plane, 30, 8, 62),  # the whole body's
    ]


# A pattern is a plane and two rectangles; its value is the first's mean less the second's.
_PATTERNS = np.array(
    [
        *_body_patterns(_GREY),
        *_body_patterns(_FOREGROUND),
        _left_right(_FOREGROUND, 16, 5, 16),
        _left_right(_FOREGROUND, 20, 42, 62),
        (_FOREGROUND, *_centred(12, 0, 3), *_centred(WIDTH, 0, HEIGHT)),
        (_FOREGROUND, *_centred(16, 66, 69), *_centred(WIDTH, 0, HEIGHT)),
        (_FOREGROUND, *_centred(12, 12, 56), *_centred(0, 0, 0)),
    ],
    np.uint32,
)


class Patch:
    """A scaled region. Its integral images are made once and serve all of its windows."""

    def __init__(self, grey: Picture, difference: Picture) -> None:
        self._grey, self._foreground = grey, cv2.LUT(difference, _STRENGTH)

    def windows(self, stride: tuple[int, int]) -> Corners:
        """Every window that fits, so many pixels apart across and down."""
        return _windows(*self._grey.shape, *stride)

    def haar(self, corners: Corners) -> Features:
        planes = cv2.merge((self._grey, self._foreground))
        sums, squares = cv2.integral2(planes, sdepth=cv2.CV_32S, sqdepth=cv2.CV_64F)
        return _haar(sums, squares, corners, _PATTERNS)

    def ocs_lbp(self, corners: Corners) -> Features:
        """The descriptor of the grey picture, then that of the foreground."""
        # Few windows come this far, so only the part that they cover is summed.
        x, y, width, height = cv2.boundingRect(corners.astype(np.int32))
        left, top = max(x - 1, 0), max(y - 1, 0)
        part = slice(top, y + height + HEIGHT), slice(left, x + width + WIDTH)
        inner = corners - np.array([left, top], np.uint32)
        planes = self._grey[part].copy(), self._foreground[part].copy()
        return np.hstack([_ocs_lbp(_sum_orientations(plane), inner) for plane in planes])


@lru_cache(maxsize=64)
def _windows(height: int, width: int, across: int, down: int) -> Corners:
    tops, lefts = np.mgrid[
        : max(0, height - HEIGHT + 1) : down, : max(0, width - WIDTH + 1) : across
    ]
    return np.column_stack([lefts.ravel(), tops.ravel()]).astype(np.uint32)


@numba.njit(inline="always")
def _total(sums: np.ndarray, plane: int, left: int, top: int, right: int, bottom: int) -> float:
    lower = sums[bottom, right, plane] - sums[bottom, left, plane]
    return lower - sums[top, right, plane] + sums[top, left, plane]


@compiled("u1[:, ::1](i4[:, :, ::1], f8[:, :, ::1], u4[:, ::1], u4[:, ::1])")
def _haar(
    sums: np.ndarray, squares: np.ndarray, corners: Corners, patterns: np.ndarray
) -> Features:
    features = np.empty((len(corners), len(patterns)), np.uint8)
    weights = np.empty((len(patterns), 2))
    for index, (_, a, b, c, d, e, f, g, h) in enumerate(patterns):
        weights[index, 0] = 1 / ((c - a) * (d - b))
        weights[index, 1] = 1 / max(1.0, (g - e) * (h - f))
    gains = np.empty(2)
    for window in range(len(corners)):
        x, y = corners[window, 0], corners[window, 1]
        for plane in range(2):
            mean = _total(sums, plane, x, y, x + WIDTH, y + HEIGHT) / (WIDTH * HEIGHT)
            power = _total(squares, plane, x, y, x + WIDTH, y + HEIGHT) / (WIDTH * HEIGHT)
            gains[plane] = _HAAR_GAIN / (np.sqrt(max(power - mean * mean, 0)) + _FLAT_DEVIATION)
        for index in range(len(patterns)):
            at = patterns[index]
            first = _total(sums, at[0], x + at[1], y + at[2], x + at[3], y + at[4])
            second = _total(sums, at[0], x + at[5], y + at[6], x + at[7], y + at[8])
            value = (first * weights[index, 0] - second * weights[index, 1]) * gains[at[0]]
            features[window, index] = min(max(value + 128.5, 0.0), 255.0)
    return features


@compiled("i4[:, :, ::1](u1[:, ::1])")
def _sum_orientations(grey: Picture) -> NDArray[np.int32]:
    """Integral images of eight bins: the four pairs of opposite neighbours, each by its sign."""
    height, width = grey.shape
    sums = np.zeros((height + 1, width + 1, 8), np.int32)
    for y in range(height):
        above, row, below = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, height - 1)]
        for x in range(width):
            here = np.uint64(x)  # unsigned, to spare the checks for negative indices
            left, right = np.uint64(max(x - 1, 0)), np.uint64(min(x + 1, width - 1))
            steps = (
                np.int64(row[right]) - np.int64(row[left]),
                np.int64(below[right]) - np.int64(above[left]),
                np.int64(below[here]) - np.int64(above[here]),
                np.int64(below[left]) - np.int64(above[right]),
            )
            for pair in range(4):
                step = steps[pair] * (abs(steps[pair]) > _LEAST_STEP)
                sums[y + 1, x + 1, pair] = sums[y + 1, x, pair] + max(step, 0)
                sums[y + 1, x + 1, pair + 4] = sums[y + 1, x, pair + 4] + max(-step, 0)
        lower, upper = sums[y + 1].reshape(-1), sums[y].reshape(-1)
        for index in range(len(lower)):
            lower[index] += upper[index]
    return sums


@compiled("u1[:, ::1](i4[:, :, ::1], u4[:, ::1])", fastmath=True)
def _ocs_lbp(sums: NDArray[np.int32], corners: Corners) -> Features:
    """Each cell's bins as a share of the whole window's, under a root that evens them out."""
    features = np.empty((len(corners), OCS_LBP_LENGTH), np.uint8)
    bins = np.empty(OCS_LBP_LENGTH, np.float32)
    for window in range(len(corners)):
        x, y = corners[window, 0], corners[window, 1]
        for cell in range(16):
            left, right = x + _CELL_LEFTS[cell % 4], x + _CELL_LEFTS[cell % 4 + 1]
            top, bottom = y + _CELL_TOPS[cell // 4], y + _CELL_TOPS[cell // 4 + 1]
            for turn in range(8):
                bins[8 * cell + turn] = _total(sums, turn, left, top, right, bottom)
        gain = np.float32(OCS_LBP_LENGTH * 100**2 / (bins.sum() + _FLAT_STEPS))
        for index in range(OCS_LBP_LENGTH):
            features[window, index] = min(np.sqrt(bins[index] * gain), np.float32(255))
    return features
