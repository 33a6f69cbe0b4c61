import math

import cv2
import numpy as np
import pytest
import torch

from model_export.adapt import tuning
from model_export.adapt.guard import Guard
from model_export.adapt.labelling import Example
from model_export.adapt.watching import Moment
from model_export.data.corpus import Label
from model_export.grid.exporter import read_model
from model_export.grid.losses import losses
from model_export.synthesis.dice import Dice
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection
from nvr_plugin.vision.lens import Fisheye, Perspective
from tests.model_export.adapt.staged import yard

PERSON = Box(300, 200, 20, 60)


def example(picture, lens, people, ignored=(), seen=()):
    still = np.full((100, 100), 128, np.uint8)
    seen = [Detection(box, 0.9) for box in seen]
    return Example(Moment(None, 1, 0, picture, still, lens, seen, 1), people, [*ignored])


def test_false_alarms_are_taught_close_up_but_nothing_that_is_ignored():
    picture, flag, sleeper = yard(400, 400), Box(100, 100, 20, 40), Box(100, 300, 60, 20)
    cv2.circle(picture, (100, 100), 8, (0, 0, 0), -1)
    taught = example(picture, Perspective(400), [PERSON], [sleeper], [PERSON, flag, sleeper])
    alarms = tuning._stocks([taught])[1].clips
    assert len(alarms) == 1
    alarm = alarms.draw(Dice(0))
    assert alarm.picture[112, 112] == 0
    assert not len(alarm.boxes)


def test_people_under_a_fisheye_are_taught_upright():
    taught = example(yard(400, 400), Fisheye(200, 200, 200), [PERSON._replace(angle=math.pi / 2)])
    ((left, top, right, bottom),) = tuning._stocks([taught])[0].clips.draw(Dice(0)).of(Label.PERSON)
    assert (right - left, bottom - top) == pytest.approx((20, 60), abs=0.1)


def test_the_guard_pulls_a_changed_model_back():
    grid = read_model(SHIPPED["perspective"])
    guard, stocks = (
        Guard(grid),
        tuning._stocks([example(yard(400, 400), Perspective(400), [PERSON])]),
    )
    batch = [*map(torch.from_numpy, next(tuning._batches(stocks, 0)))]
    losses(grid, *batch)
    assert sum(guard.drift().values()) < 0.01
    for network in grid.children():
        network.head.bias.data[0] += 2
    sum(guard.drift().values()).backward()
    assert all(network.head.bias.grad[0] > 0.1 for network in grid.children())


@pytest.mark.parametrize(
    ("recalls", "raised"), [([0.8], 0), ([0.79, 0.8], 0.25), ([0.1] * 4, 0.75)]
)
def test_scores_are_raised_only_as_far_as_recall_needs(monkeypatch, recalls, raised):
    grid, written, measured = read_model(SHIPPED["perspective"]), [], iter(recalls)
    bias = grid.judge.head.bias.data
    monkeypatch.setattr(tuning, "write_model", lambda *_: written.append(float(bias[0])))
    monkeypatch.setattr(tuning, "fixed_recall", lambda _: {"small": next(measured)})
    tuning._write_as_bold(grid, None, {"small": 0.8}, None, None)
    assert written[-1] - written[0] == pytest.approx(raised)
