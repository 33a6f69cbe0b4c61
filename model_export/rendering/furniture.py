"""Things that stand about, each built round the origin from simple solids."""

from collections.abc import Callable

import numpy as np

from model_export.rendering.materials import Material, random_cloth, random_colour
from model_export.rendering.meshes import SOLID_NAMES, Mesh, join, solid
from model_export.rendering.picking import pick

SEAT_HEIGHT_M = 0.42


def random_finish(rng: np.random.Generator) -> Material:
    """Paint, wood or plastic."""
    return Material(
        random_colour(rng, 0.1), grain=rng.uniform(0, 0.2), grain_size_m=(0.6, 0.2, 0.1)
    )


def _legs(width: float, height: float, depth: float, material: Material) -> list[Mesh]:
    return [
        solid("box", (x * width, height / 2, z * depth), (0.05, height, 0.05), material)
        for x in (-0.46, 0.46)
        for z in (-0.46, 0.46)
    ]


def _clutter(rng: np.random.Generator, width: float, level: float, depth: float) -> list[Mesh]:
    """Odds and ends on a surface."""
    things = []
    for _ in range(rng.integers(1, int(3 + 6 * width * depth))):
        size = rng.uniform(0.07, 0.42, 3) * (1, pick(rng, [0.15, 1]), 1)
        thing = solid(
            pick(rng, SOLID_NAMES), (0, size[1] / 2, 0), size, random_cloth(rng, 0.3, 0.3)
        )
        x, z = rng.uniform(-0.4, 0.4, 2) * (width, depth)
        things.append(thing.placed((x, level, z), rng.normal(0, 25)))
    return things


def table(rng: np.random.Generator) -> Mesh:
    width, depth = rng.uniform(0.9, 2.2), rng.uniform(0.6, 1.1)
    top = solid("box", (0, 0.73, 0), (width, 0.04, depth), random_finish(rng))
    legs = _legs(width, 0.72, depth, random_finish(rng))
    return join([top, *legs, *_clutter(rng, width, 0.75, depth)])


def chair(rng: np.random.Generator) -> Mesh:
    cover, shape = random_cloth(rng, 0.6, 0.1), pick(rng, ["box", "cushion"])
    back_height = rng.uniform(0.35, 0.7)
    seat = solid(shape, (0, SEAT_HEIGHT_M - 0.04, 0.06), (0.5, 0.08, 0.5), cover)
    back = solid(
        shape, (0, SEAT_HEIGHT_M + back_height / 2, -0.24), (0.48, back_height, 0.08), cover
    )
    return join([seat, back, *_legs(0.46, SEAT_HEIGHT_M - 0.05, 0.5, random_finish(rng))])


def sofa(rng: np.random.Generator) -> Mesh:
    width, cover = rng.uniform(0.9, 2.2), random_cloth(rng, 0.4, 0.2)
    seat = solid("box", (0, SEAT_HEIGHT_M / 2, 0), (width, SEAT_HEIGHT_M, 0.7), cover)
    back = solid("cushion", (0, 0.5, -0.38), (width * 1.1, 0.9, 0.28), cover)
    arms = [solid("cushion", (x * width, 0.35, 0), (0.24, 0.66, 0.8), cover) for x in (-0.5, 0.5)]
    return join([seat, back, *arms])


def shelves(rng: np.random.Generator) -> Mesh:
    width, height, depth = rng.uniform(0.8, 2.6), rng.uniform(0.9, 2.1), rng.uniform(0.35, 0.8)
    finish = random_finish(rng)
    parts = _legs(width, height, depth, finish)
    for level in np.arange(0.1, height, 0.45):
        parts.append(solid("box", (0, level, 0), (width, 0.03, depth), finish))
        parts += _clutter(rng, width, level, depth)
    return join(parts)


def crates(rng: np.random.Generator) -> Mesh:
    """A stack of boxes, bins or sacks, sometimes as tall as a person."""
    parts, level, shape = [], 0.0, pick(rng, ["box", "box", "cylinder", "cushion"])
    for _ in range(rng.integers(1, 4)):
        size = rng.uniform(0.3, 0.7, 3)
        part = solid(shape, (0, level + size[1] / 2, 0), size, random_cloth(rng, 0.3, 0.3))
        parts.append(part.placed(heading_degrees=rng.normal(0, 15)))
        level += size[1]
    return join(parts)


def plant(rng: np.random.Generator) -> Mesh:
    height, green = rng.uniform(0.7, 1.7), rng.uniform(0.2, 0.5)
    leaves = Material((green * 0.45, green, green * 0.6), grain=0.7, grain_size_m=(0.08,) * 3)
    parts = [solid("cylinder", (0, 0.17, 0), (0.35, 0.34, 0.35), random_finish(rng))]
    for _ in range(45):
        centre = (rng.normal(0, 0.14), rng.uniform(0.35, height), rng.normal(0, 0.14))
        parts.append(solid("ball", centre, rng.uniform(0.06, 0.26, 3), leaves))
    return join(parts)


def heap(rng: np.random.Generator) -> Mesh:
    """Bags and laundry on the floor."""
    return join(_clutter(rng, 0.9, 0, 0.9))


SEATS = (chair, sofa)
FURNITURE: tuple[Callable[[np.random.Generator], Mesh], ...] = (
    table, table, chair, chair, chair, sofa, shelves, shelves, crates, crates, plant, heap,
)  # fmt: skip
