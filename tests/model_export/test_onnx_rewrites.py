import numpy as np
import onnxruntime
import pytest
import torch

from model_export import onnx_files
from model_export.grid.networks import Grid, folded
from model_export.onnx_rewrites import speed_up, take_bytes


@pytest.mark.parametrize(
    ("part", "free_axes", "shape"),
    [("finder", {2: 16, 3: 16}, (1, 80, 112, 2)), ("judge", {0: 1}, (3, 64, 48, 2))],
)
def test_rewrites_change_no_number(monkeypatch, part, free_axes, shape):
    monkeypatch.setattr(onnx_files, "speed_up", lambda graph: None)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    planes = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2)) - np.float32(128)
    network = folded(getattr(Grid(), part))
    model = onnx_files.in_8_bits(
        onnx_files.traced(network, torch.from_numpy(planes), free_axes), [planes]
    )

    def answer(batch):
        session = onnxruntime.InferenceSession(model.SerializeToString())
        return session.run(None, {model.graph.input[0].name: batch})[0]

    before = answer(planes)
    speed_up(model.graph)
    take_bytes(model.graph)
    assert np.ptp(before[:, 0]) > 0
    assert np.array_equal(answer(pixels), before)
