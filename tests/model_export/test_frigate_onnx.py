import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from click.testing import CliRunner

from benchmarks.scenes import crowded, yard
from model_export.cli import main
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.vision.boxes import Box, iou
from tests.detectors.test_stored_formats import GRID_1
from tests.hosts.pictures import person_picture


@pytest.fixture(
    scope="module", params=[SHIPPED["perspective"], GRID_1], ids=["shipped", "version-1"]
)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "people.onnx"
    assert CliRunner().invoke(main, ["frigate", str(path), "--model", str(model)]).exit_code == 0
    onnx.checker.check_model(path)
    session = onnxruntime.InferenceSession(path)

    def run(picture):
        (output,) = session.run(
            None, {"images": cv2.dnn.blobFromImage(picture, 1 / 255, swapRB=True)}
        )
        assert output.shape == (1, 5, 32)
        return output[0].T

    return run


@pytest.mark.parametrize(
    "picture",
    [person_picture(), next(crowded(yard(), (320, 320), 1, people=4))],
    ids=["one", "four"],
)
def test_it_gives_the_boxes_of_the_still_detector(model, exported, picture):
    rows, people = exported(picture), StillDetector(model).detect(picture, 0.7)
    assert len(people) > 0
    for corners in people.xyxy.tolist():
        assert (
            max(iou(Box.from_corners(*corners), Box(*row[:4])) for row in rows if row[4] > 0.5)
            > 0.9
        )
    assert rows[: len(people), 4] == pytest.approx(people.confidence, abs=0.1)
    assert (rows[:, 4] > 0.7).sum() <= len(StillDetector(model).detect(picture, 0.5))


def test_an_empty_picture_gives_nobody(exported):
    assert exported(np.full((320, 320, 3), 90, np.uint8))[:, 4].max() < 0.4


def test_a_wrong_model_is_one_error_and_writes_nothing(tmp_path):
    result = CliRunner().invoke(
        main, ["frigate", str(tmp_path / "a.onnx"), "--model", str(tmp_path)]
    )
    assert result.exit_code == 1 and "is not a grid model" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_users_own_model_is_not_replaced(tmp_path):
    own = tmp_path / "yolo.onnx"
    own.write_bytes(b"mine")
    assert CliRunner().invoke(main, ["frigate", str(own)]).exit_code == 1
    assert own.read_bytes() == b"mine"
