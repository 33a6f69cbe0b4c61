import cv2
import numpy as np
import pytest

from model_export.rendering.cameras import Camera


@pytest.mark.parametrize("lens", ["perspective", "fisheye"])
def test_a_point_on_a_pixels_ray_projects_to_that_pixel(lens):
    camera = Camera(lens, 640, 480, 260, np.array([1.0, 3, -2]), 70, 33)
    pixels = np.random.default_rng(0).uniform(0, (640, 480), (200, 2))
    points = camera.position + 4 * camera.rays(pixels)
    np.testing.assert_allclose(camera.project(points), pixels, atol=0.01)


def test_the_fisheye_is_opencvs_equidistant_model():
    camera = Camera("fisheye", 600, 600, 190, np.zeros(3), 0)
    points = np.random.default_rng(0).uniform((-5, -5, -4), (5, 5, -0.5), (100, 3))
    matrix = np.array([[190.0, 0, 300], [0, 190, 300], [0, 0, 1]])
    expected, _ = cv2.fisheye.projectPoints(
        (points * (1, -1, -1))[None], np.zeros(3), np.zeros(3), matrix, np.zeros(4)
    )
    np.testing.assert_allclose(camera.project(points), expected.reshape(-1, 2), atol=1e-3)
