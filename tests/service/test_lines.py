from itertools import pairwise

import numpy as np
import pytest

from benchmarks.service.doors import DOORS, crossings
from benchmarks.service.lines import counted, labelled
from nvr_plugin.evaluation.clips import read_clip
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.recovery import settle_visits
from nvr_plugin.service.totals import LineTotals
from nvr_plugin.vision.boxes import Box
from tests.service.test_visits import Scene

UPWARDS = [[0.5, 0.8], [0.5, 0.2]]  # seen from its first point, the frame's right is on the right


def walk(scene, *stops, feet=500, confirmed=True, height=200):
    for start, end in pairwise(stops):
        for x in np.linspace(start, end, 6):
            scene.show(0.2, (Box(x, feet - height / 2, 80, height), 0.9, 1, confirmed))


def totals(scene):
    return tuple(scene.on(f"lines/gate/person/{way}")[-1] for way in ("in", "out"))


@pytest.mark.parametrize(
    ("stops", "feet", "expected"),
    [
        ((300, 700), 500, (1, 0)),
        ((700, 300), 500, (0, 1)),
        ((300, 700, 300, 700), 500, (2, 1)),
        ((300, 530, 470, 540, 460, 700), 500, (1, 0)),  # dithers, and goes on
        ((300, 530, 470, 540, 300), 500, (0, 0)),  # dithers, and turns back
        ((300, 520), 500, (1, 0)),  # vanishes just past it
        ((300, 700), 900, (0, 0)),  # passes its end
    ],
)
def test_crossings_are_counted_each_way(stops, feet, expected):
    scene = Scene(lines={"Gate": UPWARDS})
    walk(scene, *stops, feet=feet)
    scene.show(6)
    assert totals(scene) == expected
    assert tuple(LineTotals(scene.store).of("Gate", "person", w) for w in ("in", "out")) == expected
    assert len(scene.outbox.waiting_events()[-1]["after"]["crossings"]) == sum(expected)


def test_a_crossing_raises_an_update_at_once():
    scene = Scene(zone="0,0,0.1,0,0,0.1", lines={"Gate": "0.5,0.8,0.5,0.2"})
    walk(scene, 300, 700)
    _, update = scene.outbox.waiting_events()
    assert update["before"]["crossings"] == []
    assert update["after"]["crossings"] == [{"line": "gate", "direction": "in", "time": 1.0}]


@pytest.mark.parametrize("is_confirmed_later", [True, False])
def test_a_crossing_before_the_confirmation_counts_only_with_it(is_confirmed_later):
    scene = Scene(lines={"Gate": UPWARDS})
    walk(scene, 400, 600, confirmed=False)
    walk(scene, 600, 700, confirmed=is_confirmed_later)
    assert totals(scene) == (is_confirmed_later, 0)


@pytest.mark.parametrize(("pace", "expected"), [(30, 2), (0, 1), (-10, 1)])
def test_someone_who_was_hidden_by_a_companion_has_crossed_with_them(pace, expected):
    scene = Scene(lines={"Gate": UPWARDS})
    walk(scene, 400, 650)
    for step in range(5):
        first, second = Box(680 + 30 * step, 400, 80, 200), Box(640 + pace * step, 390, 80, 200)
        scene.show(0.2, (first, 0.9, 1, True), (second, 0.9, 2, step > 1))
    assert totals(scene) == (expected, 0)


def test_real_crossings_are_within_a_twentieth_of_the_labelled_ones(footage):
    clip = read_clip(footage / "val" / "pets09-s2l1")
    assert counted(clip, "grid", 1).total() == pytest.approx(labelled(clip).total(), rel=0.05)


def test_crossings_under_a_door_camera_that_no_model_saw(footage):
    labelled_total = sum(DOORS["topdown-doorway"][1:])
    assert sum(crossings(footage, "topdown-doorway")) == pytest.approx(labelled_total, rel=0.15)


def test_a_line_that_is_moved_over_someone_counts_nothing():
    scene = Scene(lines={"Gate": UPWARDS})
    walk(scene, 300, 400)
    scene.reporter.visits.configure({}, 5, False, {"Gate": ((0.2, 0.8), (0.2, 0.2))})
    walk(scene, 400, 450)
    scene.show(6)
    assert totals(scene) == (0, 0)


def test_a_crossing_that_was_announced_but_not_saved_outlasts_a_crash():
    scene, restarted = Scene(lines={"Gate": UPWARDS}), Scene(lines={"Gate": UPWARDS})
    walk(scene, 300, 400)
    saved = scene.reporter.visits.by_track[1].description.model_copy()
    walk(scene, 400, 700)
    journal, last = Journal(), scene.outbox.waiting_events()[-1]
    journal.add({1: last})
    restarted.reporter.visits.restore({1: saved})
    settle_visits([restarted], journal, restarted.outbox)
    restarted.show(6)
    (end,) = restarted.outbox.waiting_events()
    assert end["before"] == last["after"] and len(end["after"]["crossings"]) == 1
