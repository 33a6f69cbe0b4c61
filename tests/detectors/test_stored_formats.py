"""What a release stored must open in every later one. These files are never rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np

from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.profile import read_profile
from tests.staging import Camera, Figure, walk

PROFILE_1 = Path(__file__).parents[1] / "stored" / "profile-1.json"


def test_a_version_1_profile_opens_whole():
    stored = read_profile(PROFILE_1)
    camera = Camera(profile=PROFILE_1)
    assert np.sum(stored.votes) > 1
    assert camera.detector.export_profile() == stored
    people = camera.show(Figure("standing-0", 320, 220, 110))
    assert people.track_id.tolist() == [stored.tracks[0].id]
    assert people.confirmed.tolist() == [True]


def test_a_version_1_model_has_no_calibration_and_detects(tmp_path):
    folder = shutil.copytree(SHIPPED["perspective"], tmp_path / "adapted")
    manifest = json.loads((folder / "model.json").read_text())
    old = {key: manifest[key] for key in ("format_version", "sha256")}
    (folder / "model.json").write_text(json.dumps(old))
    camera, figures = Camera(model=folder), walk(100, 320, 220, 110, 2)
    camera.hold(2)
    assert figures[-1].is_confirmed_in([camera.show(figure) for figure in figures][-1])
