"""Cutting turned and resized patches from pictures."""

import math

import cv2
import numpy as np

from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size

_HALVE_FROM_STEP = 1.7
_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def sample(
    picture: Picture, window: Box, size: Size, across: float, down: float, outside: int = NEUTRAL
) -> Picture:
    """Cut `window` from a picture that has `across` and `down` pixels per frame pixel."""
    x, y, width, height, angle = window
    step_x, step_y = width / size[0], height / size[1]
    to_left, to_top, cos, sin = (step_x - width) / 2, (step_y - height) / 2, 1.0, 0.0
    if angle:
        cos, sin = math.cos(angle), math.sin(angle)
    first_x, first_y = x + to_left * cos - to_top * sin, y + to_left * sin + to_top * cos
    to_picture = np.array(
        (step_x * cos * across, -step_y * sin * across, first_x * across - 0.5,
         step_x * sin * down, step_y * cos * down, first_y * down - 0.5)
    ).reshape(2, 3)  # fmt: skip
    border = outside, outside, outside
    return cv2.warpAffine(picture, to_picture, size, None, _FLAGS, cv2.BORDER_CONSTANT, border)


def smooth_sample(picture: Picture, window: Box, size: Size, outside: int = NEUTRAL) -> Picture:
    """As `sample`, for a picture without a pyramid: it halves the window's part as need be."""
    left, top, right, bottom = (max(0, round(edge)) for edge in window.grown(2).corners())
    part, zoom = picture[top:bottom, left:right], 1.0
    if not part.size:
        return np.full((*size[::-1], *picture.shape[2:]), outside, np.uint8)
    while window.height * zoom / size[1] > _HALVE_FROM_STEP and min(part.shape[:2]) > 3:
        part, zoom = cv2.resize(part, None, fx=0.5, fy=0.5), zoom / 2
    moved = Box(window.x - left, window.y - top, *window[2:])
    return sample(part, moved, size, zoom, zoom, outside)
