"""Whether the number of confirmed people follows who is there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ARRIVAL_SECONDS, _PATIENCE_SECONDS, _LEAST_FRAMES = 1.5, 3.0, 3


class Presence(NamedTuple):
    """Where `least` is below `most`, someone is only partly in view."""

    start: float
    end: float
    least: int
    most: int


class Faults(NamedTuple):
    """The times of the frames with each fault."""

    too_few: list[float]
    too_many: list[float]


def faults_in(counts: dict[float, int], presence: Sequence[Presence], fps: float) -> Faults:
    """`counts` are by each frame's time. Outside every row of `presence`, any count is right."""
    times, counted = np.array([*counts]), np.array([*counts.values()])
    least, most = np.zeros(len(times)), np.full(len(times), np.inf)
    for row in presence:
        inside = (row.start <= times) & (times < row.end)
        least[inside], most[inside] = row.least, row.most
    arrival, patience = (max(s, _LEAST_FRAMES / fps) for s in (_ARRIVAL_SECONDS, _PATIENCE_SECONDS))
    faults = Faults([], [])
    for index, now in enumerate(times.tolist()):
        settled = slice(np.searchsorted(times, now - arrival + 1e-6) - 1, index + 1)
        recent = slice(np.searchsorted(times, now - patience - 1e-6), index + 1)
        if now >= arrival and counted[recent].max() < least[settled].min():
            faults.too_few.append(now)
        if counted[index] > most[recent].max():
            faults.too_many.append(now)
    return faults
