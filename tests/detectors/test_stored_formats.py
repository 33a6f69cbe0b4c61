"""What a release stored must open in every later one. These files are never rewritten."""

from pathlib import Path

import numpy as np
import pytest

from nvr_plugin.detectors.profile import read_profile
from tests.staging import Camera, Figure, walk

PROFILE_1 = Path(__file__).parents[1] / "stored" / "profile-1.json"
GRID_1 = PROFILE_1.with_name("grid-1")


def test_a_version_1_profile_opens_whole():
    stored = read_profile(PROFILE_1)
    camera = Camera(profile=PROFILE_1)
    assert np.sum(stored.votes) > 1
    assert camera.detector.export_profile() == stored
    people = camera.show(Figure("standing-0", 320, 220, 110))
    assert people.track_id.tolist() == [stored.tracks[0].id]
    assert people.confirmed.tolist() == [True]


@pytest.mark.parametrize("backend", ["onnxruntime", "opencv"])
def test_a_version_1_model_has_no_calibration_and_detects(backend):
    camera, figures = Camera(model=GRID_1, backend=backend), walk(100, 320, 220, 110, 2)
    camera.hold(2)
    assert figures[-1].is_confirmed_in([camera.show(figure) for figure in figures][-1])
