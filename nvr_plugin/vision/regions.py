"""Which parts of a frame to scan, at which scale, within a cap on work."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Size, smallest_person_px
from nvr_plugin.vision.lens import Lens
from nvr_plugin.vision.scale_map import Band, ScaleMap

SWEEP_SECONDS = 20.0  # leaves room inside the promised 30 s for frames that reach the cap

_MAX_BLOBS = 40
_LARGEST_OVER_BLOB = 3.0  # someone who resembles the background shows as a small blob
_BLOB_OVER_SMALLEST = 4.0  # a group shows as one large blob


@dataclass(frozen=True)
class Reach:
    """What a detector can do in one scan. Lengths are pixels of the scaled region."""

    person_px: float  # the size that it finds best
    spread: float  # the ratio of the largest to the smallest that it finds at one scale
    budget_px: int  # scanned a frame; raising it trades CPU for reaction time in busy scenes
    tile_px: int = 160  # the longest side of a region
    margin_px: float = 14  # context around movement
    sweeps: bool = True  # also looks, slowly, where nothing moves

    def finds(self, size_px: float) -> bool:
        return abs(math.log(size_px / self.person_px)) <= 0.75 * math.log(self.spread)


class Region(NamedTuple):
    window: Box
    scale: float  # scanned pixels per frame pixel

    @property
    def cost_px(self) -> float:
        return self.window.area * self.scale**2


def full_sweep(size: Size, lens: Lens, reach: Reach) -> list[Region]:
    """Tiles that cover every size of person at every place, the largest people first."""
    whole = Box.from_corners(0, 0, *size)
    person = smallest_person_px(size) * math.sqrt(reach.spread)
    levels = [person]
    while levels[-1] * math.sqrt(reach.spread) < max(size):
        levels.append(levels[-1] * reach.spread)
    return [
        tile
        for person in reversed(levels)
        for tile in _tiles(Region(whole, reach.person_px / person), lens, reach)
    ]


class RegionPlanner:
    """Spends each frame's budget on the sweep, then on people, then on movement."""

    def __init__(self, size: Size, lens: Lens, reach: Reach, scale_map: ScaleMap) -> None:
        self._size, self._lens, self._reach = size, lens, reach
        self._sweep = full_sweep(size, lens, reach)
        self._sweep_px = sum(tile.cost_px for tile in self._sweep)
        self._owed_px = self._sweep_px  # the first sweep goes as fast as the cap allows
        self._next_tile = self._turn = 0
        self.follow(scale_map)

    def follow(self, scale_map: ScaleMap) -> None:
        self.bands: list[Band] = scale_map.bands(
            smallest_person_px(self._size), max(self._size), self._size[1], self._reach.spread
        )

    def plan(self, people: Sequence[Box], blobs: Sequence[Box], seconds: float) -> list[Region]:
        """Regions for `people` to find again and for moving `blobs`, `seconds` after the last."""
        budget = float(self._reach.budget_px)
        sweep_budget = budget * (0.6 if people or blobs else 1)
        regions = self._sweep_tiles(seconds, sweep_budget) if self._reach.sweeps else []
        if not people and not blobs:
            return regions
        budget -= sum(region.cost_px for region in regions)
        waiting = [
            tile
            for region in self._wanted(people, blobs)
            for tile in _tiles(region, self._lens, self._reach)
        ]
        return regions + self._affordable(waiting, budget)

    def _sweep_tiles(self, seconds: float, budget: float) -> list[Region]:
        earned = self._sweep_px * seconds / SWEEP_SECONDS
        self._owed_px = min(self._sweep_px, self._owed_px + earned)
        tiles: list[Region] = []
        while (cost := self._sweep[self._next_tile].cost_px) <= self._owed_px + 1:
            if tiles and cost > budget:
                break
            tiles.append(self._sweep[self._next_tile])
            self._next_tile = (self._next_tile + 1) % len(self._sweep)
            self._owed_px, budget = self._owed_px - cost, budget - cost
        return tiles

    def _affordable(self, waiting: list[Region], budget: float) -> list[Region]:
        """The most urgent regions on half of the budget, and the rest in turns, so none starves."""
        if sum(region.cost_px for region in waiting) <= budget:
            return waiting
        chosen, reserve = [], budget / 2
        while waiting and budget - waiting[0].cost_px >= reserve:
            chosen.append(waiting.pop(0))
            budget -= chosen[-1].cost_px
        for _ in waiting:
            region = waiting[self._turn % len(waiting)]
            if region.cost_px > budget and chosen:
                break
            chosen.append(region)
            self._turn, budget = self._turn + 1, budget - region.cost_px
        return chosen

    def _wanted(self, people: Sequence[Box], blobs: Sequence[Box]) -> list[Region]:
        """One region for each person and each size that a blob may hide, likeliest first."""
        wishes = [(0.0, box, self._likeliest_size(box)) for box in people]
        for blob in sorted(blobs, key=lambda box: -box.area)[:_MAX_BLOBS]:
            wishes += [
                (1 + abs(math.log(size / blob.size)), blob, size) for size in self._sizes(blob)
            ]
        regions: list[Region] = []
        for _, box, size in sorted(wishes, key=lambda wish: wish[0]):
            if (region := self._around(box, size)).cost_px >= 1:  # not outside the frame
                _add(regions, region)
        return regions

    def _sizes(self, blob: Box) -> set[float]:
        start, end = self._lens.span(blob)
        sizes = {self._likeliest_size(blob)}  # the map is a prior, never a filter
        for band in self.bands:
            slack = band.largest / self._size[1] / 2
            if (
                band.start - slack <= end
                and start <= band.end
                and blob.size / _BLOB_OVER_SMALLEST <= band.largest
                and band.smallest <= blob.size * _LARGEST_OVER_BLOB
            ):
                sizes.add(band.typical)
        return sizes

    def _likeliest_size(self, box: Box) -> float:
        """The map's scale for someone as large as `box`, or else the sweep's."""
        smallest, spread = smallest_person_px(self._size), self._reach.spread
        size = max(box.size, smallest)
        for band in self.bands:
            if band.smallest <= size <= band.largest:
                return band.typical
        return smallest * spread ** (math.floor(math.log(size / smallest, spread)) + 0.5)

    def _around(self, box: Box, person: float) -> Region:
        scale = self._reach.person_px / person
        left, top, right, bottom = box.corners()
        margin = 2 * self._reach.margin_px / scale
        width, height = max(right - left, person / 2), max(bottom - top, person)
        return Region(Box(box.x, box.y, width + margin, height + margin).clipped(self._size), scale)


def _add(regions: list[Region], new: Region) -> None:
    """Join a region to one of its scale if scanning both at once costs no more."""
    left, top, right, bottom = new.window.corners()
    for index, (window, scale) in enumerate(regions):
        if scale == new.scale:
            other_left, other_top, other_right, other_bottom = window.corners()
            both = Box.from_corners(
                min(left, other_left),
                min(top, other_top),
                max(right, other_right),
                max(bottom, other_bottom),
            )
            if both.area <= 1.1 * (window.area + new.window.area):
                regions[index] = Region(both, scale)
                return
    regions.append(new)


def _tiles(region: Region, lens: Lens, reach: Reach) -> Iterator[Region]:
    """Cut a region to size, with overlaps that hold a person, and turn each tile upright."""
    window, scale = region
    side = reach.tile_px / scale
    overlap = min(side / 2, reach.person_px / scale)
    for y, height in _cuts(window.y, window.height, side, overlap):
        for x, width in _cuts(window.x, window.width, side, overlap):
            tile = Box(x, y, width, height, lens.angle_at(x, y))
            if tile.angle:  # the turned tile must still cover the upright one
                hull = Box.from_corners(*tile.corners())
                tile = Box(x, y, hull.width, hull.height, tile.angle)
            yield Region(tile, scale)


def _cuts(middle: float, length: float, side: float, overlap: float) -> list[tuple[float, float]]:
    if length <= side:
        return [(middle, length)]
    count = math.ceil((length - overlap) / (side - overlap))
    step = (length - overlap) / count
    return [(middle + (index - (count - 1) / 2) * step, step + overlap) for index in range(count)]
