"""Dress a body. Everyone is covered from the neck to the knees at least."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from model_export.rendering.bodies import Body
from model_export.rendering.materials import Material, blend, noise, random_cloth
from model_export.rendering.meshes import Mesh, join, single_material, solid, unit, vertex_normals
from model_export.rendering.picking import pick

SKIN, TOP, SLEEVES, SHIRT, TROUSERS, SHOES, HAIR = range(7)
_HEAD_BONES = ("Head",)
_ARM_BONES = ("Arm", "Hand", "Finger", "Thumb")


@dataclass(frozen=True)
class Figure:
    """A dressed body at rest, with each vertex's weight on each bone."""

    body: Body
    mesh: Mesh
    weights: np.ndarray


def dress(body: Body, rng: np.random.Generator, *, with_bags: bool = True) -> Figure:
    """Random clothes, hair, and sometimes a skirt or coat, a hat and bags."""
    materials = _materials(rng)
    garments = _garments(body, rng)
    vertices = _loosen(body, garments, rng)
    faces = body.faces["body"]
    meshes = [
        Mesh(vertices, faces, vertices + rng.uniform(0, 9, 3), garments[faces[:, 0]], materials)
    ]
    weights = [body.weights]
    for mesh in _hanging_parts(body, materials, rng):
        used, faces = np.unique(mesh.faces, return_inverse=True)
        meshes.append(single_material(mesh.vertices[used], faces.reshape(-1, 3), mesh.materials[0]))
        weights.append(body.weights[used])
    for bone, mesh in _hat(body, rng) + (_bags(body, rng) if with_bags else []):
        meshes.append(mesh)
        weights.append(np.tile([name == bone for name in body.parents], (len(mesh.vertices), 1)))
    return Figure(body, join(meshes), np.concatenate(weights, dtype=np.float32))


def _materials(rng: np.random.Generator) -> tuple[Material, ...]:
    skin = Material(blend((0.14, 0.19, 0.28), (0.6, 0.68, 0.85), rng.random() ** 0.6))
    top = random_cloth(rng, dark_chance=0.4, pattern_chance=0.3)
    sleeves = top if rng.random() < 0.85 else random_cloth(rng, 0.4, 0.1)
    fair = (0.7, 0.7, 0.7) if rng.random() < 0.3 else (0.3, 0.48, 0.62)
    hair_colour = blend((0.04, 0.04, 0.05), fair, rng.random() ** 3.5)
    hair = Material(hair_colour, grain=0.35, grain_size_m=(0.04, 0.2, 0.06))
    shirt, trousers = random_cloth(rng, 0.25, 0.3), random_cloth(rng, 0.65, 0.06)
    return skin, top, sleeves, shirt, trousers, random_cloth(rng, 0.65, 0), hair


def _garments(body: Body, rng: np.random.Generator) -> np.ndarray:
    """Which material covers each vertex."""
    x, y, z = body.vertices.T
    hip, neck, knee, ankle = (body.joints[b][1] for b in ("Hips", "Neck", "LeftLeg", "LeftFoot"))
    garments = np.where(y > hip + rng.uniform(-0.2, 0.12) * (neck - hip), TOP, TROUSERS)
    if rng.random() < 0.3:
        opening = np.abs(x) < rng.uniform(0.02, 0.08)
        garments[(garments == TOP) & opening & (z > body.joints["Spine"][2])] = SHIRT
    if rng.random() < 0.18:
        garments[y < knee - rng.uniform(0, 0.1)] = SKIN
    garments[y < ankle + rng.uniform(0, 0.05)] = SHOES

    shoulder, wrist = body.joints["LeftArm"], body.joints["LeftHand"]
    reach = np.linalg.norm(np.c_[np.abs(x), y, z] - shoulder, axis=1)
    sleeve = np.linalg.norm(wrist - shoulder) * pick(rng, [0.4, 0.7, 1], p=[0.27, 0.1, 0.63])
    on_arm = body.share_of(*_ARM_BONES) > 0.5
    garments[on_arm] = np.where(reach[on_arm] < sleeve, SLEEVES, SKIN)

    on_head = body.share_of("Head", "Neck1") > 0.5
    garments[on_head] = _head_cover(body, rng)[on_head]
    return garments


def _head_box(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """The head's centre and size."""
    skin = body.vertices[: body.faces["body"].max() + 1]
    head = skin[body.share_of(*_HEAD_BONES)[: len(skin)] > 0.9]
    return (head.max(axis=0) + head.min(axis=0)) / 2, np.ptp(head, axis=0)


def _head_cover(body: Body, rng: np.random.Generator) -> np.ndarray:
    centre, size = _head_box(body)
    x, y, z = ((body.vertices - centre) / size * 2).T
    if rng.random() < 0.08:
        in_hood_opening = (z > 0.4) & (np.abs(x) < 0.65) & (np.abs(y + 0.2) < 0.7)
        return np.where(in_hood_opening, SKIN, TOP)
    has_hair = y > 0.85 * z + rng.uniform(-0.35, 0.05)
    if rng.random() < 0.08:
        has_hair &= y < 0.45
    if rng.random() < 0.12:
        has_hair |= (y < -0.55) & (z > 0.1)
    eyes = (np.abs(y - 0.08) < 0.09) & (np.abs(np.abs(x) - 0.38) < 0.17)
    return np.where(has_hair | eyes, HAIR, SKIN)


def _loosen(body: Body, garments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Smooth the body's relief away, let the top hang, and add thickness and folds."""
    faces = body.faces["body"]
    edges = (np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel()))
    neighbours = sparse.csr_array(edges, shape=(len(garments),) * 2)
    counts = np.maximum(neighbours.sum(axis=1), 1)[:, None]
    clothed = ~np.isin(garments, (SKIN, HAIR))
    torso = np.isin(garments, (TOP, SHIRT)) & (
        body.vertices[:, 1] < body.joints["LeftArm"][1] - 0.1
    )
    vertices = body.vertices.copy()
    vertices[torso] = _drape(vertices[torso], rng.uniform(0.4, 1))
    for _ in range(3):
        vertices[clothed] = (neighbours @ vertices / counts)[clothed]

    top, legs = rng.uniform(0.012, 0.038), rng.uniform(0.008, 0.024)
    thickness = np.array(
        [0.001, top, top * 0.85, top * 0.6, legs, 0.016, rng.uniform(0.004, 0.025)]
    )
    offsets = thickness[garments]
    ankle, knee = body.joints["LeftFoot"][1], body.joints["LeftLeg"][1]
    cuff_flare = np.interp(vertices[:, 1], (ankle, knee, knee + 0.25), (1, 0.6, 0))
    offsets += (garments == TROUSERS) * cuff_flare * rng.uniform(0.003, 0.025)
    offsets += clothed * noise(vertices / (0.1, 0.14, 0.1) + rng.uniform(0, 9)) * 0.004
    return vertices + vertex_normals(vertices, faces) * offsets[:, None]


def _drape(points: np.ndarray, looseness: float) -> np.ndarray:
    """Push a torso's points out towards its widest outline, as hanging cloth does."""
    axis = (points.max(axis=0) + points.min(axis=0)) / 2
    outward = (points - axis) * (1, 0, 1)
    radii = np.linalg.norm(outward, axis=1)
    sectors = (np.arctan2(outward[:, 0], outward[:, 2]) / (2 * np.pi) % 1 * 20).astype(int) % 20
    widest = np.zeros(20)
    np.maximum.at(widest, sectors, radii)
    return (
        points
        + unit(outward) * (looseness * np.maximum(0.95 * widest[sectors] - radii, 0))[:, None]
    )


def _hanging_parts(
    body: Body, materials: tuple[Material, ...], rng: np.random.Generator
) -> list[Mesh]:
    """A skirt or the tails of a coat, and long hair, over the body's own vertices."""
    parts = []
    hip, knee = body.joints["Hips"], body.joints["LeftLeg"]
    drop = (hip[1] - body.vertices[:, 1]) / (hip[1] - knee[1])
    if rng.random() < 0.3:
        is_coat = rng.random() < 0.6
        faces = body.faces["helper-skirt"]
        length = rng.uniform(0.4, 1.2) if is_coat else rng.uniform(0.9, 1.8)
        flare = 0.035 + np.maximum(drop, 0) * rng.uniform(0, 0.04)
        vertices = body.vertices + unit((body.vertices - hip) * (1, 0, 1)) * flare[:, None]
        material = materials[TOP] if is_coat else random_cloth(rng, 0.4, 0.4)
        parts.append(single_material(vertices, faces[drop[faces].max(axis=1) < length], material))
    if rng.random() < 0.3:
        centre, size = _head_box(body)
        faces = body.faces["helper-hair"]
        offsets = body.vertices - centre
        _, y, z = (offsets[faces].mean(axis=1) / size).T
        faces = faces[(y > -rng.uniform(0.5, 1.5)) & (z < 0.15)]
        vertices = body.vertices + unit(offsets * (1, 0.3, 1)) * 0.025
        parts.append(single_material(vertices, faces, materials[HAIR]))
    return parts


def _hat(body: Body, rng: np.random.Generator) -> list[tuple[str, Mesh]]:
    if rng.random() > 0.18:
        return []
    centre, size = _head_box(body)
    cloth = random_cloth(rng, 0.4, 0.1)
    parts = [solid("ball", centre + size * (0, 0.33, -0.04), size * (1.25, 0.7, 1.15), cloth)]
    style = pick(rng, ["beanie", "cap", "brimmed"])
    if style == "cap":
        parts.append(solid("ball", centre + size * (0, 0.22, 0.5), size * (0.9, 0.08, 0.8), cloth))
    if style == "brimmed":
        parts.append(solid("ball", centre + size * (0, 0.22, 0), size * (1.9, 0.1, 1.6), cloth))
    return [("Head", part) for part in parts]


def _bags(body: Body, rng: np.random.Generator) -> list[tuple[str, Mesh]]:
    bags = []
    scale = (body.joints["Neck"][1] - body.joints["Hips"][1]) / 0.55 * rng.uniform(0.8, 1.15)
    places = [
        ("Spine1", 0.14, body.joints["Spine1"], (0, -0.07, -0.17), (0.32, 0.44, 0.22)),
        ("Hips", 0.12, body.joints["Hips"], (pick(rng, [-0.24, 0.24]), 0, 0), (0.13, 0.28, 0.34)),
    ]
    for bone, chance, joint, offset, size in places:
        if rng.random() < chance:
            centre, cloth = joint + np.multiply(offset, scale), random_cloth(rng, 0.5, 0.15)
            bags.append((bone, solid("cushion", centre, np.multiply(size, scale), cloth)))
    return bags
