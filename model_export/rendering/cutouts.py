"""Single people on a clear ground, for pasting over real backgrounds."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.cameras import Camera, pixel_centres
from model_export.rendering.clothes import dress
from model_export.rendering.meshes import Mesh, rotation
from model_export.rendering.picking import pick
from model_export.rendering.poses import POSE_NAMES, apply_pose, random_pose
from model_export.rendering.tracing import Lighting, Tracer

SUPERSAMPLING = 2


@dataclass(frozen=True)
class View:
    """Where cameras of one kind hang, and how often they see each family of poses."""

    elevation_degrees: tuple[float, float]
    distance_m: tuple[float, float]
    pose_shares: dict[str, float]


VIEWS = {
    "side": View(
        (0, 50),
        (3, 9),
        {"lying": 0.33, "sitting": 0.16, "crouching": 0.09, "crawling": 0.04, "bending": 0.06,
         "walking": 0.2, "running": 0.02, "standing": 0.1},
    ),
    "overhead": View(
        (45, 90),
        (1.9, 5),
        {"lying": 0.1, "sitting": 0.15, "crouching": 0.05, "crawling": 0.02, "bending": 0.08,
         "walking": 0.36, "running": 0.02, "standing": 0.22},
    ),
    "door": View((55, 90), (1.3, 2.2), {"walking": 0.7, "standing": 0.24, "bending": 0.06}),
    "floor": View(
        (30, 90), (2.2, 5), {"lying": 0.7, "sitting": 0.12, "crouching": 0.08, "bending": 0.1}
    ),
}  # fmt: skip


def random_cutout(
    library: BodyLibrary, view: View, rng: np.random.Generator, longest_side: int
) -> tuple[str, np.ndarray]:
    """The name of a pose, and a new person in it as BGRA."""
    family = pick(rng, list(view.pose_shares), p=list(view.pose_shares.values()))
    name = pick(rng, [name for name in POSE_NAMES if name.startswith(family)])
    figure = dress(library.random_body(rng), rng, with_bags=family not in ("lying", "sitting"))
    mesh = apply_pose(figure, random_pose(name, rng)).placed(heading_degrees=rng.uniform(0, 360))
    camera = camera_facing(
        mesh, rng.uniform(*view.elevation_degrees), rng.uniform(*view.distance_m)
    )
    return name, draw_cutout(mesh, camera, random_lighting(rng), longest_side)


def camera_facing(mesh: Mesh, elevation_degrees: float, distance_m: float) -> Camera:
    """A camera aimed at the mesh's middle, with the world's up towards the picture's top."""
    middle = (mesh.vertices.max(axis=0) + mesh.vertices.min(axis=0)) / 2
    position = middle + rotation("x", -elevation_degrees) @ (0, 0, distance_m)
    return Camera("perspective", 0, 0, 1, position, elevation_degrees)


def random_lighting(rng: np.random.Generator) -> Lighting:
    """From overcast to hard sun, from any side."""
    hardness = rng.uniform(0.1, 0.75)
    lamp = rotation("xy", -rng.uniform(15, 85), rng.normal(0, 80)) @ (0, 0, 20)
    return Lighting(1.1 - hardness, lamp[None], np.array([hardness * 1.3]))


def draw_cutout(mesh: Mesh, camera: Camera, lighting: Lighting, longest_side: int) -> np.ndarray:
    """Tightly cropped, antialiased BGRA whose colours are not multiplied by alpha."""
    outline = camera.project(mesh.vertices[mesh.faces[:, 0]])
    corner, extent = outline.min(axis=0), np.ptp(outline, axis=0)
    size = np.maximum(np.round(extent / extent.max() * longest_side), 1).astype(int)
    samples = size * SUPERSAMPLING
    tracer = Tracer(mesh)
    hits = tracer.cast(
        camera.position, camera.rays(corner + pixel_centres(*samples) / samples * extent)
    )
    picture = np.zeros((*hits.mask.shape, 4), np.float32)
    picture[hits.mask] = np.c_[lighting.shade(hits, tracer).clip(0, 1), np.ones(len(hits.points))]
    picture = cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA)
    picture[..., :3] /= np.maximum(picture[..., 3:], 1e-6)
    return np.round(picture * 255).astype(np.uint8)


def grey_png(cutout: np.ndarray) -> bytes:
    """Alpha and 64 levels of grey, which keeps files small; the detector sees only grey."""
    grey = cv2.cvtColor(cutout, cv2.COLOR_BGRA2GRAY) & 0b11111100
    file = io.BytesIO()
    Image.fromarray(np.dstack([grey, cutout[..., 3]])).save(file, "PNG", optimize=True)
    return file.getvalue()
