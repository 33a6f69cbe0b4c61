"""Cars beside people in the whole service, with a real broker and in Chromium."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from benchmarks.service import blocks
from benchmarks.service.listener import Listener
from benchmarks.service.programs import Broker, wait_until
from benchmarks.service.scenes import record
from nvr_plugin.strict_yaml import read_yaml
from tests.service.test_mqtt import WHOLE, discovery, retained, saved_events

DEFAULTS = {"detector": "blocks", "fps": 10, "hold_seconds": 1, "loop": True, "snapshots": True}
SHAPES = {"zones": {"All": WHOLE}, "lines": {"Gate": "0.5,1,0.5,0"}}
BOTH = {"objects": ["person", "car"]}
REFUSALS = [
    ({"objects": ["person", "horse"]}, "'horse' is not a label; use person, car, dog, cat"),
    ({"objects": []}, "needs a label: person, car, dog, cat"),
    (BOTH | {"detector": "motion"}, "the motion detector cannot give car; it gives person"),
    (
        BOTH | {"detector": "grid", "lens": "fisheye"},
        "cannot give car under a fisheye lens; it gives person",
    ),
]


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    return record(tmp_path_factory.mktemp("videos") / "passing.mp4", blocks.passing(), 10)


@pytest.fixture
def drive(running, tmp_path):
    """Starts a service with the one camera `drive`."""

    def start(camera, **config):
        config |= {"defaults": DEFAULTS, "cameras": {"drive": camera}}
        return running(blocks.BlocksService(tmp_path / "service", config))

    return start


def change(app, **settings):
    config = json.loads(app.config_file.read_text())
    config["cameras"]["drive"] |= settings
    app.configure(config)


def car_events(listener):
    return [json.loads(text) for text in listener.texts("car/events")]


def test_a_label_is_added_and_removed_while_people_are_counted(drive, broker, listener, passing):
    app = drive({"source": passing, "hold_seconds": 99} | SHAPES, mqtt=broker.settings)
    listener.wait_for("drive/person", "1")
    assert not [message for message in listener.heard if "car" in message.topic]
    change(app, **BOTH)
    app.reload()
    for topic in ("car", "zones/all/car", "lines/gate/car/in"):
        wait_until(lambda topic=topic: "1" in listener.texts(f"drive/{topic}"), topic)
    assert listener.on("drive/car/snapshot")[0].payload.startswith(b"\xff\xd8")
    assert "zone_all_car" in json.loads(listener.last(discovery("drive")))["components"]
    assert re.search(rb'_objects{camera="drive",label="car"} [12]', app.get("/metrics"))

    change(app, objects=["person"])
    app.reload()
    wait_until(lambda: not [topic for topic in retained(broker) if "car" in topic], "clearing")
    wait_until(lambda: car_events(listener)[-1]["type"] == "end", "the car's end")
    assert [text for text in listener.texts("drive/car") if text][-1] == "0"
    sent = [json.loads(text)["components"] for text in listener.texts(discovery("drive"))]
    assert {"platform": "image"} in [each.get("car_snapshot") for each in sent]
    assert not [key for key in sent[-1] if "car" in key]
    assert {event["after"]["label"] for event in listener.events()} == {"person"}
    assert {event["after"]["label"] for event in car_events(listener)} == {"car"}
    assert listener.events("end") == []
    assert listener.texts("drive/available") == ["offline", "online"]


def test_a_parked_car_writes_nothing_and_outlasts_restarts(drive, broker, listener, tmp_path):
    arrival = record(tmp_path / "arrival.mp4", [*blocks.arriving(), *blocks.parked(120)], 10)
    app = drive({"source": arrival} | BOTH, mqtt=broker.settings, history={"pictures": True})
    wait_until(lambda: any(e["after"]["stationary"] for e in car_events(listener)), "parking")
    time.sleep(1)

    def activity():
        files = {file: file.stat().st_mtime_ns for file in (tmp_path / "service/state").iterdir()}
        return files, [m for m in listener.heard if m.topic != "drive/diagnostics"]

    before = activity()
    time.sleep(17)  # a person's visit is saved every 15 s
    assert activity() == before

    change(app, source=record(tmp_path / "parked.mp4", blocks.parked(60), 10), loop=False)
    for end in (app.kill, app.stop):
        listener.heard.clear()
        end()
        app.start()
        wait_until(lambda: app.metrics()["frames_detected"]["drive"] > 50, "the recheck and hold")
        assert (listener.texts("drive/car"), listener.texts("drive/person")) == (["1"], ["0"])
        assert car_events(listener) == listener.on("drive/car/snapshot") == []
    (visit,) = app.visits()
    assert (visit["label"], [visit["id"]]) == ("car", app.camera("drive")["visits"])
    assert app.metrics()["people"] == {"drive": 0}


def test_queued_events_keep_their_topics_over_a_restart(drive, program, running, passing, tmp_path):
    program("mosquitto")
    broker = Broker(tmp_path / "broker")
    app = drive({"source": passing} | BOTH, mqtt=broker.settings)
    wait_until(lambda: len(app.visits()) >= 2, "both visits")
    app.stop()
    queued = saved_events(tmp_path)
    listener = running(Listener(running(broker).port))
    app.start()
    for label, heard in [("person", listener.events), ("car", lambda: car_events(listener))]:
        first = next(event for event in queued if event["after"]["label"] == label)
        assert wait_until(heard, label)[0] == first


@pytest.mark.parametrize(("settings", "cause"), REFUSALS)
def test_check_and_the_start_refuse_a_label(cli, service, empty, tmp_path, settings, cause):
    cameras = {"sound": {"source": empty}, "drive": {"source": empty} | settings}
    with pytest.raises(RuntimeError, match=rf"cameras\.drive.*{cause}"):
        service(cameras)
    result = cli("check", tmp_path / "service/config.yaml")
    assert result.exit_code == 1 and cause in result.output


def test_a_missing_model_is_waited_for_whatever_the_labels(service, empty):
    waiting = {"source": empty, "detector": "grid", "model": "later"} | BOTH
    app = service({"sound": {"source": empty}, "drive": waiting})
    assert "is not a grid model" in app.camera("drive")["problem"]


def test_objects_are_chosen_counted_and_found_on_the_page(drive, open_page, passing):
    app = drive({"source": passing} | SHAPES)
    page = open_page(f"{app.url}/#camera/drive", "phone")
    sound = app.config_file.read_text()
    page.get_by_label("People", exact=True).uncheck()
    page.tap("#camera .save")
    expect(page.locator("#camera .outcome")).to_contain_text("needs a label")
    for name in ("People", "Cars", "Dogs"):
        page.get_by_label(name, exact=True).check()
    page.tap("#camera .save")
    expect(page.locator("#camera .outcome")).to_contain_text("give dog; it gives person, car")
    assert app.config_file.read_text() == sound
    page.get_by_label("Dogs", exact=True).uncheck()
    page.tap("#camera .save")
    expect(page.locator(".card .status")).to_have_text("1 person, 1 car")
    assert read_yaml(app.config_file).data["cameras"]["drive"]["objects"] == ["person", "car"]
    expect(page.locator(".counts li")).to_have_text(
        ["All: nothing", re.compile(r"Gate: people \d+ in, 0 out; cars [1-9]\d* in, 0 out")]
    )

    page.tap(".to-history")
    for choice, offered, other in [("Cars", "car", "person"), ("People", "person", "car")]:
        page.select_option("#history .label", label=choice)
        expect(page.get_by_text(f"Not a {other}")).to_have_count(0)
        expect(page.get_by_text(f"Not a {offered}").first).to_be_visible()
    page.select_option("#history .label", label="Cats")
    expect(page.locator("#history > .hint")).to_contain_text("No visits")
