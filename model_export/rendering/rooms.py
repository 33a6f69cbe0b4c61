"""A random furnished room, its lamps, and a camera high up in it."""

from dataclasses import dataclass

import numpy as np

from model_export.rendering.cameras import Camera
from model_export.rendering.furniture import FURNITURE, SEATS, random_finish
from model_export.rendering.materials import Material, blend, random_cloth, random_colour
from model_export.rendering.meshes import Mesh, join, solid
from model_export.rendering.picking import pick
from model_export.rendering.tracing import Lighting

_FISHEYE_SIDE = 720
_PERSPECTIVE_SIZE = (768, 432)
_TOP_DOWN_SIZE, _DOOR_RISE_M = (352, 264), 0.5  # any lower, and a head fills the view
_WALL_M = 0.1


@dataclass(frozen=True)
class Room:
    """Places on the floor are (x, z), with the origin in the middle of the room."""

    mesh: Mesh
    lighting: Lighting
    camera: Camera
    half_size: np.ndarray
    door: np.ndarray
    footprints: np.ndarray  # (N, 4): least x and z, greatest x and z
    seats: list[tuple[np.ndarray, float]]  # place and heading in degrees


def on_floor(place: np.ndarray, height_m: float = 0) -> np.ndarray:
    """(x, z) as a point in space."""
    return np.array([place[0], height_m, place[1]])


def is_clear(places: np.ndarray, footprints: np.ndarray, margin_m: float) -> bool:
    """Whether every place is at least the margin away from every footprint."""
    places = places.reshape(-1, 1, 2)
    inside = (places > footprints[:, :2] - margin_m) & (places < footprints[:, 2:] + margin_m)
    return not inside.all(axis=2).any()


def random_room(rng: np.random.Generator, lens: str, low: bool = False) -> Room:
    """From a small living room to a hall; the larger it is, the higher its camera.

    In a `low` room, people are about a seventh of a fisheye's picture or larger.
    """
    least_m, more_m = (2.25, 0.35) if low else (2.5, 3.0)
    height_m = least_m + more_m * rng.random() ** 2
    widest = 2.6 if lens == "fisheye" and not low else 1.2
    half_size = np.minimum(rng.uniform(0.9, widest, 2) * height_m, 9)
    door = np.array([rng.uniform(-0.7, 0.7) * half_size[0], -half_size[1]])
    pieces, footprints, seats = _furnish(rng, half_size, door)
    mesh = join([*_shell(rng, half_size, height_m, door), *pieces])
    camera = _camera(rng, lens, half_size, height_m)
    return Room(
        mesh, _lighting(rng, half_size, height_m), camera, half_size, door, footprints, seats
    )


def _shell(
    rng: np.random.Generator, half_size: np.ndarray, height_m: float, door: np.ndarray
) -> list[Mesh]:
    """Floor, rugs, walls with pictures on them, and a door."""
    parts = [solid("box", (0, -0.05, 0), (60, 0.1, 60), _flooring(rng))]
    for layer in range(rng.integers(0, 4)):
        centre = on_floor(rng.uniform(-0.7, 0.7, 2) * half_size)
        size = (rng.uniform(0.6, 3), 0.004 * (layer + 1), rng.uniform(0.1, 2.5))
        parts.append(solid("box", centre, size, random_cloth(rng, 0.4, 0.6)))
    paint = Material(
        blend(random_colour(rng), (0.85,) * 3, 0.6), grain=0.05, grain_size_m=(1, 1, 1)
    )
    for quarter in range(4):
        reach, distance = half_size if quarter % 2 == 0 else half_size[::-1]
        wall = [solid("box", (0, height_m, -distance), (2 * reach, 2 * height_m, _WALL_M), paint)]
        for layer in range(rng.integers(1, 6)):
            centre = np.array([rng.uniform(-reach, reach), rng.uniform(0.9, 2), -distance])
            size = (rng.uniform(0.3, 1.6), rng.uniform(0.3, 1.6), _WALL_M + 0.005 * (layer + 1))
            wall.append(solid("box", centre, size, random_cloth(rng, 0.3, 0.6)))
        parts.append(join(wall).placed(heading_degrees=90 * quarter))
    return [
        *parts,
        solid("box", on_floor(door, 1.05), (1.1, 2.1, _WALL_M + 0.04), random_finish(rng)),
    ]


def _flooring(rng: np.random.Generator) -> Material:
    colour = blend(random_colour(rng, 0.2, 0.8), (0.45,) * 3, 0.4)
    pattern = pick(rng, ["plain", "tiles", "squares", "stripes", "blotches"])
    return Material(
        colour,
        accent=blend(colour, random_colour(rng), rng.uniform(0.15, 0.6)),
        pattern=pattern,
        period_m=rng.uniform(0.25, 1.1),
        accent_share=0.5 if pattern == "squares" else rng.uniform(0.03, 0.15),
        grain=rng.uniform(0.03, 0.2),
        grain_size_m=(rng.uniform(0.05, 1.5), 1, rng.uniform(0.05, 1.5)),
    )


def _furnish(
    rng: np.random.Generator, half_size: np.ndarray, door: np.ndarray
) -> tuple[list[Mesh], np.ndarray, list[tuple[np.ndarray, float]]]:
    """Most pieces stand near the walls, and none in the way from the door to the middle."""
    pieces, footprints, seats = [], np.empty((0, 4)), []
    passage = np.linspace(door, (0, 0), 30)
    for _ in range(int(np.prod(half_size) * rng.uniform(1.2, 3))):
        make = FURNITURE[rng.integers(len(FURNITURE))]
        place = rng.uniform(-1, 1, 2) * (half_size - 0.4)
        if rng.random() < 0.55:
            axis = rng.integers(2)
            place[axis] = np.sign(place[axis]) * (half_size[axis] - 0.5)
        inward = np.degrees(np.arctan2(-place[0], -place[1]))
        heading = 90 * np.round(inward / 90) + rng.normal(0, 20 if make in SEATS else 3)
        piece = make(rng).placed(on_floor(place), heading)
        outline = piece.vertices[:, ::2]
        footprint = np.r_[outline.min(axis=0), outline.max(axis=0)][None]
        if is_clear(passage, footprint, 0.7) and is_clear(outline, footprints, 0.05):
            pieces.append(piece)
            footprints = np.r_[footprints, footprint]
            if make in SEATS:
                seats.append((place, heading))
    return pieces, footprints, seats


def _lighting(rng: np.random.Generator, half_size: np.ndarray, height_m: float) -> Lighting:
    count, hardness = rng.integers(1, 4), rng.uniform(0.25, 0.7)
    lamps = [on_floor(rng.uniform(-0.8, 0.8, 2) * half_size, height_m + 0.8) for _ in range(count)]
    exposure = rng.uniform(0.7, 1.15)
    strengths = np.full(count, exposure * 1.2 * hardness / count)
    return Lighting(exposure * (1.05 - hardness), np.array(lamps), strengths)


def _camera(rng: np.random.Generator, lens: str, half_size: np.ndarray, height_m: float) -> Camera:
    if lens == "fisheye":
        position = on_floor(rng.uniform(-0.3, 0.3, 2) * half_size, height_m)
        focal = _FISHEYE_SIDE / np.radians(rng.uniform(165, 185))
        tilt, heading = rng.normal(90, 2), rng.uniform(0, 360)
        return Camera(lens, _FISHEYE_SIDE, _FISHEYE_SIDE, focal, position, tilt, heading)
    if lens == "top-down":
        width, height = _TOP_DOWN_SIZE
        focal = width / 2 / np.tan(np.radians(rng.uniform(70, 105) / 2))
        position = on_floor(np.zeros(2), height_m + _DOOR_RISE_M)
        return Camera(lens, width, height, focal, position, rng.normal(90, 4), rng.uniform(0, 360))
    width, height = _PERSPECTIVE_SIZE
    tilt = rng.uniform(35, 80)
    back_m = min(height_m / np.tan(np.radians(tilt)), half_size[1] - 0.3)
    focal = width / 2 / np.tan(np.radians(rng.uniform(85, 110) / 2))
    return Camera(
        lens, width, height, focal, np.array([0, height_m, back_m]), tilt, rng.normal(0, 12)
    )
