"""People and things with their outlines, ready to paste."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.dice import Dice
from nvr_plugin.vision.frames import Picture

_LEAST_SIDE_PX = 36


@dataclass(frozen=True)
class Cutout:
    picture: Picture
    alpha: Picture

    @property
    def size(self) -> int:
        return max(self.alpha.shape)

    def posed(self, size_px: float, degrees: float, stretch: float, mirror: bool) -> "Cutout":
        """Resized to a longer side of about `size_px`, turned, and cropped tightly again."""
        height, width = self.alpha.shape
        zoom = size_px / self.size
        size = max(2, round(width * zoom * stretch)), max(2, round(height * zoom))
        smoothing = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
        planes = [cv2.resize(p, size, interpolation=smoothing) for p in (self.picture, self.alpha)]
        if mirror:
            planes = [cv2.flip(plane, 1) for plane in planes]
        if abs(degrees) < 2:
            return Cutout(*planes)
        side = math.ceil(math.hypot(*size))
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
        turn[:, 2] += (side - size[0]) / 2, (side - size[1]) / 2
        picture = cv2.warpAffine(planes[0], turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
        return cropped(picture, cv2.warpAffine(planes[1], turn, (side, side))) or Cutout(*planes)

    def relit(self, gain: float, mean: float) -> "Cutout":
        channels = np.atleast_3d(self.picture).shape[2]
        offset = mean - gain * fmean(cv2.mean(self.picture, self.alpha)[:channels])
        return Cutout(cv2.addWeighted(self.picture, gain, self.picture, 0, offset), self.alpha)


def cut_from(sample: Sample, *labels: Label, whole: bool = False) -> Iterator[Cutout]:
    """What has one of the labels, is outlined well, and touches nothing else that is outlined.

    With `whole`, the picture's edge must not cut it either.
    """
    if sample.masks is None:
        return
    if sample.kind == "cutout":
        if len(sample.boxes) and sample.boxes[0, 4] in labels:
            yield Cutout(sample.picture, sample.masks)
        return
    height, width = sample.masks.shape
    boxes = sample.boxes.round().astype(int).clip(0).tolist()
    for index, (left, top, right, bottom, kind) in enumerate(boxes):
        size = max(right - left, bottom - top)
        is_cut = min(left, top, width - right, height - bottom) <= 1
        if kind not in labels or size < _LEAST_SIDE_PX or (whole and is_cut):
            continue
        alpha = (sample.masks[top:bottom, left:right] == index + 1).astype(np.uint8) * 255
        cutout = cropped(sample.picture[top:bottom, left:right], alpha) if alpha.size else None
        if cutout is None or cutout.alpha.size < 0.8 * alpha.size or alpha.mean() < 0.3 * 255:
            continue
        others = np.count_nonzero(sample.masks[top:bottom, left:right]) - np.count_nonzero(alpha)
        if others < 0.05 * alpha.size:
            yield Cutout(cutout.picture, cv2.blur(cutout.alpha, (2, 2) if size < 90 else (3, 3)))


def shape(dice: Dice, texture: Picture) -> Cutout:
    """A thing of no kind: a door, a bin, a bag, a bush."""
    height = texture.shape[0]
    width = min(texture.shape[1], round(height * dice.scale(0.2, 1.3)))
    alpha = np.zeros((height, width), np.uint8)
    for _ in range(dice.randint(1, 4)):
        corners = [
            (dice.randrange(width), dice.randrange(height)) for _ in range(dice.randint(4, 9))
        ]
        cv2.fillConvexPoly(alpha, cv2.convexHull(np.array(corners, np.int32)), 255, cv2.LINE_AA)
    if dice.chance(0.2):
        alpha[:] = 255
    return cropped(texture[:, :width], alpha) or Cutout(
        texture, np.full(texture.shape[:2], 255, "B")
    )


def branch(dice: Dice, texture: Picture) -> Cutout:
    """A spray of leaves."""
    side = texture.shape[0]
    shade, alpha = np.zeros((2, side, side), np.uint8)
    leaf, grey = side * dice.scale(0.025, 0.2), dice.uniform(25, 150)
    spread_x, spread_y = side * dice.uniform(0.06, 0.25), side * dice.uniform(0.12, 0.25)
    for _ in range(min(70, round(dice.uniform(0.5, 2) * spread_x * spread_y * 3 / leaf**2) + 3)):
        centre = side / 2 + dice.gauss(0, spread_x), side / 2 + dice.gauss(0, spread_y)
        length = 2 * leaf * dice.uniform(0.6, 1.4)
        ellipse = centre, (length, length * dice.uniform(0.25, 0.8)), dice.uniform(0, 180)
        cv2.ellipse(shade, ellipse, grey * dice.scale(0.55, 1.7), -1)
        cv2.ellipse(alpha, ellipse, 255, -1)
    if texture.ndim == 3:
        shade = cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR)
    picture = cv2.addWeighted(shade, 0.85, texture, dice.uniform(0, 0.3), 0)
    return cropped(picture, cv2.blur(alpha, (2, 2))) or Cutout(picture, alpha)


def cropped(picture: Picture, alpha: Picture) -> Cutout | None:
    left, top, width, height = cv2.boundingRect((alpha > 96).astype(np.uint8))
    place = slice(top, top + height), slice(left, left + width)
    return Cutout(picture[place], alpha[place]) if min(width, height) > 1 else None
