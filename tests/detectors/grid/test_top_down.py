"""A low camera over a door."""

import numpy as np
import pytest

from nvr_plugin.detectors.verifier import Verifier
from nvr_plugin.evaluation.clips import read_clip
from nvr_plugin.vision.boxes import Box
from tests.staging import Camera, Figure


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_someone_who_hurries_through_keeps_one_id_and_stands_at_their_middle(degrees):
    camera = Camera((400, 400), lens="top-down")
    camera.backdrop = np.full((400, 400), 170, np.uint8)
    camera.hold(2)
    steps = [Figure("overhead", 200, y, 100, degrees) for y in range(60, 350, 55)]
    results = [camera.show(each) for each in steps]
    assert all(map(Figure.is_in, steps, results))
    ids = {r.track_id[each.index_in(r)] for each, r in zip(steps, results, strict=True)}
    assert len(ids) == 1
    assert steps[-1].is_confirmed_in(results[-1])
    assert results[-1].anchor[0] == pytest.approx((200, steps[-1].y), abs=15)


def test_a_shadow_on_the_floor_is_nobody_to_the_verifier(footage):
    frames = read_clip(footage / "train" / "train-door-4").frames()
    picture = next(frame.picture for frame in frames if frame.number == 44)
    verifier = Verifier("onnxruntime", "top-down")
    assert verifier.person_odds(picture, Box(178, 265, 62, 31)) < 0
    assert verifier.person_odds(picture, Box(222, 222, 57, 73)) > 0
