"""What `cascade`, the unified networks and `hog` have in common, with their shipped weights."""

import shutil

import numpy as np
import pytest

from nvr_plugin import open_detector
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.evaluation.scoring import score_clips
from tests.staging import Camera, walk

TRAINED = ["cascade", "unified-5", "unified-4"]


@pytest.mark.parametrize("name", [*TRAINED, "hog"])
def test_a_walker_is_found_and_confirmed(name):
    camera, steps = Camera((320, 180), detector=name), walk(90, 230, 110, 80, 3)
    assert not len(camera.hold(0.6)[-1])
    assert np.mean(camera.follow(steps[:-1])) >= 0.7
    assert steps[-1].is_confirmed_in(camera.show(steps[-1]))


@pytest.mark.parametrize("name", TRAINED)
def test_a_wide_block_that_moves_is_nobody(name):
    camera = Camera(detector=name)
    camera.hold(1)
    for step in range(15):
        frame = camera.frame()
        frame[230:270, 20 * step : 20 * step + 170] = 20
        assert not camera.detector.detect(frame, 1.2 + step / 5).confirmed.any()


@pytest.mark.parametrize("name", [*TRAINED, "hog"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (700, 3, 3), (65, 33)])
def test_frames_of_any_shape_give_boxes_inside_them(name, shape):
    detector, random = open_detector(name, min_score=0), np.random.default_rng(0)
    frame = np.full(shape, 90, np.uint8)
    for step in range(3):
        frame[random.integers(shape[0]) :][:9, :25] += 50
        corners = detector.detect(frame.copy(), step / 5).xyxy
        assert ((corners >= 0) & (corners <= shape[1::-1] * 2)).all()


@pytest.mark.parametrize("name", ["unified-5", "unified-4"])
def test_under_a_real_fisheye_a_unified_network_beats_the_motion_that_it_is_given(footage, name):
    clips = find_clips(footage / "ceiling", ["mirrorworlds-16"])

    def f1(detector):
        report = score_clips(clips, lambda lens: open_detector(detector, lens=lens))
        return report.groups["ceiling"].f1

    assert f1(name) > f1("motion")


def test_the_cascade_counts_people_on_cameras_that_it_never_saw(footage):
    clips = find_clips(footage / "train", ["sbi-humanbody2", "sbi-cavignal", "sbi-ibmtest2"])
    people = score_clips(clips, lambda lens: open_detector("cascade")).groups["people"]
    assert people.confirmed_f1 > 0.5


def test_the_cascade_scans_nothing_while_nothing_moves():
    camera = Camera(detector="cascade")
    camera.hold(2)
    assert not len(camera.detector.inspect().regions)
    camera.follow(walk(200, 230, 230, 90, 0.6))
    assert len(camera.detector.inspect().regions)


def test_both_backends_find_the_same_person():
    cameras = [Camera(detector="unified-5", backend=each) for each in ("onnxruntime", "opencv")]
    for camera in cameras:
        camera.hold(1)
    for figure in walk(200, 260, 230, 120, 1):
        first, second = (camera.show(figure) for camera in cameras)
    assert len(first) == 1
    np.testing.assert_allclose(first.xyxy, second.xyxy, atol=0.1)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("cascade", {"lens": "fisheye"}, "does not take a fisheye lens"),
        ("cascade", {"model": SHIPPED_MODELS / "unified"}, "not a cascade model"),
        ("hog", {"lens": "fisheye"}, "does not take a fisheye lens"),
        ("hog", {"model": "weights.onnx"}, "no model to replace"),
        ("unified-5", {"model": "missing.onnx"}, "cannot read the model"),
        ("unified-4", {"model": SHIPPED_MODELS / "grid" / "finder.onnx"}, "not a model for"),
    ],
)
def test_unusable_settings_are_named(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        open_detector(name, **settings)


def test_a_network_is_not_taken_for_a_forest(tmp_path):
    shutil.copy(SHIPPED_MODELS / "unified" / "unified-4.onnx", tmp_path / "haar.onnx")
    with pytest.raises(InputError, match="not a forest over 27 features"):
        open_detector("cascade", model=tmp_path)
