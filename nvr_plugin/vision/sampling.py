"""Cutting turned and resized patches from pictures."""

import math

import cv2
import numpy as np

from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size

_HALVE_FROM_STEP = 1.7


def sample(
    picture: Picture, window: Box, size: Size, across: float, down: float, outside: int = NEUTRAL
) -> Picture:
    """Cut `window` from a picture that has `across` and `down` pixels per frame pixel."""
    step_x, step_y = window.width / size[0], window.height / size[1]
    cos, sin = math.cos(window.angle), math.sin(window.angle)
    first_x, first_y = window.point((step_x - window.width) / 2, (step_y - window.height) / 2)
    to_picture = np.array(
        (
            (step_x * cos * across, -step_y * sin * across, first_x * across - 0.5),
            (step_x * sin * down, step_y * cos * down, first_y * down - 0.5),
        )
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_picture, size, flags=flags, borderValue=(outside,) * 3)


def smooth_sample(picture: Picture, window: Box, size: Size, outside: int = NEUTRAL) -> Picture:
    """As `sample`, for a picture without a pyramid: it halves the window's part as need be."""
    left, top, right, bottom = (max(0, round(edge)) for edge in window.grown(2).corners())
    part, zoom = picture[top:bottom, left:right], 1.0
    if not part.size:
        return np.full((*size[::-1], *picture.shape[2:]), outside, np.uint8)
    while window.height * zoom / size[1] > _HALVE_FROM_STEP and min(part.shape[:2]) > 3:
        part, zoom = cv2.resize(part, None, fx=0.5, fy=0.5), zoom / 2
    moved = window._replace(x=window.x - left, y=window.y - top)
    return sample(part, moved, size, zoom, zoom, outside)
