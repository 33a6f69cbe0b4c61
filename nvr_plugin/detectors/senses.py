"""One frame's answers to the tracker's questions."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.detectors.verifier import CLASSES, Verifier
from nvr_plugin.tracking.track import Look
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Floats
from nvr_plugin.vision.labels import Kind
from nvr_plugin.vision.movement import Movement
from nvr_plugin.vision.scene import Scene

MAX_VERIFIED = 3  # crops a frame; raising it confirms a crowd sooner, at a higher peak cost

_CHANGED_SHARE = 0.02
_LOOK_SIZE, _CLOTHES_SIZE = (16, 24), (4, 12)
_DARK_GREY = 20  # differences among darker shades are mostly noise


class FrameSenses:
    def __init__(
        self, scene: Scene, background: Background, movement: Movement, verifier: Verifier | None
    ) -> None:
        self._scene, self._background, self._movement = scene, background, movement
        self._verifier, self.answers = verifier, dict[Box, Floats]()
        self.background_is_new, self.has_verifier = background.relearned, verifier is not None
        self.background_is_young = background.is_young

    def has_changed(self, box: Box) -> bool:
        return self._background.changed_share(box) > _CHANGED_SHARE

    def foreground_share(self, box: Box) -> float:
        return self._background.foreground_share(box)

    def own_movement(self, trail: Sequence[Box], others: Sequence[Box]) -> tuple[float, float]:
        return self._movement.shares(trail, others)

    def view_has_moved(self) -> bool:
        return any(self._movement.view_shift)

    def is_at_edge(self, box: Box) -> bool:
        left, top, right, bottom = box.grown(0.1 * box.size).corners()
        width, height = self._scene.size
        return left < 0 or top < 0 or right > width or bottom > height

    def look_of(self, box: Box) -> Look:
        return self._scene.grey_patch(box, _LOOK_SIZE)

    def clothes_of(self, box: Box) -> Look:
        middle = Box(box.x, box.y, 0.5 * box.width, box.height, box.angle)
        shades = self._scene.grey_patch(middle, _CLOTHES_SIZE)
        return np.log(cv2.reduce(shades, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F) + _DARK_GREY)

    def resemblance(self, box: Box, look: Look) -> float:
        return float(_detail(self.look_of(box)) @ _detail(look))

    def is_lit(self, box: Box) -> bool:
        return cv2.mean(self._scene.grey_patch(box, _LOOK_SIZE))[0] > 1.5 * _DARK_GREY

    def verify(self, box: Box, kind: Kind) -> float | None:
        if self._verifier is None or (logits := self._logits(box)) is None:
            return None
        return self._verifier.odds(logits, box, self._scene.size[0], kind)

    def name(self, box: Box, kind: Kind) -> list[float] | None:
        logits = self._logits(box)
        return None if logits is None else [float(logits[CLASSES.index(e)]) for e in kind.labels]

    def _logits(self, box: Box) -> Floats | None:
        if self._verifier and box not in self.answers and len(self.answers) < MAX_VERIFIED:
            self.answers[box] = self._verifier.logits(self._scene.colour, box)
        return self.answers.get(box)


def _detail(look: Look) -> Floats:
    """What stays the same in any light, as a vector of length 1."""
    patch = look.astype("f")
    return cv2.normalize(patch - cv2.blur(patch, (7, 7)), None).ravel()
