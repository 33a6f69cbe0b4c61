"""The Hough windows map (HWM): how large people are at each place, and the scales to scan."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

POSITIONS = 24
SIZES = 29
SIZE_STEP = 2**0.25
SMALLEST_SHARE = 1 / 32  # of the frame's height; the largest is four frames high

_HALF_LIFE_SECONDS = 6 * 3600
_PRIOR_VOTES = 1.0  # spread over every size and place; some fifty real votes outweigh it
_SPLIT_SHARE = 0.2  # T in Algorithm 1
_NEARLY_ALL = 0.98
_FIRST_BAND_SHARE = 0.3


class Band(NamedTuple):
    """People of these sizes (in frame pixels) stand between these positions (0 to 1)."""

    smallest: float
    largest: float
    start: float
    end: float

    @property
    def typical(self) -> float:
        return math.sqrt(self.smallest * self.largest)

    def shares_sizes_with(self, other: "Band") -> bool:
        return min(self.largest, other.largest) > 1.01 * max(self.smallest, other.smallest)


class ScaleMap:
    """Votes for (size, position of the feet). Sizes are shares of the frame's height."""

    def __init__(self, votes: NDArray[np.float64] | None = None) -> None:
        self.votes = np.zeros((SIZES, POSITIONS)) if votes is None else votes

    def vote(self, size_share: float, position: float, weight: float = 1.0) -> None:
        row = min(max(int(position * POSITIONS), 0), POSITIONS - 1)
        self.votes[_size_index(size_share), row] += weight

    def fade(self, seconds: float) -> None:
        self.votes *= 0.5 ** (seconds / _HALF_LIFE_SECONDS)

    def bands(self, smallest: float, largest: float, height: int, spread: float) -> list[Band]:
        """Algorithm 1, for a detector that finds sizes within `spread`:1 at one scale."""
        first, last = _size_index(smallest / height), _size_index(largest / height)
        votes = self.votes[first : max(first, last) + 1]
        votes = votes + _PRIOR_VOTES / votes.size
        steps = max(1, round(math.log(spread, SIZE_STEP)))
        unit = height * SMALLEST_SHARE * SIZE_STEP**first
        by_size = votes.sum(axis=1).tolist()
        return [
            Band(unit * SIZE_STEP**low, unit * SIZE_STEP**high, *_grow(votes[low:high].sum(axis=0)))
            for low, high in _split(by_size, 0, len(by_size), steps)
        ]


def _size_index(size_share: float) -> int:
    index = math.floor(math.log(max(size_share, SMALLEST_SHARE) / SMALLEST_SHARE, SIZE_STEP))
    return min(index, SIZES - 1)


def _split(by_size: list[float], low: int, high: int, steps: int) -> list[tuple[int, int]]:
    """Halve a range of sizes until one scale finds nearly all of it."""
    total, inside = sum(by_size), sum(by_size[low:high])
    if inside < (1 - _NEARLY_ALL) * total:
        return []
    if high - low <= steps:
        return [(low, high)]
    start = max(range(low, high - steps + 1), key=lambda at: sum(by_size[at : at + steps]))
    covered = sum(by_size[start : start + steps]) >= _NEARLY_ALL * inside
    # The paper splits a popular size further, which only pays when a scale finds one size.
    popular = steps == 1 and max(by_size[low:high]) >= _SPLIT_SHARE * total
    if covered and not popular:
        return [(start, start + steps)]
    middle = (low + high) // 2
    return _split(by_size, low, middle, steps) + _split(by_size, middle, high, steps)


def _grow(by_position: NDArray[np.float64]) -> tuple[float, float]:
    """Widen a band from around its peak until it holds nearly all the votes."""
    votes = by_position.tolist()
    peak, half = votes.index(max(votes)), round(_FIRST_BAND_SHARE * POSITIONS / 2)
    start, end = max(0, peak - half), min(POSITIONS, peak + half)
    while sum(votes[start:end]) < _NEARLY_ALL * sum(votes):
        if sum(votes[:start]) > sum(votes[end:]):
            start -= 1
        else:
            end += 1
    return start / POSITIONS, end / POSITIONS
