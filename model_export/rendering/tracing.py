"""Cast rays at a mesh with Embree, and light what they hit. Rays suit any lens."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from model_export.rendering.meshes import Mesh, unit, vertex_normals

_SHADOW_BIAS_M = 0.015


@dataclass(frozen=True)
class Hits:
    """`mask` says which rays hit. The other arrays have one row for each that did."""

    mask: np.ndarray
    distances: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    colours: np.ndarray


@dataclass(frozen=True)
class Lighting:
    """Light from all round, stronger from above, and lamps that cast shadows."""

    ambient: float
    lamp_positions: np.ndarray
    lamp_strengths: np.ndarray

    def direct(self, hits: Hits, *obstacles: "Tracer") -> np.ndarray:
        """What each lamp adds at each hit, shape (lamps, hits)."""
        light = np.zeros((len(self.lamp_strengths), len(hits.points)))
        starts = hits.points + hits.normals * _SHADOW_BIAS_M
        for row, position, strength in zip(
            light, self.lamp_positions, self.lamp_strengths, strict=True
        ):
            facing = np.einsum("ni,ni->n", hits.normals, unit(position - hits.points))
            row[:] = strength * np.maximum(facing, 0)
            for obstacle in obstacles:
                lit = np.flatnonzero(row)
                row[lit[obstacle.blocks(starts[lit], position)]] = 0
        return light

    def shade(self, hits: Hits, *obstacles: "Tracer") -> np.ndarray:
        """BGR of each hit, from 0 to about 1."""
        ambient = self.ambient * (0.8 + 0.25 * hits.normals[:, 1] + 0.08 * hits.normals[:, 0])
        return hits.colours * (ambient + self.direct(hits, *obstacles).sum(axis=0))[:, None]


class Tracer:
    """A mesh made ready for rays."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        from embreex import mesh_construction, rtcore_scene

        self._scene = rtcore_scene.EmbreeScene(_device())
        vertices, faces = mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32)
        mesh_construction.TriangleMesh(self._scene, vertices, faces)
        normals = vertex_normals(mesh.vertices, mesh.faces)
        self._attributes = np.c_[normals, mesh.texture_points].astype(np.float32)

    def cast(self, origin: np.ndarray, directions: np.ndarray) -> Hits:
        """The first surface along each unit direction, shape (..., 3)."""
        rays = np.ascontiguousarray(directions.reshape(-1, 3), np.float32)
        found = self._scene.run(np.tile(origin.astype(np.float32), (len(rays), 1)), rays, output=1)
        hit = found["primID"] >= 0
        faces, distances, rays = found["primID"][hit], found["tfar"][hit], rays[hit]
        u, v = found["u"][hit], found["v"][hit]
        corners = self._attributes[self._mesh.faces[faces]]
        blended = np.einsum("nc,nci->ni", np.c_[1 - u - v, u, v], corners)
        normals = unit(blended[:, :3])
        # Cloth and hair are single sheets, seen from either side.
        normals[np.einsum("ni,ni->n", normals, rays) > 0.3] *= -1
        points = origin + rays * distances[:, None]
        colours = self._paint(faces, blended[:, 3:])
        return Hits(hit.reshape(directions.shape[:-1]), distances, points, normals, colours)

    def blocks(self, starts: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Whether the mesh lies between each start and the end."""
        spans = (end - starts).astype(np.float32)
        return self._scene.run(starts.astype(np.float32), spans, query="DISTANCE") < 1

    def _paint(self, faces: np.ndarray, texture_points: np.ndarray) -> np.ndarray:
        indices = self._mesh.face_materials[faces]
        colours = np.empty((len(faces), 3), np.float32)
        for index in np.unique(indices):
            chosen = indices == index
            colours[chosen] = self._mesh.materials[index].paint(texture_points[chosen])
        return colours


@cache
def _device() -> Any:
    """Imported late, so that the command's help works without the `train` extra."""
    from embreex import rtcore

    return rtcore.EmbreeDevice()
