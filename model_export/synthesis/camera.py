"""What weather, light and a cheap camera do to a scene, and the planes that the networks get."""

from functools import cache

import cv2
import numpy as np

from model_export.synthesis.canvas import Canvas
from model_export.synthesis.dice import Dice
from nvr_plugin.vision.background import difference_plane
from nvr_plugin.vision.frames import Picture

_LEVELS = np.linspace(0, 1, 256)
_NOISE_SIDE = 768


def disturb(canvas: Canvas, dice: Dice) -> None:
    """Changes that are nobody: shake, wind, patches of light, rain and insects."""
    size = canvas.picture.shape[1::-1]
    if dice.chance(0.15):
        shift = np.array([[1, 0, dice.gauss(0, 2)], [0, 1, dice.gauss(0, 2)]])
        canvas.background = cv2.warpAffine(
            canvas.background, shift, size, borderMode=cv2.BORDER_REFLECT
        )
    if dice.chance(0.08):
        gust = np.maximum(_smooth_noise(dice, size, 4), 0) * dice.uniform(2, 7)
        x, y = (_smooth_noise(dice, size, 14) * gust for _ in range(2))
        x += np.arange(size[0], dtype=np.float32)
        y += np.arange(size[1], dtype=np.float32)[:, None]
        canvas.background = cv2.remap(
            canvas.background, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )
    if dice.chance(0.2):
        patches = _smooth_noise(dice, size, dice.randint(2, 9))
        if dice.chance(0.5):  # hard edges, as from sun, headlights or a shadow
            patches = np.clip((patches - 0.7) * 6, 0, 1) * dice.choice((-2, 3))
        light = np.exp(patches * dice.uniform(0.03, 0.3))
        lit = canvas.picture * (light if canvas.picture.ndim == 2 else light[..., None])
        canvas.picture = cv2.convertScaleAbs(lit)
    if dice.chance(0.08):  # pools of lamplight, with darkness between
        light = (0.45 + 0.4 * _smooth_noise(dice, size, dice.randint(2, 4))).clip(0.12, 1.3)
        light = light if canvas.picture.ndim == 2 else light[..., None]
        canvas.picture, canvas.background = (
            cv2.convertScaleAbs(each * light) for each in (canvas.picture, canvas.background)
        )
    if dice.chance(0.04):
        _glare(canvas.picture, dice)
    if dice.chance(0.07):
        _streaks(canvas.picture, dice)


def develop(canvas: Canvas, dice: Dice, softness: float) -> None:
    """Exposure, blur, noise and compression. `softness` limits the blur, to spare small people."""
    night = dice.chance(0.15)
    gamma = dice.scale(1.0, 2.2) if night else dice.scale(0.6, 1.6)
    span = dice.scale(45, 170) if night else dice.uniform(140, 300)
    floor = dice.uniform(0, 20) if night else dice.uniform(-15, max(10, 240 - span))
    curve = floor + span * _LEVELS**gamma
    drift = dice.scale(0.85, 1.18) if dice.chance(0.25) else 1
    picture = cv2.LUT(canvas.picture, curve.clip(0, 255).astype(np.uint8))
    background = cv2.LUT(canvas.background, (curve * drift).clip(0, 255).astype(np.uint8))
    if dice.chance(0.45):
        across, down = (dice.uniform(0.3, softness) for _ in range(2))
        picture, background = (
            cv2.GaussianBlur(each, (0, 0), across, sigmaY=down) for each in (picture, background)
        )
    sigma = dice.scale(0.4, 5 if night else 7)
    picture, background = _noisy(picture, dice, sigma), _noisy(background, dice, sigma / 2)
    if dice.chance(0.3):
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, dice.randint(25, 80)])[1]
        picture = cv2.imdecode(packed, cv2.IMREAD_UNCHANGED)
    canvas.picture, canvas.background = picture, background


def difference_of(picture: Picture, background: Picture, shrink: float, gain: float = 1) -> Picture:
    """The second input, as it comes from a background model that is `shrink` times smaller."""
    size = picture.shape[1::-1]
    smalls = []
    for each in picture, background:
        left = shrink
        while left >= 1.7:  # halving first is what the detector does, and is fast
            each, left = cv2.resize(each, None, fx=0.5, fy=0.5), left / 2
        smalls.append(cv2.resize(each, (round(size[0] / shrink), round(size[1] / shrink))))
    return cv2.resize(difference_plane(smalls[0], smalls[1], gain), size)


@cache
def _noise_bank() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 3), np.float32)


def _noise(dice: Dice, shape: tuple[int, ...]) -> np.ndarray:
    top, left = dice.randrange(_NOISE_SIDE - shape[0]), dice.randrange(_NOISE_SIDE - shape[1])
    patch = _noise_bank()[top : top + shape[0], left : left + shape[1]]
    return patch if len(shape) == 3 else patch[..., 0]


def _smooth_noise(dice: Dice, size: tuple[int, ...], cells: int) -> np.ndarray:
    return cv2.resize(_noise(dice, (cells, cells)), size, interpolation=cv2.INTER_CUBIC)


def _noisy(picture: Picture, dice: Dice, sigma: float) -> Picture:
    return cv2.addWeighted(picture, 1, _noise(dice, picture.shape), sigma, 0, dtype=cv2.CV_8U)


def _glare(picture: Picture, dice: Dice) -> None:
    """A headlight or a torch."""
    height, width = picture.shape[:2]
    down, across = np.ogrid[:height, :width]
    squared = (across - dice.randrange(width)) ** 2 + (down - dice.randrange(height)) ** 2
    glow = 400 / (1 + squared / dice.scale(2, 12) ** 2)
    picture[:] = cv2.convertScaleAbs(picture + (glow if picture.ndim == 2 else glow[..., None]))


def _streaks(picture: Picture, dice: Dice) -> None:
    height, width = picture.shape[:2]
    drawn, near = picture.copy(), dice.chance(0.4)
    slant, length = dice.gauss(0, 0.4), dice.scale(5, 70)
    for _ in range(dice.randint(1, 3) if near else dice.randint(10, 50)):
        x, y = dice.randrange(width), dice.randrange(height)
        end = round(x + (dice.gauss(0, 1) if near else slant) * length), round(y + length)
        cv2.line(drawn, (x, y), end, (255,) * 3, dice.randint(2, 12) if near else 1, cv2.LINE_AA)
    opacity = dice.uniform(0.2, 0.9)
    cv2.addWeighted(drawn, opacity, picture, 1 - opacity, 0, picture)
