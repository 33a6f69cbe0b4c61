"""Which parts of a frame to scan, at which scale, within a cap on work."""

import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from nvr_plugin.vision.boxes import Box, is_covered
from nvr_plugin.vision.frames import Size, smallest_person_px
from nvr_plugin.vision.lens import Lens
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scales import ScanLimits

SWEEP_SECONDS = 20.0  # leaves room inside the promised 30 s for frames that reach the cap

_MAX_BLOBS = 40
_NEIGHBOUR_OVER_SMALLEST = 3.0
_LARGEST_OVER_BLOB = 3.0  # someone who resembles the background shows as a small blob
_SPECK_SHARE = 0.6  # of the smallest person's height; a lower blob is at most a part of someone
_SLOW_FRAME_BUDGET = 1.5  # with seconds between frames, the sweep alone takes half of a budget
_TURNS_SHARE = 0.25
_LEAST_ZOOM = 0.65

_Area = tuple[float, float, float, float, float]  # left, top, right, bottom and scale


class Region(NamedTuple):
    window: Box
    scale: float  # scanned pixels per frame pixel

    @property
    def cost_px(self) -> float:
        return self.window.area * self.scale**2

    def shows(self, box: Box) -> bool:
        return is_covered(box, [self.window], 0.7)


def full_sweep(size: Size, lens: Lens, limits: ScanLimits) -> list[Region]:
    """Tiles that cover every size of person at every place, the largest people first."""
    whole = Box.from_corners(0, 0, *size)
    return [
        tile
        for level in reversed(limits.swept(size))
        for tile in _tiles(Region(whole, limits.person_px / level.typical), lens, limits)
    ]


class RegionPlanner:
    """Spends each frame's budget on the sweep, then on people, then on movement."""

    def __init__(self, size: Size, lens: Lens, limits: ScanLimits, *scale_maps: ScaleMap) -> None:
        self._size, self._lens, self._limits = size, lens, limits
        self._levels = limits.levels(size)
        self._speck_px = _SPECK_SHARE * smallest_person_px(size)
        self._sweep = full_sweep(size, lens, limits)
        self._sweep_px = sum(tile.cost_px for tile in self._sweep)
        self._credit_px = self._sweep_px  # the first sweep goes as fast as the cap allows
        self._next_tile = self._turn = 0
        self.follow(*scale_maps)

    def follow(self, *scale_maps: ScaleMap) -> None:
        self.bands = [band for each in scale_maps for band in self._limits.bands(each, self._size)]

    def plan(self, people: Sequence[Box], blobs: Sequence[Box], seconds: float) -> list[Region]:
        """Regions for `people` to find again and for moving `blobs`, `seconds` after the last."""
        budget = self._limits.budget_px * min(max(seconds, 1), _SLOW_FRAME_BUDGET)
        sweep_budget = budget * (0.6 if people or blobs else 1)
        regions = self._sweep_tiles(seconds, sweep_budget) if self._limits.sweeps else []
        if not people and not blobs:
            return regions
        budget -= sum(region.cost_px for region in regions)
        waiting = [
            tile
            for region in self._wanted(people, blobs)
            for tile in _tiles(region, self._lens, self._limits)
            if not any(_shows(swept, tile) for swept in regions)
        ]
        return regions + self._affordable(waiting, budget)

    def _sweep_tiles(self, seconds: float, budget: float) -> list[Region]:
        earned = self._sweep_px * seconds / SWEEP_SECONDS
        self._credit_px = min(self._sweep_px, self._credit_px + earned)
        tiles: list[Region] = []
        while (cost := self._sweep[self._next_tile].cost_px) <= self._credit_px + 1:
            if tiles and cost > budget:
                break
            tiles.append(self._sweep[self._next_tile])
            self._next_tile = (self._next_tile + 1) % len(self._sweep)
            self._credit_px, budget = self._credit_px - cost, budget - cost
        return tiles

    def _affordable(self, waiting: list[Region], budget: float) -> list[Region]:
        """Over budget, all are scanned more coarsely, and if need be only the most urgent ones.

        Part of the budget then goes round in turns, so that no region starves.
        """
        overhead_px = self._limits.overhead_px / 2
        for_pixels = budget - overhead_px * len(waiting)
        share = for_pixels / (sum(region.cost_px for region in waiting) + 1)
        if share >= 1:
            return waiting
        if self._limits.fixed:
            zoom = max(math.sqrt(max(share, 0)), _LEAST_ZOOM)
            waiting = [Region(window, scale * zoom) for window, scale in waiting]
        costs = {region: region.cost_px + overhead_px for region in waiting}
        chosen: list[Region] = []
        for_urgent = budget * (1 - _TURNS_SHARE)
        for _ in waiting:
            region = waiting[self._turn % len(waiting)]
            if chosen and budget - costs[region] < for_urgent:
                break
            chosen.append(region)
            self._turn, budget = self._turn + 1, budget - costs[region]
        for region, cost in costs.items():
            if cost <= budget and region not in chosen:
                chosen.append(region)
                budget -= cost
        return chosen

    def _wanted(self, people: Sequence[Box], blobs: Sequence[Box]) -> list[Region]:
        """One region for each person and each size that a blob may hide, likeliest first."""
        wishes = [(0.0, box, self._likeliest_size(box.size)) for box in people]
        for blob in sorted(blobs, key=lambda box: -box.area)[:_MAX_BLOBS]:
            size, sizes = blob.size, self._sizes(blob)
            if self._limits.fixed:
                least = _neighbour_size(blob, people) / _NEIGHBOUR_OVER_SMALLEST
                sizes = {each for each in sizes if each > least}
            wishes += [(1 + abs(math.log(each / size)), blob, each) for each in sizes]
        wishes.sort(key=itemgetter(0))
        limits, (frame_width, frame_height) = self._limits, self._size
        areas: list[_Area] = []
        for _, box, person in wishes:
            scale = limits.person_px / person
            left, top, right, bottom = box.corners()
            across = max(right - left, person / 2) / 2 + limits.margin_px / scale
            down = max(bottom - top, person) / 2 + limits.margin_px / scale
            left, right = max(box.x - across, 0), min(box.x + across, frame_width)
            top, bottom = max(box.y - down, 0), min(box.y + down, frame_height)
            if left < right and top < bottom:
                _add(areas, (left, top, right, bottom, scale), limits.overhead_px)
        return [Region(Box.from_corners(*area[:4]), area[4]) for area in areas]

    def _sizes(self, blob: Box) -> set[float]:
        size = blob.size
        is_fragment = size < self._levels[0].largest and blob.height < max(
            blob.width, self._speck_px
        )
        if self._limits.fixed and is_fragment:  # too unlike a person for the dearest scale
            return {self._levels[1].typical}
        start, end = self._lens.span(blob)
        sizes = {self._likeliest_size(size)}  # the map is a prior, never a filter
        for band in self.bands:
            if (
                band.smallest <= size * _LARGEST_OVER_BLOB
                and size / self._limits.blob_over_smallest <= band.largest
                and band.start - band.largest / self._size[1] / 2 <= end
                and start <= band.end
            ):
                sizes.add(band.typical)
        return sizes

    def _likeliest_size(self, size: float) -> float:
        """The map's scale for someone so large, or else the sweep's."""
        size = max(size, self._levels[0].smallest)
        for band in (*self.bands, *self._levels):
            if band.smallest <= size <= band.largest:
                return band.typical
        return self._levels[-1].typical


def _shows(swept: Region, tile: Region) -> bool:
    is_alike = swept.scale == tile.scale and swept.window.angle == tile.window.angle
    return is_alike and is_covered(tile.window, [swept.window], 0.9)


def _neighbour_size(blob: Box, people: Sequence[Box]) -> float:
    """A little movement beside someone is their shadow, or a limb, or someone of like size."""
    near = (each.size for each in people if math.dist(each[:2], blob[:2]) < each.size)
    return max(near, default=0)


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


def _tiles(region: Region, lens: Lens, limits: ScanLimits) -> Iterator[Region]:
    """Turn a region upright and cut it to size, with overlaps that hold a person."""
    window, scale = region
    side, person = limits.tile_px / scale, limits.person_px / scale
    overlap = min(side / 2, person)
    for view in lens.upright_views(window, person):
        if view.size <= side:
            yield Region(view, scale)
            continue
        for down, height in _cuts(view.height, side, overlap):
            for right, width in _cuts(view.width, side, overlap):
                yield Region(Box(*view.point(right, down), width, height, view.angle), scale)


def _cuts(length: float, side: float, overlap: float) -> list[tuple[float, float]]:
    """The offset from the middle, and the length, of each piece."""
    if length <= side:
        return [(0.0, length)]
    count = math.ceil((length - overlap) / (side - overlap))
    step = (length - overlap) / count
    return [((index - (count - 1) / 2) * step, step + overlap) for index in range(count)]
