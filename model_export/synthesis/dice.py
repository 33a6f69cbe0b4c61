"""The random choices of synthesis."""

import math
import random


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """A value whose logarithm is uniform."""
        return math.exp(self.uniform(math.log(low), math.log(high)))
