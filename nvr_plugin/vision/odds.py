"""Between chances and log odds, in which evidence adds up."""

import math

_SUREST = 1e-4


def log_odds(chance: float) -> float:
    chance = min(max(chance, _SUREST), 1 - _SUREST)
    return math.log(chance / (1 - chance))


def chance_of(odds: float) -> float:
    return 0.5 + math.tanh(odds / 2) / 2
