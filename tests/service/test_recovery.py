"""Crashes, restarts, twins and failures: nothing is lost, and nothing fails in silence."""

import json
import shutil
import subprocess
import threading
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pytest

from benchmarks.service.listener import Listener
from benchmarks.service.programs import LOOPBACK, Broker, RunningService, free_port, wait_until
from nvr_plugin.detectors.motion import MotionModel
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.errors import InputError
from nvr_plugin.service.app import run_service
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.config_file import ConfigFile
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.reporter import Reporter
from nvr_plugin.service.runtime import Share
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.service.sources import Source
from tests.service.test_mqtt import discovery, retained, saved_events

STORED = Path(__file__).parents[1] / "stored"


def test_kills_while_the_broker_is_away_lose_no_event(service, program, crossing, tmp_path):
    program("mosquitto")
    broker = Broker(tmp_path / "broker", "persistence true")
    with broker, Listener(broker.port) as listener:
        broker.stop()
        app = service({"hall": {"source": crossing}}, mqtt=broker.settings)
        wait_until(lambda: app.metrics()["events_waiting"][""], "a queued event")
        app.kill()
        queued = saved_events(tmp_path)
        app.start().kill()
        app.start()
        broker.start()
        wait_until(lambda: listener.events("end"), "the events")
        assert queued and listener.events()[: len(queued)] == queued


def test_state_of_release_0_1_0_is_taken_up(service, broker, listener, empty, tmp_path):
    state = shutil.copytree(STORED / "state-1", tmp_path / "service" / "state")
    queued = json.loads((state / "service.events.json").read_text())["events"]
    service({"hall": {"source": empty}}, mqtt=broker.settings)
    (end,) = wait_until(lambda: listener.events("end"), "the saved visit's end")
    assert listener.events()[: len(queued)] == queued
    assert end["after"]["id"] == queued[0]["after"]["id"]
    assert not list(state.glob("*.damaged")) + list(state.glob("*.events.json"))


def test_nothing_is_written_while_nothing_happens(service, broker, listener, empty, tmp_path):
    app = service({"hall": {"source": empty}}, mqtt=broker.settings)
    listener.wait_for("hall/available", "online")

    def files():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "service/state").iterdir()}

    before, frames = files(), app.metrics()["frames_detected"]["hall"]
    wait_until(lambda: app.metrics()["frames_detected"]["hall"] > frames + 20, "more frames")
    assert files() == before


@pytest.mark.parametrize("content", [b"not a database" * 99, None])
def test_a_journal_that_is_damaged_or_cannot_be_made_stops_nothing(tmp_path, caplog, content):
    path = tmp_path / "state" / "service.sqlite"
    if content:
        path.parent.mkdir()
    (path if content else path.parent).write_bytes(content or b"")
    journal = Journal(path)
    assert journal.add({1: {"type": "new"}}) == bool(content)
    assert ("is set aside" if content else "cannot be saved") in caplog.text


@pytest.mark.parametrize("home_assistant", [True, False])
def test_a_camera_renamed_during_a_visit_ends_it(
    service, broker, listener, crossing, empty, home_assistant
):
    mqtt = broker.settings | {"home_assistant": home_assistant}
    app = service({"hall": {"source": crossing, "hold_seconds": 99}}, mqtt=mqtt)
    (new, *_) = wait_until(listener.events, "a visit")
    app.kill()
    lobby = {"source": empty, "loop": True, "detector": "motion"}
    app.configure({"mqtt": mqtt, "cameras": {"lobby": lobby}})
    app.start()
    wait_until(lambda: new["after"]["id"] in str(listener.events("end")), "its end")
    wait_until(lambda: not [topic for topic in retained(broker) if "hall" in topic], "the clearing")
    assert "0" in listener.texts("hall/person")[-3:]


@pytest.mark.parametrize("shares", ["folder", "broker"])
def test_a_live_twin_is_refused_and_a_dead_one_is_not(
    service, broker, listener, empty, shares, tmp_path
):
    first = service({"hall": {"source": empty}}, mqtt=broker.settings)
    listener.wait_for("available", "online")
    command = first.command
    if shares == "broker":
        config = {"cameras": {"shed": {"source": empty}}, "mqtt": broker.settings}
        command = RunningService(tmp_path / "second", config).command
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert "another service is running" in run.stderr and "`instance`" in run.stderr
    assert listener.texts("available") == ["online"]
    assert listener.last(discovery("hall")) and not listener.on(discovery("shed"))
    first.freeze()  # the broker has not noticed, so `online` is still retained
    service({"shed": {"source": empty}}, folder="third", mqtt=broker.settings)
    listener.wait_for("shed/available", "online")


def test_shards_share_a_state_folder_and_get_client_ids_of_their_own(
    service, broker, listener, empty, tmp_path
):
    cameras = {name: {"source": empty} for name in ("hall", "porch", "yard", "shed")}
    shared = {"mqtt": broker.settings | {"client_id": "mine"}, "state_folder": tmp_path / "state"}
    for n in range(2):
        service(cameras, "--shard", f"{n}/2", folder=f"shard{n}", **shared)
    for camera in cameras:
        listener.wait_for(f"{camera}/available", "online")
    assert " as mine_0 " in broker.output and " as mine_1 " in broker.output


def test_a_cameras_fault_is_its_own(service, broker, listener, empty, tmp_path):
    shutil.copytree(STORED / "state-1", tmp_path / "service" / "state")
    cameras = {
        "hall": {"source": f"rtsp://{LOOPBACK}:{free_port()}/dead", "timeout_seconds": 200},
        "late": {"source": tmp_path / "late.mp4"},
        "no_model": {"source": empty, "detector": "grid", "model": "nowhere"},
        "sound": {"source": empty},
    }
    app = service(cameras, mqtt=broker.settings)
    for topic in "available", "sound/available":
        listener.wait_for(topic, "online")
    assert listener.texts("hall/available") == listener.texts("no_model/available") == ["offline"]
    assert "late.mp4 does not exist" in app.output and "nowhere" in app.output
    shutil.copy(empty, tmp_path / "late.mp4")
    listener.wait_for("late/available", "online")


def test_output_on_a_full_disk_is_a_failure(service, crossing):
    app = service({"hall": {"source": crossing}})
    app.kill()
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            app.command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=60
        )
    assert run.returncode == 1
    assert "No space left" in run.stderr and "Traceback" not in run.stderr


def run_in_process(config, stop):
    run_service(Share(config), ConfigFile(config.state_folder / "unused.yaml"), stop)


def in_process(tmp_path, video, *names, loop=True):
    camera = {"source": str(video), "detector": "motion", "loop": loop, "fps": 10}
    web = {"port": free_port()}
    return ServiceConfig(cameras=dict.fromkeys(names, camera), state_folder=tmp_path, web=web)


def failing(monkeypatch, owner, name, when):
    sound = getattr(owner, name)

    def unreliable(*given):
        if when():
            raise ZeroDivisionError
        return sound(*given)

    monkeypatch.setattr(owner, name, unreliable)


@pytest.mark.parametrize("part", [(Reporter, "frame"), (MotionModel, "detect")])
def test_what_was_learned_survives_an_error(monkeypatch, tmp_path, crossing, part):
    calls = iter(range(999))
    failing(monkeypatch, *part, lambda: next(calls) > 30)
    run_in_process(in_process(tmp_path, crossing, "hall", loop=False), threading.Event())
    assert next(calls) > 32
    assert np.sum(read_profile(tmp_path / "hall.profile").votes) > 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("part", [(Camera, "_keep_house"), (Source, "_play_once")])
def test_a_dead_thread_shows_in_availability_health_and_status(
    monkeypatch, tmp_path, empty, capsys, part
):
    failing(monkeypatch, *part, lambda: threading.current_thread().name == "dies")
    with pytest.raises(InputError, match="stopped the work on dies"):
        run_in_process(in_process(tmp_path, empty, "dies"), threading.Event())
    config, stop, health = in_process(tmp_path, empty, "dies", "lives"), threading.Event(), []

    def watch():
        time.sleep(3)
        try:
            urlopen(f"http://{LOOPBACK}:{config.web.port}/healthz")
        except HTTPError as error:
            health.append(json.load(error))
        finally:
            stop.set()

    threading.Thread(target=watch).start()
    with pytest.raises(InputError, match="dies"):
        run_in_process(config, stop)
    assert [(each["cameras_failed"], each["cameras_online"]) for each in health] == [(1, 1)]
