"""The clip that `nvr-plugin demo` plays: three people cross a yard, and one of them stops."""

from pathlib import Path

import numpy as np

from model_export.rendering.actors import Walker
from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.cameras import Camera
from model_export.rendering.clothes import dress
from model_export.rendering.furniture import chair, plant, table
from model_export.rendering.materials import Material
from model_export.rendering.meshes import Mesh, join, solid
from model_export.rendering.poses import Gait
from model_export.rendering.stage import Stage
from model_export.rendering.tracing import Lighting
from nvr_plugin.video import write_video

_FPS = 8
_SECONDS = 12
_CAMERA = Camera("perspective", 640, 360, 520, np.array([0, 3.0, 7.0]), 20)
_SUN = Lighting(0.68, np.array([[-14.0, 30, 16]]), np.array([0.5]))
# Age, and rows of (seconds, x, z). Everyone starts out of sight.
_CAST = (
    (
        "young",
        [(0, -5.9, 0), (0.8, -5.9, 0), (3.8, -2.2, 0.2), (5.2, -1.4, 1.6), (_SECONDS, -1.4, 1.6)],
    ),
    ("old", [(0, 7.6, -2.6), (2, 7.6, -2.6), (_SECONDS, -1, -2.2)]),
    ("child", [(0, 5.2, 1.0), (5, 5.2, 1.0), (_SECONDS, 0.8, 0.6)]),
)


def write_demo(path: Path, library: BodyLibrary, rng: np.random.Generator) -> None:
    walkers = [
        Walker(dress(library.random_body(rng, age), rng), Gait.random(rng), np.array(route))
        for age, route in _CAST
    ]
    stage = Stage(_yard(rng), _SUN, _CAMERA)
    with write_video(path, _FPS) as video:
        for seconds in np.arange(_SECONDS * _FPS) / _FPS:
            video.write(
                stage.shoot([walker.mesh_at(seconds) for walker in walkers]).picture, seconds
            )


def _yard(rng: np.random.Generator) -> Mesh:
    grass = Material((0.25, 0.5, 0.36), grain=0.18, grain_size_m=(0.25, 0.25, 0.25))
    paving = Material(
        (0.62, 0.66, 0.68), (0.5, 0.53, 0.55), "tiles", 0.8, 0.04, 0.06, (0.7, 1, 0.7)
    )
    boards = Material((0.42, 0.56, 0.7), (0.28, 0.38, 0.48), "stripes", 0.3, 0.1, 0.1, (0.2, 2, 1))
    hedge = Material((0.17, 0.36, 0.22), grain=0.5, grain_size_m=(0.2, 0.2, 0.2))
    parts = [
        solid("box", (0, -0.06, 0), (80, 0.1, 80), grass),
        solid("box", (0, -0.05, -0.5), (30, 0.1, 5.6), paving),
        solid("box", (0, 0.9, -6.5), (40, 1.8, 0.1), boards),
        table(rng).placed((4.2, 0, -5)),
        chair(rng).placed((2.7, 0, -5), 70),
    ]
    parts += [solid("ball", (x, 2, -9), rng.uniform(3, 5, 3), hedge) for x in range(-14, 15, 2)]
    parts += [plant(rng).placed((x, 0, -5.8)) for x in (-6.5, -3.5, 7)]
    return join(parts)
