"""A handful of named cut-outs, all at one scale, for building test scenes."""

from collections.abc import Iterator

import numpy as np

from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.clothes import dress
from model_export.rendering.cutouts import camera_facing, draw_cutout
from model_export.rendering.meshes import Mesh
from model_export.rendering.poses import Gait, apply_pose, random_pose
from model_export.rendering.tracing import Lighting

_PIXELS_PER_M = 118
_DISTANCE_M = 6
_WALK_FRAMES = 8
_LIGHT = Lighting(0.7, np.array([[-8.0, 15, 15]]), np.array([0.5]))
# Name: age, pose, heading and camera elevation in degrees.
_STILLS = {
    "standing-0": ("young", "standing", 10, 15),
    "standing-1": ("old", "standing", -35, 15),
    "standing-2": ("young", "standing", 160, 15),
    "child": ("child", "standing", 20, 15),
    "sitting": ("young", "sitting-chair", 50, 15),
    "crouching": ("young", "crouching", 60, 15),
    "lying": ("old", "lying-back", 80, 30),
    "overhead": ("young", "walking", 70, 75),
}


def sample_cutouts(
    library: BodyLibrary, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """The stills, then one stride of a person who walks to the right."""
    for name, (age, pose, heading, elevation) in _STILLS.items():
        figure = dress(library.random_body(rng, age), rng, with_bags=False)
        yield name, _draw(apply_pose(figure, random_pose(pose, rng)), heading, elevation)
    figure, gait = dress(library.random_body(rng, "young"), rng), Gait.random(rng)
    for index in range(_WALK_FRAMES):
        yield f"walk-{index:02}", _draw(apply_pose(figure, gait.pose(index / _WALK_FRAMES)), 70, 15)


def _draw(mesh: Mesh, heading_degrees: float, elevation_degrees: float) -> np.ndarray:
    mesh = mesh.placed(heading_degrees=heading_degrees)
    camera = camera_facing(mesh, elevation_degrees, _DISTANCE_M)
    extent_m = np.ptp(camera.project(mesh.vertices), axis=0).max() * _DISTANCE_M
    return draw_cutout(mesh, camera, _LIGHT, round(extent_m * _PIXELS_PER_M))
