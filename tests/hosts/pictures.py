"""A crop with one rendered person in it, and the check of Frigate's table for it."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.scenes import yard

PERSON = cv2.imread(Path(__file__).parents[1] / "assets" / "standing-0.png", cv2.IMREAD_UNCHANGED)
LEFT, TOP = 190, 110
CORNERS = (LEFT, TOP, LEFT + PERSON.shape[1], TOP + PERSON.shape[0])
SLACK_PX = 16


def person_picture():
    picture = np.ascontiguousarray(yard()[40:360, 160:480])
    patch = picture[TOP : CORNERS[3], LEFT : CORNERS[2]]
    np.copyto(patch, PERSON[..., :3], where=PERSON[..., 3:] > 127)
    return picture


def assert_finds_the_person(table, person_class=0):
    assert table.shape == (20, 6) and table.dtype == np.float32
    label, score, top, left, bottom, right = table[0]
    assert label == person_class and score > 0.5
    assert np.multiply((left, top, right, bottom), 320) == pytest.approx(CORNERS, abs=SLACK_PX)
    assert not table[-1].any()
