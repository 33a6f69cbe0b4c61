"""A random choice that keeps its type. NumPy's own goes through an array."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Option = TypeVar("Option")


def pick(
    rng: np.random.Generator, options: Sequence[Option], p: Sequence[float] | None = None
) -> Option:
    return options[int(rng.choice(len(options), p=p))]
