"""What in a frame has not always been there.

The background model forgets someone who lies still. So a frame is compared with plates from the
start and the end of the recordings: whoever came or went differs from one of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from model_export.adapt.steadiness import small_of
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size, smallest_person_px

_LEAST_CONTRAST = 20  # grey levels; less is compression, or light that drifts
_OTHER_LIGHT_SHARE = 0.25  # a plate that differs this widely is from another time of day
_SOME_PLATES = 0.4
_CHANGED_SHARE = 0.15


class Changes:
    def __init__(self, mask: Picture, size: Size) -> None:
        self._mask, self._size = mask, size

    def touch(self, box: Box) -> bool:
        inside = self._drawn([box]) > 0
        return bool(inside.any() and self._mask[inside].mean() > _CHANGED_SHARE)

    def without(self, boxes: Sequence[Box]) -> "Changes":
        grown = [box.grown(0.12 * box.size) for box in boxes]
        return Changes(self._mask & ~self._drawn(grown), self._size)

    def blobs(self) -> list[Box]:
        """The patches that are large enough to be a part of someone, largest first."""
        closed = cv2.morphologyEx(self._mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        step = self._size[0] / closed.shape[1]
        blobs = [
            Box.from_corners(left, top, left + width, top + height).scaled(step, step)
            for left, top, width, height, _ in cv2.connectedComponentsWithStats(closed)[2][
                1:
            ].tolist()
            if min(width, height) > 1
        ]
        least_px = smallest_person_px(self._size) / 2
        return sorted((blob for blob in blobs if blob.size >= least_px), key=lambda box: -box.area)

    def _drawn(self, boxes: Sequence[Box]) -> Picture:
        drawn, zoom = np.zeros_like(self._mask), self._mask.shape[1] / self._size[0]
        for x, y, width, height, angle in boxes:
            outline = cv2.boxPoints(((x, y), (width, height), np.degrees(angle))) * zoom
            cv2.fillConvexPoly(drawn, outline.astype(np.int32), 1)
        return drawn


class Compared(NamedTuple):
    arrived: Changes  # differs from most plates, so it is no part of the scene
    unsettled: Changes  # also what is on some plates and not on others


def compare(picture: Picture, own: Sequence[Picture], others: Sequence[Picture]) -> Compared:
    """Against the small plates of the frame's `own` recording, and of `others`."""
    small, size = small_of(picture), picture.shape[1::-1]
    masks = np.array([_differing(small, plate, size) for plate in (*own, *others)])
    shares = masks.mean(axis=(1, 2))
    alike = shares <= max(_OTHER_LIGHT_SHARE, shares.min())
    votes = masks[alike].mean(axis=0)
    unsettled = masks[: len(own)][alike[: len(own)]].any(axis=0) | (votes > _SOME_PLATES)
    return Compared(*(Changes(mask.astype(np.uint8), size) for mask in (votes > 0.5, unsettled)))


def _differing(small: Picture, plate: Picture, size: Size) -> Picture:
    background = Background(plate, size, 0, None)
    background.observe(small, 0, [])  # which follows a change of exposure
    reference = plate if background.relearned else background.picture
    return (cv2.absdiff(small, reference) > _LEAST_CONTRAST).astype(np.uint8)
