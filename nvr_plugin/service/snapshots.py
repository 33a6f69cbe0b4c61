"""Chooses the best picture of each visit, and encodes only those that are sent."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from nvr_plugin.drawing import CONFIRMED, canvas_of, draw_boxes
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.visits import Description

_CLEARLY_BETTER = 1.1
_PAUSE_SECONDS = 2.0
_LONGEST_SIDE = 1920


def encode_jpeg(picture: Picture) -> bytes:
    if (scale := _LONGEST_SIDE / max(picture.shape[:2])) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1])


@dataclass
class _Best:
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
            self._best.setdefault(visit.id, _Best()),
            _quality(visit, orientation.frame_size),
        )
        if quality > best.quality * _CLEARLY_BETTER:
            best.quality, best.unsent = quality, (colour, visit.box, orientation)

    def due(self, now: float, ended: Iterable[str]) -> list[bytes]:
        finished = [self._best.pop(visit_id) for visit_id in ended if visit_id in self._best]
        rested = [best for best in self._best.values() if now - best.sent_at >= _PAUSE_SECONDS]
        pictures = []
        for best in finished + rested:
            if best.unsent:
                (colour, box, orientation), best.unsent, best.sent_at = best.unsent, None, now
                canvas = canvas_of(colour())
                draw_boxes(canvas, np.array([box]), CONFIRMED)
                pictures.append(encode_jpeg(orientation.upright(canvas)))
        return pictures


def _quality(visit: Description, size: Size) -> float:
    """Clear, large and wholly in view."""
    left, top, right, bottom = visit.box
    cut_off = min(left, top, size[0] - right, size[1] - bottom) <= 1
    return visit.score * math.sqrt(visit.area / (size[0] * size[1])) * (0.5 if cut_off else 1.0)
