"""Which parts of a frame to scan, at which scale, within a cap on work."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Size, smallest_person_px
from nvr_plugin.vision.lens import Lens
from nvr_plugin.vision.scale_map import Band, ScaleMap

SWEEP_SECONDS = 20.0  # leaves room inside the promised 30 s for frames that reach the cap

_MAX_BLOBS = 40
_LARGEST_OVER_BLOB = 3.0  # someone who resembles the background shows as a small blob
_BLOB_OVER_SMALLEST = 4.0  # a group shows as one large blob

_Area = tuple[float, float, float, float, float]  # left, top, right, bottom and scale


@dataclass(frozen=True)
class Reach:
    """What a detector can do in one scan. Lengths are pixels of the scaled region."""

    person_px: float  # the size that it finds best
    spread: float  # the ratio of the largest to the smallest that it finds at one scale
    budget_px: int  # scanned a frame; raising it trades CPU for reaction time in busy scenes
    tile_px: int = 160  # the longest side of a region
    margin_px: float = 14  # context around movement
    overhead_px: int = 0  # what one more scan costs, beside its pixels
    sweeps: bool = True  # also looks, slowly, where nothing moves

    # Keep the scales of a cold start, and let the map pick only among them and their rows. With a
    # wide spread, a scale that moved to suit most people would leave small ones at its weak end.
    fixed_scales: bool = False

    def bands(self, scale_map: ScaleMap, size: Size) -> list[Band]:
        limits = smallest_person_px(size), max(size), size[1], self.spread
        learned = scale_map.bands(*limits)
        if not self.fixed_scales:
            return learned
        return [
            rung._replace(
                start=min(each.start for each in fits), end=max(each.end for each in fits)
            )
            for rung in ScaleMap().bands(*limits)
            if (fits := [each for each in learned if rung.shares_sizes_with(each)])
        ]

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
        self._smallest_px = smallest_person_px(size)
        self._sweep = full_sweep(size, lens, reach)
        self._sweep_px = sum(tile.cost_px for tile in self._sweep)
        self._owed_px = self._sweep_px  # the first sweep goes as fast as the cap allows
        self._next_tile = self._turn = 0
        self.follow(scale_map)

    def follow(self, scale_map: ScaleMap) -> None:
        self.bands = self._reach.bands(scale_map, self._size)
        self._scales = (
            self._reach.bands(ScaleMap(), self._size) if self._reach.fixed_scales else self.bands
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
        wishes = [(0.0, box, self._likeliest_size(box.size)) for box in people]
        for blob in sorted(blobs, key=lambda box: -box.area)[:_MAX_BLOBS]:
            size = blob.size
            wishes += [(1 + abs(math.log(each / size)), blob, each) for each in self._sizes(blob)]
        wishes.sort(key=itemgetter(0))
        reach, (frame_width, frame_height) = self._reach, self._size
        areas: list[_Area] = []
        for _, box, person in wishes:
            scale = reach.person_px / person
            left, top, right, bottom = box.corners()
            across = max(right - left, person / 2) / 2 + reach.margin_px / scale
            down = max(bottom - top, person) / 2 + reach.margin_px / scale
            left, right = max(box.x - across, 0), min(box.x + across, frame_width)
            top, bottom = max(box.y - down, 0), min(box.y + down, frame_height)
            if left < right and top < bottom:
                _add(areas, (left, top, right, bottom, scale), reach.overhead_px)
        return [Region(Box.from_corners(*area[:4]), area[4]) for area in areas]

    def _sizes(self, blob: Box) -> set[float]:
        (start, end), size = self._lens.span(blob), blob.size
        sizes = {self._likeliest_size(size)}  # the map is a prior, never a filter
        for band in self.bands:
            if (
                band.smallest <= size * _LARGEST_OVER_BLOB
                and size / _BLOB_OVER_SMALLEST <= band.largest
                and band.start - band.largest / self._size[1] / 2 <= end
                and start <= band.end
            ):
                sizes.add(band.typical)
        return sizes

    def _likeliest_size(self, size: float) -> float:
        """The map's scale for someone so large, or else the sweep's."""
        smallest, spread = self._smallest_px, self._reach.spread
        size = max(size, smallest)
        for band in self._scales:
            if band.smallest <= size <= band.largest:
                return band.typical
        return smallest * spread ** (math.floor(math.log(size / smallest, spread)) + 0.5)


def _add(areas: list[_Area], new: _Area, overhead_px: float) -> None:
    """Join an area to one of its scale if scanning both at once costs no more."""
    left, top, right, bottom, scale = new
    alone = (right - left) * (bottom - top) + overhead_px / scale**2
    for index, (x0, y0, x1, y1, other_scale) in enumerate(areas):
        if other_scale == scale:
            both = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1), scale
            if (both[2] - both[0]) * (both[3] - both[1]) <= 1.1 * (alone + (x1 - x0) * (y1 - y0)):
                areas[index] = both
                return
    areas.append(new)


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
