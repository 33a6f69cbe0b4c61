"""What a detector can do in one scan, and so the scales at which it meets people of each size."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from nvr_plugin.vision.frames import Size, smallest_person_px
from nvr_plugin.vision.scale_map import Band, ScaleMap


class FixedScales(NamedTuple):
    """Fixed scales, given by what they make of the smallest person that is looked for."""

    swept_px: float  # at the sweep's finest scale
    moving_px: float  # at one finer scale, which is too dear for whole frames


@dataclass(frozen=True)
class ScanLimits:
    """Lengths are pixels of the scaled region."""

    person_px: float  # the size that it finds best
    spread: float  # the ratio of the largest to the smallest that it finds at one scale
    budget_px: int  # scanned a frame; raising it trades CPU for reaction time in busy scenes
    tile_px: int = 160  # the longest side of a region
    margin_px: float = 14  # context around movement
    overhead_px: int = 0  # what one more scan costs, beside its pixels
    sweeps: bool = True  # also looks, slowly, where nothing moves
    blob_over_smallest: float = 4.0  # a group shows as one large blob

    # With fixed scales, the map picks only among them and their rows. With a wide spread, a
    # scale that moved to suit most people would leave small ones at its weak end.
    fixed: FixedScales | None = None

    def swept(self, size: Size) -> list[Band]:
        """The sizes that each of the sweep's scales is for, from the smallest."""
        low = smallest_person_px(size)
        if self.fixed:
            low *= self.person_px / math.sqrt(self.spread) / self.fixed.swept_px
        count = max(1, math.ceil(math.log(max(size) / low, self.spread)))
        return [
            Band(low * self.spread**n, low * self.spread ** (n + 1), 0, 1) for n in range(count)
        ]

    def levels(self, size: Size) -> list[Band]:
        """The same for every scale that needs no map."""
        swept = self.swept(size)
        if not self.fixed:
            return swept
        typical = smallest_person_px(size) * self.person_px / self.fixed.moving_px
        return [Band(typical**2 / swept[0].smallest, swept[0].smallest, 0, 1), *swept]

    def bands(self, scale_map: ScaleMap, size: Size) -> list[Band]:
        """The scales worth scanning, and where."""
        learned = scale_map.bands(smallest_person_px(size), max(size), size[1], self.spread)
        if not self.fixed:
            return learned
        bands = []
        for index, level in enumerate(self.levels(size)):
            served = level if index else level._replace(smallest=0)
            if fits := [each for each in learned if served.shares_sizes_with(each)]:
                start, end = min(each.start for each in fits), max(each.end for each in fits)
                bands.append(level._replace(start=start, end=end))
        return bands

    def finds(self, size_px: float) -> bool:
        slack = self.spread**0.75
        least = 0.99 * self.fixed.swept_px if self.fixed else self.person_px / slack
        return least <= size_px <= self.person_px * slack
