from functools import partial

import pytest

from tests.model_export.adapt.staged import film, save_red_yolo


@pytest.fixture(scope="session")
def walking(tmp_path_factory):
    return film(tmp_path_factory.mktemp("footage") / "<b>walking & co.mp4")


@pytest.fixture(scope="session")
def adapt(model_export, tmp_path_factory):
    """Runs the command, with a teacher that finds whoever wears red unless another is given."""
    teacher = save_red_yolo(tmp_path_factory.mktemp("teacher") / "red.onnx")

    return partial(model_export, "adapt", "--teacher", teacher, "--frames", 40)
