"""Bad input is named before any long work, and leaves the folder free for another try."""

import cv2
import numpy as np
import pytest

from model_export.adapt import job, recordings
from model_export.adapt.recordings import open_recordings
from model_export.adapt.steadiness import check_start
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from tests.model_export.adapt.staged import BLUE, film, paste, walk, yard
from tests.videos import encode


@pytest.fixture
def refusal(adapt, tmp_path, monkeypatch):
    monkeypatch.setattr(job.Labeller, "examples", lambda _: pytest.fail("long work began"))

    def run(*words):
        result = adapt("-o", tmp_path / "out", *words)
        assert result.exit_code
        assert not list((tmp_path / "out").glob("*"))
        return result.stderr

    return run


def turned(picture, degrees=0.0, zoom=1.0, shift=(0, 0)):
    """The middle of a larger scene."""
    matrix = cv2.getRotationMatrix2D((320, 240), degrees, zoom)
    matrix[:, 2] += np.subtract(shift, (224, 168))
    return cv2.warpAffine(picture, matrix, (192, 144), borderMode=cv2.BORDER_WRAP)


def test_under_a_minute_in_all(refusal, tmp_path):
    parts = [film(tmp_path / f"{name}.mp4", seconds=20) for name in "ab"]
    assert "lasts 40 s in all" in refusal(*parts)


def test_a_file_that_breaks_off_counts_for_what_it_holds(refusal, walking, tmp_path):
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(walking.read_bytes()[: walking.stat().st_size // 2])
    assert "at least a minute" in refusal(cut)


def test_a_raw_stream_is_measured_by_reading_it(tmp_path):
    raw = encode(tmp_path / "camera.h264", [yard(64, 48)] * 50, fps=25)
    with pytest.raises(InputError, match="lasts 2 s"):
        open_recordings([raw], [], DetectorSettings())


def test_too_much_footage(refusal, walking, monkeypatch):
    monkeypatch.setattr(recordings, "MOST_SECONDS", 30)
    assert "the limit is" in refusal(walking)


def test_no_people_outside_the_empty_footage(refusal, walking, tmp_path):
    def scene(picture, index):
        paste(picture, "standing-0", 20, 80, 50)  # a mannequin, which the teacher takes for one
        cv2.circle(picture, (index * 5 % 192, 40), 12, BLUE, -1)

    assert "has no people" in refusal(film(tmp_path / "ball.mp4", scene, 20), "--empty", walking)


@pytest.mark.parametrize(
    "move",
    [
        lambda index: {"shift": (index * 4, 0)},
        lambda index: {"shift": (0, index * 1.2)},
        lambda index: {"zoom": 1.015 ** (index % 40)},
        lambda index: {"degrees": index},
    ],
    ids=["pan", "slow tilt", "zoom", "roll"],
)
def test_a_moving_camera(refusal, walking, tmp_path, move):
    moving = film(tmp_path / "ptz.mp4", lambda p, i: turned(p, **move(i)), 12, yard(640, 480))
    assert "ptz.mp4 comes from a moving camera" in refusal(walking, moving)


def test_a_camera_that_starts_to_move_later(refusal, tmp_path):
    def scene(picture, index):
        return turned(picture, shift=(max(0, index - 60) * 4, 0))

    assert "moving camera" in refusal(film(tmp_path / "late.mp4", scene, 60, yard(640, 480)))


@pytest.mark.parametrize(
    "scene",
    [
        lambda p, index: turned(p, shift=np.random.default_rng(index).normal(0, 2, 2)),
        lambda p, index: turned(p, shift=(30 * (index > 12), 0)),
        lambda p, index: turned(p) // (1 + index // 4 % 3),
        lambda p, index: np.random.default_rng(index).integers(0, 20, (144, 192, 3), np.uint8),
    ],
    ids=["shake", "one knock", "flicker", "darkness"],
)
def test_a_fixed_camera_is_not_taken_for_a_moving_one(tmp_path, scene):
    path = film(tmp_path / "fixed.mp4", scene, 12, yard(640, 480))
    check_start(recordings.Recording(path, False, (192, 144), 12))


@pytest.mark.parametrize("name", ["missing.onnx", "text.onnx", "finder.onnx", "folder"])
def test_a_teacher_that_cannot_be_loaded(refusal, walking, tmp_path, name):
    (tmp_path / "text.onnx").write_text("not a model")
    (tmp_path / "finder.onnx").write_bytes((SHIPPED["perspective"] / "finder.onnx").read_bytes())
    (tmp_path / "folder").mkdir()
    message = refusal(walking, "--teacher", tmp_path / name)
    assert "cannot load the teacher" in message or "needs the `teacher` extra" in message


def test_other_mistakes_in_the_command(refusal, walking, tmp_path):
    wide = film(tmp_path / "wide.mp4", walk, 2, yard(256, 144))
    assert "of one camera" in refusal(walking, wide)
    assert "given twice" in refusal(walking, "--empty", walking)
    assert "does not exist" in refusal(tmp_path / "absent.mp4")
    assert "is not a grid model" in refusal(walking, "--model", tmp_path)
    assert "not a number" in refusal(walking, "--minutes", "nan")


def test_a_folder_that_holds_something_else_is_left_alone(adapt, walking, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/finder.onnx").write_text("in use")
    assert "is not empty" in adapt(walking, "-o", tmp_path).stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["finder.onnx", "model"]
