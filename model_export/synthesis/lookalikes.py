"""Things that hang or wave where people would stand."""

import cv2
import numpy as np

from model_export.synthesis.cutouts import Cutout, cropped
from model_export.synthesis.dice import Dice
from nvr_plugin.vision.frames import Picture


def flag(dice: Dice, texture: Picture) -> Cutout:
    """Striped or printed cloth in folds, flying or limp: a flag, a banner or washing."""
    side = len(texture)
    down, across = np.mgrid[:side, :side].astype(np.float32) / side
    stripes = ((down if dice.chance(0.6) else across) * dice.choice((1, 2, 3, 7, 13))).astype(int)
    dyes = np.array([[dice.choice((20, 60, 200, 240)) for _ in range(3)] for _ in range(3)], "B")
    cloth = dyes[stripes % dice.randint(2, 3)]
    if dice.chance(0.4):
        cloth[: side // 2, : side * 2 // 5] = dyes[2]
    cloth = cloth if texture.ndim == 3 else cloth[..., 0]
    printed = dice.choice((0.05, 0.2, 0.8))
    cloth = cv2.addWeighted(cloth, 1 - printed, texture, printed, 0)
    folds = np.sin(dice.uniform(8, 30) * (across + dice.gauss(0, 0.4) * down) + dice.uniform(0, 6))
    width, droop = dice.uniform(0.25, 0.9), dice.uniform(0, 1.2)
    x = (across - 0.05 + dice.uniform(0, 0.04) * np.sin(9 * down + dice.uniform(0, 6))) / width
    y = (down - droop * width * x * 0.4 + dice.uniform(0, 0.05) * folds) / dice.uniform(0.5, 0.9)
    x, y = (x * side).astype(np.float32), (y * side).astype(np.float32)
    alpha = cv2.remap(np.full((side, side), 255, np.uint8), x, y, cv2.INTER_LINEAR)
    cloth = cv2.remap(cloth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shade = 0.8 + dice.uniform(0.05, 0.3) * folds
    cloth = cv2.convertScaleAbs(cloth * (shade[..., None] if cloth.ndim == 3 else shade))
    if dice.chance(0.5):
        pole = slice(None), slice(side // 25, side // 25 + 2)
        cloth[pole], alpha[pole] = dice.randrange(256), 255
    return cropped(cloth, alpha) or Cutout(cloth, alpha)


def hung_up(garment: Cutout, dice: Dice) -> Cutout:
    """Clothes as on a hook, which gathers their shoulders into a point."""
    height, width = garment.alpha.shape
    down, across = np.mgrid[:height, :width].astype(np.float32)
    top = dice.uniform(0.25, 1)
    gathered = top + (1 - top) * np.minimum(down / (height * dice.uniform(0.15, 0.7)), 1)
    across = ((across - width / 2) / gathered + width / 2).astype(np.float32)
    picture, alpha = (
        cv2.remap(plane, across, down, cv2.INTER_LINEAR)
        for plane in (garment.picture, garment.alpha)
    )
    return cropped(picture, alpha) or garment


def pied(fur: Picture, dice: Dice) -> Picture:
    """Black fur with white markings where it was lightest. It shows little but its shape."""
    smooth = cv2.blur(fur, (max(1, len(fur) // 12),) * 2)
    is_white = smooth > np.quantile(smooth, dice.uniform(0.6, 1))
    markings = cv2.blur(is_white * np.uint8(dice.randint(120, 200)), (3, 3))
    return cv2.addWeighted(fur, dice.uniform(0.05, 0.3), markings, 1, 0)


def shadow_of(cutout: Cutout, dice: Dice) -> Cutout:
    softness = max(1, round(cutout.size * dice.uniform(0.02, 0.08)))
    alpha = cv2.blur(cutout.alpha, (softness, softness))
    return Cutout(
        np.zeros_like(cutout.picture), cv2.convertScaleAbs(alpha, alpha=dice.uniform(0.2, 0.45))
    )
