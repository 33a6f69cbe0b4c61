"""One track: its state, where it is going, and the three kinds of evidence about it."""

import math
from collections import deque
from dataclasses import dataclass, field
from enum import IntEnum, auto

import numpy as np

from nvr_plugin.tracking.motion import Motion
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection
from nvr_plugin.vision.labels import PERSON, Kind, LabelName

Look = np.ndarray  # a small picture of someone

CLEAR_SCORE = 0.75  # above Frigate's default threshold

_VERDICTS_KEPT = 3
_TRAIL_SECONDS = 0.35
_NO_TIME_SECONDS = 0.01


class State(IntEnum):
    TENTATIVE = auto()  # boxed, but not counted
    CONFIRMED = auto()  # a person who moves, or has just moved
    STATIONARY = auto()  # a person who keeps still, and is held while the place looks the same
    LOST = auto()  # a person who vanished in view, and is remembered
    ENDED = auto()  # seen to leave, or forgotten


_COUNTED = State.CONFIRMED, State.STATIONARY


@dataclass(eq=False, slots=True)
class Track:
    id: int
    motion: Motion
    born_at: float
    seen_at: float
    origin: Box  # where its present stretch of travel began
    kind: Kind = PERSON
    state: State = State.TENTATIVE
    score: float = 0.0  # as reported
    clear_score: float = 0.0  # when last seen clearly
    earlier: deque[tuple[float, Box]] = field(default_factory=lambda: deque(maxlen=8))
    hits: int = 0
    misses: int = 0  # scans since the last hit
    scanned_at: float = -math.inf
    changed_at: float = -math.inf  # when the pixels in its box last changed

    # Appearance, in log odds
    history: float = 0.0  # a running mean of its detections
    verdict: float = 0.0  # a running mean of the verifier's answers
    verdicts: int = 0
    verified_at: float = -math.inf
    rechecked_at: float = -math.inf  # when an answer could last have refused it

    label: LabelName | None = None  # once it is known; it never changes after that
    votes: dict[LabelName, float] = field(default_factory=dict)  # summed over its looks

    # Life
    life: float = 0.0  # rises with movement of its own, and sinks below zero without
    support: float = 0.0  # how far it has looked like a person while alive, summed over frames

    # Memory
    look: Look | None = None
    passed_look: Look | None = None  # when it last passed the recheck on settling
    clothes: Look | None = None
    learned_box: Box | None = None  # where it stood when the background was learned with it in
    is_parked: bool = False
    missing_for: float = 0.0  # seconds for which its parking place has been seen empty
    parted_at: float = -math.inf  # when it and another track last came out of one box

    @property
    def box(self) -> Box:
        """Where it was last seen."""
        return self.motion.box

    @property
    def is_counted(self) -> bool:
        return self.state in _COUNTED

    @property
    def held_score(self) -> float:
        return max(self.clear_score, CLEAR_SCORE)

    @property
    def speed(self) -> float:
        """In its own sizes a second."""
        return math.hypot(*self.motion.velocity) / self.box.size

    @property
    def travel(self) -> float:
        """How far it is from `origin`, in its own size. A box that only stretches has not moved."""
        box, origin = self.box, self.origin
        across = abs(box.x - origin.x) - abs(box.width - origin.width) / 2
        down = abs(box.y - origin.y) - abs(box.height - origin.height) / 2
        return max(across, down) / max(box.size, origin.size)

    def expected(self, now: float) -> Box:
        return self.motion.after(now - self.seen_at) if self.changed_at > self.seen_at else self.box

    def trail(self, now: float) -> list[Box]:
        """The boxes that it has just left, and then its own. Movement in them is its doing."""
        return [box for left_at, box in self.earlier if now - left_at < _TRAIL_SECONDS] + [self.box]

    def move_to(self, detection: Detection, now: float) -> None:
        if self.hits and not (self.is_parked and self.changed_at > self.seen_at):
            self.earlier.append((now, self.box))
            # Scans of the same pixels differ only by noise, so the filter averages them.
            seconds = now - self.seen_at if self.changed_at > self.seen_at else _NO_TIME_SECONDS
            self.motion.correct(*detection, seconds)
        self.seen_at, self.hits, self.misses = now, self.hits + 1, 0
        self.missing_for = 0.0

    def stay(self, now: float) -> None:
        self.motion.stop()
        self.seen_at, self.misses, self.score = now, 0, self.held_score

    def add_verdict(self, verdict: float, now: float) -> None:
        self.verdicts, self.verified_at = self.verdicts + 1, now
        self.verdict += (verdict - self.verdict) / min(self.verdicts, _VERDICTS_KEPT)
