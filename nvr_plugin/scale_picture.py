"""A picture of a scale map: each scale's band over the scene, and the votes beside it."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.drawing import Colour, canvas_of, draw_outline
from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.lens import Fisheye, Lens
from nvr_plugin.vision.scale_map import POSITIONS, SIZE_STEP, SIZES, SMALLEST_SHARE, Band, ScaleMap

_HEIGHT = 600
_CELL = (16, _HEIGHT // POSITIONS)
_FOOTER = 44
_WHITE = (255, 255, 255)


def draw_scale_map(
    frame: Picture, lens: Lens, scale_map: ScaleMap, bands: Sequence[Band]
) -> Picture:
    height, width = frame.shape[:2]
    zoom = _HEIGHT / height
    scene = canvas_of(cv2.resize(frame, (max(1, round(width * zoom)), _HEIGHT)))
    strength = np.sqrt(scale_map.votes.T / max(scale_map.votes.max(), 1))
    votes = cv2.applyColorMap((255 * strength).astype(np.uint8), cv2.COLORMAP_BONE)
    votes = votes.repeat(_CELL[0], axis=1).repeat(_CELL[1], axis=0)
    for index, band in enumerate(bands):
        colour = _colour(index / len(bands))
        strip = _strip(lens, band, index, len(bands), scene.shape[1], zoom)
        tinted = cv2.fillPoly(scene.copy(), [strip.round().astype(np.int32)], colour)
        scene = cv2.addWeighted(scene, 0.7, tinted, 0.3, 0)
        draw_outline(scene, strip, colour, f"{band.smallest:.0f}-{band.largest:.0f} px")
        left, right = (_column(size / height) for size in (band.smallest, band.largest))
        top, bottom = band.start * _HEIGHT, band.end * _HEIGHT
        draw_outline(votes, _rectangle(left + 1, top, right - 1, bottom), colour)
    picture = cv2.copyMakeBorder(np.hstack([scene, votes]), 0, _FOOTER, 0, 0, cv2.BORDER_CONSTANT)
    for step in range(0, SIZES - 1, 4):
        size = f"|{height * SMALLEST_SHARE * SIZE_STEP**step:.0f}"
        _write(picture, size, scene.shape[1] + step * _CELL[0], _HEIGHT + 16)
    axis, band_shape = ("radius", "ring") if isinstance(lens, Fisheye) else ("row", "band")
    _write(picture, f"Votes by size in pixels and {axis} of the feet", scene.shape[1], _HEIGHT + 36)
    _write(picture, f"A slice of the {band_shape} where each size stands", 4, _HEIGHT + 36)
    return picture


def _strip(lens: Lens, band: Band, index: int, count: int, width: int, zoom: float) -> np.ndarray:
    """Bands overlap, so each is drawn in a column or a sector of its own."""
    if not isinstance(lens, Fisheye):
        left, right = width * (index + 0.04) / count, width * (index + 0.96) / count
        return _rectangle(left, band.start * _HEIGHT, right, band.end * _HEIGHT)
    angles = np.linspace(index + 0.04, index + 0.96, 40) * 2 * np.pi / count
    arc = np.column_stack([np.sin(angles), -np.cos(angles)]) * lens.radius
    return (np.vstack([arc * band.start, arc[::-1] * band.end]) + np.array([lens.x, lens.y])) * zoom


def _rectangle(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _column(size_share: float) -> float:
    return _CELL[0] * np.log(size_share / SMALLEST_SHARE) / np.log(SIZE_STEP)


def _colour(share: float) -> Colour:
    hue = np.array([[(round(170 * share), 170, 255)]], np.uint8)
    return tuple(cv2.cvtColor(hue, cv2.COLOR_HSV2BGR)[0, 0].tolist())


def _write(picture: Picture, text: str, left: int, bottom: int) -> None:
    cv2.putText(
        picture, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _WHITE, 1, cv2.LINE_AA
    )
