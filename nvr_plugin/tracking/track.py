"""One track: its state, where it is going, and the three kinds of evidence about it."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from nvr_plugin.vision.boxes import Box

Look = np.ndarray  # a small picture of someone that is the same in any light

_SMOOTHING_SECONDS = 0.25
_COAST_SECONDS = 1.2
_VERDICTS_KEPT = 3


class State(Enum):
    TENTATIVE = auto()  # boxed, but not counted
    CONFIRMED = auto()  # a person who moves, or has just moved
    STATIONARY = auto()  # a person who keeps still, and is held while the place looks the same
    LOST = auto()  # a person who vanished in view, and is remembered
    ENDED = auto()  # seen to leave, or forgotten


@dataclass(eq=False, slots=True)
class Track:
    id: int
    box: Box  # where it was last seen
    born_at: float
    seen_at: float
    origin: Box  # where its present stretch of travel began
    state: State = State.TENTATIVE
    score: float = 0.0  # as reported
    clear_score: float = 0.0  # when last seen clearly
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second
    hits: int = 0
    misses: int = 0  # scans since the last hit
    scanned_at: float = -math.inf
    changed_at: float = -math.inf  # when the pixels in its box last changed

    # Appearance, in log odds
    history: float = 0.0  # a running mean of its detections
    verdict: float = 0.0  # a running mean of the verifier's answers
    verdicts: int = 0
    verified_at: float = -math.inf

    # Life
    life: float = 0.0  # rises with movement of its own, and sinks below zero without

    # Memory
    look: Look | None = None
    learned_box: Box | None = None  # where it stood when the background was learned with it in
    parted_at: float = -math.inf  # when another person last came out of its box

    @property
    def is_counted(self) -> bool:
        return self.state is State.CONFIRMED or self.state is State.STATIONARY

    @property
    def speed(self) -> float:
        """In its own sizes a second."""
        return math.hypot(*self.velocity) / self.box.size

    @property
    def travel(self) -> float:
        """How far it is from `origin`, in its own size. A box that only stretches has not moved."""
        box, origin = self.box, self.origin
        across = abs(box.x - origin.x) - abs(box.width - origin.width) / 2
        down = abs(box.y - origin.y) - abs(box.height - origin.height) / 2
        return max(across, down) / max(box.size, origin.size)

    def expected(self, now: float) -> Box:
        seconds = min(now - self.seen_at, _COAST_SECONDS)
        x, y, width, height, angle = self.box
        right, down = self.velocity
        return Box(x + right * seconds, y + down * seconds, width, height, angle)

    def move_to(self, box: Box, now: float) -> None:
        seconds, old = max(now - self.seen_at, 1e-3), self.box
        blend = -math.expm1(-seconds / _SMOOTHING_SECONDS)
        if 0.75 < box.size / old.size < 1 / 0.75:  # from the torso to the whole body is no step
            gain = max(blend * 0.8, 1 / max(self.hits, 1))
            right, down = self.velocity
            self.velocity = (
                right + gain * ((box.x - old.x) / seconds - right),
                down + gain * ((box.y - old.y) / seconds - down),
            )
        self.box, self.seen_at, self.misses = box, now, 0
        self.hits += 1

    def stay(self, now: float) -> None:
        self.seen_at, self.velocity, self.misses = now, (0.0, 0.0), 0
        self.score = self.clear_score

    def add_verdict(self, verdict: float, now: float) -> None:
        self.verdicts, self.verified_at = self.verdicts + 1, now
        self.verdict += (verdict - self.verdict) / min(self.verdicts, _VERDICTS_KEPT)
