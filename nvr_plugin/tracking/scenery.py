"""What a camera's own view offers that is nobody: things that never move, and restless places."""

import math
from collections import deque

from nvr_plugin.vision.boxes import Box, iou, shared_area

_REMEMBER_SECONDS = 600.0
_MAX_LOOK_ALIKES = 32
_CLUTTER_SECONDS, _FEW, _MAX_CLUTTER = 60.0, 5, 100


class Scenery:
    def __init__(self) -> None:
        self._look_alikes: dict[Box, float] = {}
        self._failures: deque[tuple[Box, float]] = deque(maxlen=_MAX_CLUTTER)

    def note_look_alike(self, box: Box, now: float) -> None:
        """A poster, a dummy or a coat, which must not start afresh each time leaves hide it."""
        others = [each for each in self._look_alikes.items() if iou(each[0], box) < 0.6]
        self._look_alikes = dict([*others, (box, now)][-_MAX_LOOK_ALIKES:])

    def has_look_alike(self, box: Box, now: float) -> bool:
        return any(
            now - seen_at < _REMEMBER_SECONDS and shared_area(known, box) > 0.4 * box.area
            for known, seen_at in self._look_alikes.items()
        )

    def forget(self, box: Box) -> None:
        """What was there has proved to be someone."""
        self._look_alikes = {b: at for b, at in self._look_alikes.items() if iou(b, box) < 0.3}

    def note_failure(self, box: Box, now: float) -> None:
        """A track that came to nothing."""
        self._failures.append((box, now))

    def clutter(self, box: Box, now: float) -> float:
        """In log odds. Where hundreds of tracks arise, as in leaves, one will be lucky."""
        near = sum(
            now - at < _CLUTTER_SECONDS and math.dist(box[:2], other[:2]) < box.size + other.size
            for other, at in self._failures
        )
        return math.log1p(near / _FEW)
