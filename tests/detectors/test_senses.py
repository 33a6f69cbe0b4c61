from types import SimpleNamespace

import numpy as np
import pytest

from nvr_plugin.detectors.senses import FrameSenses
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import PERSON


@pytest.mark.parametrize(
    ("x", "width", "verdict"),
    [(15, 30, 1), (625, 30, 1), (320, 30, 2), (40, 80, 2)],
    ids=["left sliver", "right sliver", "in view", "close up at the side"],
)
def test_a_sliver_at_the_frames_side_says_less(x, width, verdict):
    scene = SimpleNamespace(size=(640, 360), colour=None)
    background = SimpleNamespace(relearned=False, is_young=False)
    verifier = SimpleNamespace(logits=lambda *_: np.zeros(7), odds=lambda *_: 2)
    senses = FrameSenses(scene, background, None, verifier)
    assert senses.verify(Box(x, 200, width, 80), PERSON) == verdict
