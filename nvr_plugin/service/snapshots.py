"""Chooses the best picture of each visit, and draws only those that are used."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from nvr_plugin.drawing import CONFIRMED, SMALL_SCREEN_ZOOM, canvas_of, draw_boxes
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.visits import Description

_CLEARLY_BETTER = 1.1
_PAUSE_SECONDS = 2.0
LONGEST_SIDE = 1920


def encode_jpeg(picture: Picture, longest_side: int = LONGEST_SIDE) -> bytes:
    if (scale := longest_side / max(picture.shape[:2])) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1])


def unsqueezed(picture: Picture, orientation: Orientation) -> Picture:
    """Stretched but not turned, since the page draws on it in fractions of the frame."""
    return replace(orientation, rotate=0).upright(picture)


class Shot(NamedTuple):
    visit_id: str
    label: str
    picture: Picture  # the frame as it came, with the visit's box
    orientation: Orientation


@dataclass
class _Best:
    label: str
    quality: float = 0.0
    sent_at: float = -math.inf
    unsent: tuple[Callable[[], Picture], tuple[int, int, int, int], Orientation] | None = None


class Snapshots:
    """The first picture goes out at once and better ones follow, so the last is the best."""

    def __init__(self) -> None:
        self._best: dict[str, _Best] = {}

    def offer(
        self, visit: Description, orientation: Orientation, colour: Callable[[], Picture]
    ) -> None:
        best, quality = (
            self._best.setdefault(visit.id, _Best(visit.label)),
            _quality(visit, orientation.frame_size),
        )
        if quality > best.quality * _CLEARLY_BETTER:
            best.quality, best.unsent = quality, (colour, visit.box, orientation)

    def due(self, now: float, ended: Collection[str]) -> list[Shot]:
        shots = []
        for visit_id, best in list(self._best.items()):
            if visit_id in ended:
                del self._best[visit_id]
            if best.unsent and (visit_id in ended or now - best.sent_at >= _PAUSE_SECONDS):
                (colour, box, orientation), best.unsent, best.sent_at = best.unsent, None, now
                canvas = canvas_of(colour())
                draw_boxes(canvas, np.array([box]), CONFIRMED, zoom=SMALL_SCREEN_ZOOM)
                shots.append(Shot(visit_id, best.label, canvas, orientation))
        # The newest message stays, so it should show someone who is still there.
        return sorted(shots, key=lambda shot: shot.visit_id not in ended)


def _quality(visit: Description, size: Size) -> float:
    """Clear, large and wholly in view."""
    left, top, right, bottom = visit.box
    cut_off = min(left, top, size[0] - right, size[1] - bottom) <= 1
    return visit.score * math.sqrt(visit.area / (size[0] * size[1])) * (0.5 if cut_off else 1.0)
