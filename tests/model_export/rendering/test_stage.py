import numpy as np
import pytest

from model_export.rendering.cameras import Camera
from model_export.rendering.materials import Material
from model_export.rendering.meshes import join, solid
from model_export.rendering.stage import Stage
from model_export.rendering.tracing import Lighting

GREY, RED = Material((0.6, 0.6, 0.6)), Material((0, 0, 1))
FLOOR = solid("box", (0, -0.05, 0), (40, 0.1, 40), GREY)
CAMERA = Camera("perspective", 120, 120, 200, np.array([0.0, 10, 0]), 90)
LOW_LAMP = Lighting(0.4, np.array([[-20.0, 20, 0]]), np.array([0.8]))


def test_a_shadow_falls_away_from_the_lamp():
    stage = Stage(FLOOR, LOW_LAMP, CAMERA)
    empty = stage.shoot([]).picture[60, :, 0].astype(int)
    row = stage.shoot([solid("box", (0, 1, 0), (0.6, 2, 0.6), RED)]).picture[60, :, 0]
    assert row[85] < 0.6 * empty[85]
    assert row[35] == empty[35]


def test_scenery_and_other_people_hide_people():
    roof_over_left = solid("box", (-2, 3, 0), (4, 0.1, 8), GREY)
    stage = Stage(join([FLOOR, roof_over_left]), LOW_LAMP, CAMERA)
    half_roofed = solid("box", (0, 0.1, 0), (1, 0.2, 1), RED)
    below = solid("box", (1.5, 0.1, 0), (0.4, 0.2, 0.4), RED)
    above = solid("box", (1.4, 1, 0), (1, 0.2, 1), RED)
    out_of_sight = solid("box", (15, 1, 0), (1, 1, 1), RED)
    shares = stage.shoot([half_roofed, below, above, out_of_sight]).visible_shares
    assert shares == pytest.approx([0.5, 0, 1, 0], abs=0.03)
