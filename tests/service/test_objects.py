"""Cars and pets in visits, messages and entities, from detections that the tests write."""

import math

import cv2
import numpy as np
import pytest

from nvr_plugin import open_detector
from nvr_plugin.detectors.results import People, Person
from nvr_plugin.drawing import annotate
from nvr_plugin.service.camera import View
from nvr_plugin.service.home_assistant import describe_device
from nvr_plugin.service.overlay import draw_view
from nvr_plugin.service.publishers import Printer
from nvr_plugin.service.settings import CameraConfig, HistoryConfig
from nvr_plugin.service.topics import Topics
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import LABELS
from tests.service.test_lines import UPWARDS
from tests.service.test_visits import RIGHT_HALF, Scene, at


def car(x, track=2, score=0.8, confirmed=True, width=300):
    return Box(x, 500, width, 120), score, track, confirmed, False, "car"


def dog(x, track=3):
    return Box(x, 600, 90, 60), 0.8, track, True, False, "dog"


def story(scene):
    return [(event["type"], event["after"]["label"]) for event in scene.events]


def test_each_label_has_its_own_counts_totals_and_history():
    scene = Scene(objects=LABELS, lines={"Gate": UPWARDS})
    scene.show(1, at(200), car(300), dog(800))
    scene.show(1, at(200), car(700), car(200, track=4), dog(800))
    scene.show(6)
    counts = {label: scene.on(label) for label in LABELS}
    assert counts == {"person": [0, 1, 0], "car": [0, 1, 2, 0], "dog": [0, 1, 0], "cat": [0]}
    assert [max(scene.on(f"zones/right/{label}")) for label in LABELS] == [0, 1, 1, 0]
    assert [scene.on(f"lines/gate/{label}/in")[-1] for label in LABELS] == [0, 1, 0, 0]
    for label, visits in [(None, 4), ("car", 2), ("cat", 0)]:
        assert len(scene.history.visits("back_door", 0, (math.inf, ""), label)) == visits


def test_a_car_that_has_left_is_held_beside_a_person():
    scene = Scene(objects="person, car")
    scene.show(1, at(200), car(700))
    scene.show(2, at(200), departed=[2])
    assert scene.on("car") == scene.on("person") == [0, 1]


def test_detections_keep_people_apart():
    scene = Scene(objects=LABELS)
    scene.show(0.2, at(200), dog(800))
    (message,) = scene.on("detections")
    assert [row["track_id"] for row in message["people"]] == [1]
    assert [(row["track_id"], row["label"]) for row in message["objects"]] == [(3, "dog")]


def test_a_cars_snapshot_leaves_the_persons_alone():
    scene = Scene(objects="person, car", snapshots=True)
    scene.show(1, at(200))
    scene.show(1, at(200), car(700))
    clocks = [
        [cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1)[50, 50, 0] for jpeg in scene.on(topic)]
        for topic in ("person/snapshot", "car/snapshot")
    ]
    assert clocks == [[pytest.approx(2, abs=3)], [pytest.approx(12, abs=3)]]


def test_a_parked_car_is_quiet_until_it_drives_off():
    scene = Scene(objects="person, car", snapshots=True)
    scene.history.config = HistoryConfig(pictures=True)
    scene.show(11, car(700, score=0.55))
    assert scene.events[-1]["after"]["stationary"]

    def written():
        path = scene.reporter.visits.by_track[2].path
        return len(scene.messages), len(scene.events), scene.history.changes, len(path)

    before = written()
    for step in range(40):  # the light gets better, and the box trembles
        scene.show(15, car(700 + step % 7, score=0.55 + step / 100, width=300 + step))
        scene.reporter.record_progress()
    assert written() == before
    scene.show(1, car(850))
    assert not scene.events[-1]["after"]["stationary"] and scene.on("detections")[-1]["time"] > 600
    scene.show(6)
    assert scene.kinds.count("new") == 1 and scene.on("car") == [0, 1, 0]
    (visit,) = scene.history.visits(None, 0, (math.inf, ""))
    assert visit["end_time"] == pytest.approx(612)


def test_an_outage_ends_every_visit_but_that_of_a_parked_car():
    scene = Scene(objects="person, car")
    scene.show(11, car(700), (Box(200, 500, 80, 200), 0.9, 1, True))
    scene.reporter.lost(scene.now, may_return=True)
    scene.now += 600
    scene.show(6, car(700))
    assert scene.on("car") == [0, 1] and scene.on("person")[-1] == 0
    scene.reporter.lost(scene.now)
    scene.show(0.2)
    assert (
        scene.on("car") == [0, 1, 0] and scene.kinds.count("new") == scene.kinds.count("end") == 2
    )


def test_a_car_that_was_always_there_shows_only_beside_someone():
    scene = Scene(objects="person, car")
    scene.show(5, car(700, confirmed=False))
    assert (scene.on("detections"), scene.events) == ([], [])
    scene.show(0.2, car(700, confirmed=False), at(200))
    assert [row["label"] for row in scene.on("detections")[0]["objects"]] == ["car"]


def restarted(**settings):
    earlier, scene = Scene(objects="person, car"), Scene(**settings)
    earlier.show(11, car(700))
    scene.reporter.visits.restore({2: earlier.reporter.visits.by_track[2].description})
    scene.reporter.starting()
    return scene


def test_a_restored_car_goes_on_without_a_word():
    scene = restarted(objects="person, car", snapshots=True)
    scene.show(20, car(700))
    assert scene.events == scene.on("car/snapshot") == scene.on("detections") == []
    assert (scene.on("car")[-1], scene.on("person")) == (1, [0])


def test_a_person_does_not_inherit_a_cars_visit_with_its_track_id():
    scene = restarted(objects="person, car")
    scene.show(0.2, at(200, track=2))
    assert story(scene) == [("end", "car"), ("new", "person")]


def test_the_visits_of_a_label_that_is_no_longer_listed_end_at_once():
    assert story(restarted()) == [("end", "car")]
    scene = Scene(objects="person, car")
    scene.show(1, at(200), car(200))
    scene.reporter.reconfigure(CameraConfig(source="a.mp4"))
    assert story(scene)[2:] == [("end", "car")]


def test_printed_events_go_by_their_label(capsys):
    scene = Scene(objects=LABELS)
    scene.show(0.2, at(200), dog(200))
    printer = Printer(scene.outbox, Topics())
    printer.start()
    printer.close()
    topics = [line.split('"')[3] for line in capsys.readouterr().out.splitlines()]
    assert topics == ["nvr_plugin/events", "nvr_plugin/dog/events"]


@pytest.mark.parametrize("label", LABELS)
def test_entities_read_the_topics_of_the_listed_label_alone(label):
    settings = {"objects": [label], "lines": {"Gate": UPWARDS}, "snapshots": True}
    scene = Scene(**settings)
    scene.show(0.2, (*at(200), False, label))
    config = CameraConfig(source="a.mp4", zones={"Right": RIGHT_HALF}, **settings)
    components = describe_device(Topics(), "Back door", config)["components"]
    own = {key: each for key, each in components.items() if "entity_category" not in each}
    assert own.keys() == {
        *(f"{place}{label}{end}" for place in ("", "zone_right_") for end in ("", "_count")),
        *(f"line_gate_{label}_{way}" for way in ("in", "out")),
        "snapshot" if label == "person" else f"{label}_snapshot",
    }
    read = {each.get("state_topic") or each["image_topic"] for each in own.values()}
    assert read == {message.topic for message in scene.messages if label in message.topic}


@pytest.mark.parametrize(("label", "name"), [("person", ""), ("cat", "cat ")])
def test_pictures_name_all_but_people(monkeypatch, label, name):
    captions, frame = [], np.zeros((200, 300, 3), np.uint8)
    monkeypatch.setattr(cv2, "putText", lambda _, text, *__: captions.append(text))
    row = Person(Box(50, 100, 40, 40), (50, 120), 0.9, 7, True, label=label)
    found = People.of([row], (300, 200))
    annotate(frame, found)
    result = found, open_detector("motion").inspect()
    draw_view(View(frame, result, None, [(label, (230, 50, 270, 150))]), False, False)
    assert captions == [f"{name}#7 0.90", f"{name}held, unseen", f"{name}counted 90%"]
