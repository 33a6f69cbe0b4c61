"""Triangle meshes, and the simple solids that furniture, hats and bags are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from model_export.rendering.materials import Material


@dataclass(frozen=True)
class Mesh:
    """`texture_points` stay put when the vertices move, so patterns travel with the surface."""

    vertices: np.ndarray
    faces: np.ndarray
    texture_points: np.ndarray
    face_materials: np.ndarray
    materials: tuple[Material, ...]

    def placed(self, position: ArrayLike = (0, 0, 0), heading_degrees: float = 0) -> "Mesh":
        """Turned about the vertical axis, then moved."""
        turn = rotation("y", heading_degrees)
        return replace(self, vertices=self.vertices @ turn.T + np.asarray(position))


def rotation(axes: str, *degrees: float) -> np.ndarray:
    """The matrix that turns about each fixed axis in order."""
    angles = degrees if len(axes) > 1 else degrees[0]
    return Rotation.from_euler(axes, angles, degrees=True).as_matrix()


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-20)[..., None]


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Area-weighted normals."""
    first, second, third = vertices[faces.T]
    normals = np.cross(second - first, third - first)
    sums = [np.bincount(faces.ravel(), np.repeat(axis, 3), len(vertices)) for axis in normals.T]
    return unit(np.stack(sums, axis=1))


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh with the vertices of all, in order."""
    vertex_starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    material_starts = np.cumsum([0] + [len(mesh.materials) for mesh in meshes])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + vertex_starts[i] for i, mesh in enumerate(meshes)]),
        np.concatenate([mesh.texture_points for mesh in meshes]),
        np.concatenate([mesh.face_materials + material_starts[i] for i, mesh in enumerate(meshes)]),
        tuple(material for mesh in meshes for material in mesh.materials),
    )


def single_material(vertices: np.ndarray, faces: np.ndarray, material: Material) -> Mesh:
    """A mesh of one material."""
    return Mesh(vertices, faces, vertices, np.zeros(len(faces), int), (material,))


def _hull(points: np.ndarray, *, flat: bool) -> tuple[np.ndarray, np.ndarray]:
    """Outward-facing triangles. Flat ones share no vertices, so their edges stay sharp."""
    faces = ConvexHull(points).simplices
    inward = np.linalg.det(points[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    if flat:
        return points[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
    return points, faces


_ANGLES = np.linspace(0, 2 * np.pi, 14, endpoint=False)
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_RINGS = np.array([(np.cos(a), y, np.sin(a)) for a in _ANGLES for y in (-1, 1)])
_GLOBE = unit(
    np.array([(np.cos(a), y, np.sin(a)) for a in _ANGLES for y in (-3, -1, -0.3, 0.3, 1, 3)])
)
_SOLIDS = {
    "box": _hull(_CORNERS, flat=True),
    "cylinder": _hull(_RINGS, flat=True),
    "ball": _hull(_GLOBE, flat=False),
    "cushion": _hull(np.sign(_GLOBE) * np.abs(_GLOBE) ** 0.5, flat=False),
}
SOLID_NAMES = tuple(_SOLIDS)


def solid(name: str, centre: ArrayLike, size: ArrayLike, material: Material) -> Mesh:
    """A box, cylinder (upright), ball or cushion that fills `size`."""
    vertices, faces = _SOLIDS[name]
    return single_material(vertices * np.asarray(size) / 2 + np.asarray(centre), faces, material)


def capsule(
    start: np.ndarray, start_radius: float, end: np.ndarray, end_radius: float, material: Material
) -> Mesh:
    """Two balls, and all that lies between them."""
    middle = (start + end) / 2
    points = np.vstack([start + _GLOBE * start_radius, end + _GLOBE * end_radius]) - middle
    vertices, faces = _hull(points, flat=False)
    return single_material(vertices + middle, faces, material)
