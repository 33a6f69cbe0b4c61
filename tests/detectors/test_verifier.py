import numpy as np
import pytest

from nvr_plugin.detectors.verifier import Verifier
from nvr_plugin.vision.boxes import Box


@pytest.mark.parametrize(
    ("x", "width", "verdict"),
    [(15, 30, 1), (625, 30, 1), (320, 30, 2), (40, 80, 2)],
    ids=["left sliver", "right sliver", "in view", "close up at the side"],
)
def test_a_sliver_at_the_frames_side_says_less(x, width, verdict):
    logits = np.array([2, -50, -50, -50, -50, -50, 0])
    odds = Verifier("onnxruntime", "perspective").odds(logits, Box(x, 200, width, 80), 640)
    assert odds == pytest.approx(verdict)
