"""Film people in a still set. The set is traced once; each frame adds people and shadows."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from model_export.rendering.cameras import Camera, pixel_centres
from model_export.rendering.cutouts import SUPERSAMPLING
from model_export.rendering.meshes import Mesh
from model_export.rendering.tracing import Lighting, Tracer

# Shadows are soft, so a coarse grid is enough for them.
_SHADOW_SCALE = 1 / 3
_SHADOW_REACH_M = 3.0
_SKY = (235, 215, 195)


@dataclass(frozen=True)
class Shot:
    """A BGR frame, and for each person the share of their silhouette that is not hidden."""

    picture: np.ndarray
    visible_shares: np.ndarray


class Stage:
    def __init__(self, scenery: Mesh, lighting: Lighting, camera: Camera) -> None:
        self._scenery, self._lighting = Tracer(scenery), lighting
        self._size = (camera.width, camera.height)
        self._camera = camera.scaled(SUPERSAMPLING)
        self._rays = _all_rays(self._camera)
        hits = self._scenery.cast(camera.position, self._rays)
        self._backdrop = np.full((*hits.mask.shape, 3), _SKY, np.uint8)
        self._backdrop[hits.mask] = _to_bytes(lighting.shade(hits, self._scenery))
        self._depths = np.full(hits.mask.shape, np.inf, np.float32)
        self._depths[hits.mask] = hits.distances

        self._ground = self._scenery.cast(camera.position, _all_rays(camera.scaled(_SHADOW_SCALE)))
        direct = lighting.direct(self._ground, self._scenery)
        self._lamp_shares = direct / (lighting.ambient + direct.sum(axis=0))

    def shoot(self, people: Sequence[Mesh]) -> Shot:
        tracers = [Tracer(person) for person in people]
        picture = cv2.multiply(self._backdrop, self._daylight(people, tracers), scale=1 / 255)
        depths = self._depths.copy()
        silhouettes = []
        for person, tracer in zip(people, tracers, strict=True):
            window = self._window(person)
            hits = tracer.cast(self._camera.position, self._rays[window])
            rows, columns = np.nonzero(hits.mask)
            rows, columns = rows + window[0].start, columns + window[1].start
            nearer = hits.distances < depths[rows, columns]
            colours = _to_bytes(self._lighting.shade(hits, tracer, self._scenery))
            picture[rows[nearer], columns[nearer]] = colours[nearer]
            depths[rows[nearer], columns[nearer]] = hits.distances[nearer]
            silhouettes.append((rows, columns, hits.distances))
        shares = [np.sum(depths[r, c] == own) / max(len(own), 1) for r, c, own in silhouettes]
        return Shot(cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA), np.array(shares))

    def _window(self, person: Mesh) -> tuple[slice, slice]:
        outline = self._camera.project(person.vertices)
        size = (self._camera.width, self._camera.height)
        left, top = np.clip(outline.min(axis=0) - 1, 0, size).astype(int)
        right, bottom = np.clip(outline.max(axis=0) + 2, 0, size).astype(int)
        return slice(top, bottom), slice(left, right)

    def _daylight(self, people: Sequence[Mesh], tracers: Sequence[Tracer]) -> np.ndarray:
        """How much of its light each pixel of the set keeps, from 0 to 255."""
        points = self._ground.points
        blocked = np.zeros(self._lamp_shares.shape, bool)
        for person, tracer in zip(people, tracers, strict=True):
            near = np.abs(points - person.vertices.mean(axis=0)).max(axis=1) < _SHADOW_REACH_M
            for row, lamp in zip(blocked, self._lighting.lamp_positions, strict=True):
                row[near] |= tracer.blocks(points[near], lamp)
        kept = np.ones(self._ground.mask.shape, np.float32)
        kept[self._ground.mask] -= (self._lamp_shares * blocked).sum(axis=0)
        soft = _to_bytes(cv2.GaussianBlur(kept, (0, 0), 0.8))
        return cv2.cvtColor(cv2.resize(soft, self._depths.shape[::-1]), cv2.COLOR_GRAY2BGR)


def _all_rays(camera: Camera) -> np.ndarray:
    return camera.rays(pixel_centres(camera.width, camera.height))


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return np.round(values.clip(0, 1) * 255).astype(np.uint8)
