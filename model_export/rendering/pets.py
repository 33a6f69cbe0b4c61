"""Dogs and cats made of tapered capsules. Photos hardly ever show a pet as a high camera does."""

from itertools import pairwise, product

import numpy as np

from model_export.rendering.cutouts import camera_facing, draw_cutout, random_lighting
from model_export.rendering.materials import Colour, Material
from model_export.rendering.meshes import Mesh, capsule, join, rotation
from model_export.rendering.picking import pick

_COATS: list[Colour] = [
    (0.07, 0.07, 0.08), (0.1, 0.1, 0.1), (0.12, 0.2, 0.32), (0.3, 0.5, 0.72), (0.55, 0.72, 0.85),
    (0.4, 0.4, 0.42), (0.88, 0.9, 0.9), (0.2, 0.42, 0.75),
]  # fmt: skip
_WHITE: Colour = (0.88, 0.9, 0.9)

_Joint = tuple[np.ndarray, float]  # a place and a radius, in lengths of the trunk


def random_pet(is_cat: bool, rng: np.random.Generator, longest_side: int) -> np.ndarray:
    """As BGRA, from 25 to 90 degrees above the horizon."""
    mesh = _pet(is_cat, rng).placed(heading_degrees=rng.uniform(0, 360))
    camera = camera_facing(mesh, rng.uniform(25, 90), rng.uniform(4, 9))
    return draw_cutout(mesh, camera, random_lighting(rng), longest_side)


def _pet(is_cat: bool, rng: np.random.Generator) -> Mesh:
    """It faces along z, and walks, sits or lies."""
    pose = pick(rng, ["walking", "sitting", "lying"], p=[0.65, 0.15, 0.2])
    girth = rng.uniform(0.17, 0.23) if is_cat else rng.uniform(0.19, 0.3)
    tall = rng.uniform(0.55, 0.7) if is_cat else rng.uniform(0.42, 0.9)
    hip_y, shoulder_y = {"walking": (tall, tall), "sitting": (girth, tall + 0.1)}.get(
        pose, (girth,) * 2
    )
    bend = rng.normal(0, 40 if pose == "lying" else 14)
    hip = np.array([0, hip_y, -0.15 if pose == "sitting" else -0.42])
    waist, ahead = np.array([0, (hip_y + shoulder_y) / 2, 0]), rotation("y", bend)
    shoulder = np.array([0, shoulder_y, 0]) + ahead @ (0, 0, 0.2 if pose == "sitting" else 0.38)
    facing = rotation("xy", rng.uniform(-35, 50), bend + rng.normal(0, 30))
    neck = rotation("xy", rng.uniform(-55, 25), 1.6 * bend) @ (0, 0, 0.3 if is_cat else 0.42)
    head, skull = shoulder + neck, rng.uniform(0.15, 0.19) if is_cat else rng.uniform(0.14, 0.23)
    snout = 0.6 * skull if is_cat else rng.uniform(1, 1.9) * skull
    coat = _fur(is_cat, rng)
    marking = Material(_WHITE, grain=0.15) if rng.random() < 0.35 else coat

    def chain(material: Material, *joints: _Joint) -> list[Mesh]:
        return [capsule(*first, *second, material) for first, second in pairwise(joints)]

    parts = chain(
        coat, (hip, 0.95 * girth), (waist, rng.uniform(0.8, 1.05) * girth), (shoulder, girth)
    )
    parts += chain(marking, (shoulder, 0.85 * girth), (shoulder + 0.8 * neck, 0.85 * skull))
    parts += chain(coat, (head, skull), (head + facing @ (0, -0.02, 0.3 * snout), 0.85 * skull))
    muzzle = head + facing @ (0, -0.3 * skull, snout)
    parts += chain((coat, marking)[rng.integers(2)], (head, 0.6 * skull), (muzzle, 0.42 * skull))
    ear = rng.uniform(0.9, 1.1) if is_cat else rng.uniform(0.9, 1.7)
    rise = 1 if is_cat or rng.random() < 0.5 else -0.8
    for side in -1, 1:
        root = head + facing @ (0.65 * side * skull, 0.55 * skull, -0.15 * skull)
        tip = root + facing @ np.array([0.5 * side, rise, 0]) * ear * skull * 0.8
        parts += chain(coat, (root, 0.42 * skull), (tip, (0.08 if rise > 0 else 0.3) * skull))
    stride, reach = rng.uniform(0, 2 * np.pi), rng.uniform(0, 0.45) * tall
    for side, (top, is_front) in product((-1, 1), ((shoulder, True), (hip, False))):
        start = top + np.array([0.55 * side * girth, -0.2 * girth, 0])
        is_folded = pose == "lying" or (pose == "sitting" and not is_front)
        step = 0.3 if is_folded else reach * np.sin(stride + np.pi * (is_front == (side > 0)))
        paw = np.array([start[0] + 0.08 * side * is_folded, 0.05, start[2] + step])
        knee = (start + paw) / 2 + (0, 0, -0.03 if is_front else 0.08)
        parts += chain(coat, (start, 0.55 * girth), (knee, 0.33 * girth))
        parts += chain(marking, (knee, 0.33 * girth), (paw, 0.27 * girth))
    length = rng.uniform(0.7, 1) if is_cat else rng.uniform(0.1, 0.65)
    lift, curl, thick = rng.uniform(-25, 60), rng.normal(0, 18), rng.uniform(0.04, 0.075)
    steps = [rotation("xy", lift, curl * n) @ (0, 0, -length / 4) for n in range(1, 5)]
    tail = np.cumsum([hip + np.array([0, 0.3, -0.7]) * girth, *steps], axis=0)
    return join(parts + chain(coat, *((place, thick) for place in tail)))


def _fur(is_cat: bool, rng: np.random.Generator) -> Material:
    colour, accent = (_COATS[index] for index in rng.integers(len(_COATS), size=2))
    pattern = pick(rng, ["plain", "blotches"], p=[0.55, 0.45])
    is_tabby = is_cat and rng.random() < 0.3
    return Material(
        colour,
        (colour[0] / 2, colour[1] / 2, colour[2] / 2) if is_tabby else accent,
        "blotches" if is_tabby else pattern,
        period_m=0.08 if is_tabby else rng.uniform(0.4, 1.2),
        accent_share=rng.uniform(0.25, 0.5),
        grain=rng.uniform(0.1, 0.4),
        grain_size_m=(0.06, 0.06, rng.uniform(0.06, 0.25)),
    )
