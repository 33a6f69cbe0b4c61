"""Counts, zones, events and snapshots, from detections that the tests write."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pytest

from nvr_plugin.detectors.results import People, Person
from nvr_plugin.service.history import History
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.topics import Topics
from nvr_plugin.service.totals import LineTotals
from nvr_plugin.state import StateStore
from nvr_plugin.steps import Moment
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.lens import Fisheye, Perspective
from nvr_plugin.vision.orientation import Orientation

RIGHT_HALF = "0.5,0,0.995,0,0.995,0.995,0.5,0.995"
ZONE = "zones/right/person"


class Scene:
    """One camera at 5 fps, and what it has published."""

    def __init__(self, zone=RIGHT_HALF, **settings):
        self.size, self.lens = (1000, 1000), Perspective(1000)
        self.clock_step = 0
        self.now, self.messages, self.outbox = 0.0, [], Outbox()
        config = CameraConfig(source="a.mp4", zones={"Right": zone}, **settings)
        self._folder, self.history = TemporaryDirectory(), History()
        self.store = StateStore(Path(self._folder.name), "Back door")
        topics, totals = Topics().camera("Back door"), LineTotals(self.store)
        self.reporter = Reporter("Back door", config, topics, self.outbox, totals, self.history)
        self.reporter.starting()

    def show(self, seconds, *rows, departed=()):
        for _ in range(round(seconds * 5)):
            self.now += 0.2
            picture = np.full((100, 100, 3), (round(self.now * 10) % 256, 0, 200), np.uint8)
            people = People.of(
                [Person(row[0], self.lens.anchor(row[0]), *row[1:]) for row in rows],
                self.size,
                departed,
            )
            self.reporter.frame(
                people,
                Orientation(self.size),
                Moment(self.now, self.now + self.clock_step),
                picture.copy,
            )
            self.messages += self.outbox.take()[0]

    def on(self, topic):
        return [m.payload for m in self.messages if m.topic == f"nvr_plugin/back_door/{topic}"]

    @property
    def events(self):
        return self.outbox.waiting_events()

    @property
    def kinds(self):
        return [event["type"] for event in self.events]


def at(x, y=500, track=1, score=0.8, confirmed=True, height=200):
    return Box(x, y, 80, height), score, track, confirmed


def test_a_visit_from_new_to_end():
    scene = Scene()
    scene.show(1, at(300))
    scene.show(1, at(700))
    scene.show(6)
    assert scene.kinds == ["new", "update", "end"]
    new, update, end = scene.events
    assert new["after"]["id"] == update["after"]["id"] == end["after"]["id"]
    assert (new["after"]["camera"], new["after"]["camera_name"]) == ("back_door", "Back door")
    assert (update["before"]["current_zones"], update["after"]["current_zones"]) == ([], ["right"])
    assert (new["after"]["entered_zones"], end["after"]["entered_zones"]) == ([], ["right"])
    assert end["after"]["end_time"] == pytest.approx(2)
    assert scene.on("person") == scene.on(ZONE) == [0, 1, 0]


def test_someone_who_never_moved_is_detected_but_raises_nothing():
    scene = Scene()
    scene.show(60, at(700, confirmed=False))
    assert scene.on("detections")[0]["people"][0]["box"] == [660, 400, 740, 600]
    assert (scene.events, scene.on("person"), scene.on(ZONE)) == ([], [0], [0])


def test_an_hour_of_sitting_is_one_quiet_visit():
    scene = Scene()
    scene.show(3600, at(300))
    assert scene.kinds == ["new", "update"]
    assert scene.events[1]["after"]["stationary"]
    assert scene.on("person") == [0, 1]


def test_a_short_gap_does_not_end_a_visit():
    scene = Scene()
    scene.show(1, at(300))
    scene.show(4)
    scene.show(1, at(350))
    assert (scene.kinds, scene.on("person")) == (["new"], [0, 1])


def test_someone_seen_to_leave_adds_nothing_to_the_next_count_or_visit():
    scene = Scene()
    scene.show(1, at(980))
    scene.show(2, departed=[1])
    assert scene.on("person") == [0, 1]
    scene.show(4, at(970, track=2))
    assert scene.on("person") == scene.on(ZONE) == [0, 1]
    assert [kind for kind in scene.kinds if kind != "update"] == ["new", "new", "end"]


def test_someone_lost_in_view_is_held_beside_the_others():
    scene = Scene()
    scene.show(1, at(300), at(700, track=2))
    scene.show(4, at(300))
    assert scene.on("person") == [0, 2]


def test_a_clock_that_is_set_back_gives_no_negative_duration():
    scene = Scene()
    scene.show(1, at(300))
    scene.clock_step = -3600
    scene.show(1, at(300))
    scene.show(6)
    end = scene.events[-1]["after"]
    assert end["end_time"] >= end["frame_time"] >= end["start_time"]


def test_a_second_person_is_counted():
    scene = Scene()
    scene.show(1, at(300))
    scene.show(1, at(300), at(350, track=2))
    assert scene.on("person") == [0, 1, 2]


def test_a_zone_does_not_flap_at_its_border():
    scene = Scene()
    for _ in range(10):  # single frames inside
        scene.show(0.2, at(520))
        scene.show(0.4, at(470))
    assert scene.on(ZONE) == [0]
    scene.show(1, at(520))
    scene.show(5, at(480))  # just outside
    for _ in range(10):  # well outside, but briefly
        scene.show(0.6, at(400))
        scene.show(0.2, at(520))
    assert scene.on(ZONE) == [0, 1]
    scene.show(1.4, at(400))
    assert scene.on(ZONE) == [0, 1, 0]


def test_feet_at_the_edge_of_the_frame_are_inside():
    scene = Scene()
    scene.show(1, at(1000, 980))
    assert scene.on(ZONE) == [0, 1]


def test_under_a_ceiling_lens_the_feet_are_towards_the_centre():
    scene = Scene(zone="0.35,0.35,0.65,0.35,0.65,0.65,0.35,0.65")
    scene.show(1, at(500, 720))
    assert scene.on(ZONE) == [0]
    scene.lens = Fisheye(500, 500, 500)
    scene.show(1, (Box(500, 720, 80, 200, scene.lens.angle_at(500, 720)), 0.8, 1, True))
    assert scene.on(ZONE) == [0, 1]


def test_zones_hold_at_another_resolution():
    scene = Scene()
    scene.show(1, at(700))
    scene.size = (401, 711)
    scene.show(3, at(280))
    assert scene.on(ZONE) == [0, 1]


def test_the_last_snapshot_is_the_best_and_in_colour():
    scene = Scene(snapshots=True)
    scene.show(1, at(300, height=100))
    scene.show(0.2, at(300, height=400))  # at 1.2 s
    scene.show(1, at(300, 900, height=500))  # larger, but cut off
    scene.show(6)
    first, best = (cv2.imdecode(np.frombuffer(j, np.uint8), 1) for j in scene.on("person/snapshot"))
    assert first[50, 50] == pytest.approx([2, 0, 200], abs=3)
    assert best[50, 50] == pytest.approx([12, 0, 200], abs=3)


def test_no_picture_leaves_unless_asked_for():
    scene = Scene()
    scene.show(1, at(300))
    assert scene.on("person/snapshot") == []
