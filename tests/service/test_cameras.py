"""Cameras that fail, change and restart, in the whole service."""

import json
import logging
import sys
import threading
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import cv2
import numpy as np
import pytest

import nvr_plugin
from benchmarks.service.programs import LOOPBACK, free_port, wait_until
from benchmarks.service.scenes import record, walk_in_and_sit
from nvr_plugin import logs, open_detector
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.profile import write_profile
from nvr_plugin.service import web
from nvr_plugin.service.camera import CameraRecord
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.state import StateStore
from nvr_plugin.video import VideoFile
from tests.service.test_recovery import run_in_process
from tests.videos import sliding_block


def test_a_camera_dies_and_returns_in_another_size_while_its_neighbour_runs(
    service, broker, listener, rtsp_server, running, crossing, tmp_path
):
    server = rtsp_server()
    feed = running(server.feed("sub", crossing))
    zones = {"right": "0.5,0,1,0,1,1,0.5,1"}
    porch = {"source": server.url("sub"), "timeout_seconds": 2, "zones": zones, "hold_seconds": 99}
    app = service({"porch": porch, "hall": {"source": crossing}}, mqtt=broker.settings)
    listener.wait_for("porch/zones/right/person", "1")
    feed.freeze()
    listener.wait_for("porch/available", "offline")
    listener.wait_for("porch/zones/right/person", "0")
    assert listener.last("porch/person") == "0"
    feed.kill()
    portrait = [cv2.resize(frame, (360, 480)) for frame in sliding_block(40)]
    running(server.feed("sub", record(tmp_path / "portrait.mp4", portrait, 10)))
    listener.wait_for("porch/zones/right/person", "1")
    assert json.loads(listener.last("porch/detections"))["height"] == 480
    assert listener.last("porch/available") == "online"
    assert listener.texts("hall/available") == ["offline", "online"]
    assert "Traceback" not in app.output


def test_no_password_reaches_the_log_the_broker_or_the_page(service, broker, listener):
    closed = f"{LOOPBACK}:{free_port()}"
    cameras = {
        "login": {"source": f"rtsp://me:hunter2@{closed}/sub"},
        "keys": {"source": f"rtsp://{closed}/sub", "username": "me", "password": "hunter2"},
        "query": {"source": f"http://{closed}/video?pwd=hunter2"},
        "path": {"source": f"rtsp://{closed}/user=me_password=hunter2"},
    }
    app = service(cameras, mqtt=broker.settings | {"username": "me", "password": "hunter2"})
    wait_until(lambda: app.output.count("Connection refused") >= 4, "every camera to fail")
    listener.wait_for("available", "online")
    pages = [app.get(path) for path in ("/", "/cameras", "/healthz", "/metrics")]
    assert "hunter2" not in f"{app.output} {pages} {listener.heard}"


def test_without_a_broker_a_file_is_printed_and_the_service_ends(service, crossing):
    app = service({"101": {"source": crossing, "loop": False}})
    assert app.process.wait(60) == 0
    lines = [json.loads(line) for line in app.output.splitlines() if line.startswith("{")]
    kinds = [line["payload"]["type"] for line in lines if line["topic"] == "nvr_plugin/events"]
    assert (kinds[0], kinds[-1]) == ("new", "end")
    assert {"topic": "nvr_plugin/101/person", "payload": 1} in lines


def test_someone_who_left_during_a_restart_does_not_hold_the_count(
    service, broker, listener, crossing, empty, tmp_path
):
    app = service({"hall": {"source": crossing, "hold_seconds": 99}}, mqtt=broker.settings)
    (new, *_) = wait_until(listener.events, "a visit")
    saved = tmp_path / "service/state/hall.camera.json"
    wait_until(lambda: saved.exists() and new["after"]["id"] in saved.read_text(), "the state")
    app.kill()
    listener.wait_for("available", "offline")
    listener.heard.clear()
    hall = {"source": empty, "loop": True, "detector": "motion"}
    app.configure({"mqtt": broker.settings, "cameras": {"hall": hall}})
    app.start()
    listener.wait_for("available", "online")
    listener.wait_for("hall/available", "online")
    order = [m.payload for m in listener.heard if m.topic.endswith(("available", "person"))]
    assert order == [b"offline", b"0", b"online", b"online"]
    assert (
        wait_until(lambda: listener.events("end"), "the end")[0]["after"]["id"]
        == new["after"]["id"]
    )


def test_what_was_learned_survives_and_names_stay_in_the_folder(tmp_path):
    first, second = open_detector("motion"), open_detector("motion")
    for index, frame in enumerate(sliding_block()):
        first.detect(frame, index / 5)
    store = StateStore(tmp_path / "state", "../Hall")
    store.save(first)
    store.restore(second)
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")] == [
        "state/hall.profile"
    ]
    assert np.sum(second.export_profile().votes) > 0
    assert second.export_profile().votes == first.export_profile().votes


def test_a_new_profile_replaces_what_was_learned_once(tmp_path):
    store, detector = StateStore(tmp_path, "hall"), open_detector("motion")
    detector.detect(np.zeros((50, 60), np.uint8), 0)
    write_profile(detector.export_profile(), tmp_path / "calibrated")
    detector.detect(np.zeros((70, 80), np.uint8), 1)
    for expected in [(60, 50), (80, 70)]:
        store.save(detector)
        restarted = open_detector("motion", profile=tmp_path / "calibrated")
        store.restore(restarted)
        assert restarted.export_profile().frame_size == expected


def test_a_detector_that_hangs_or_fails_spoils_only_its_own_camera(
    monkeypatch, tmp_path, crossing, capsys
):
    detect, stop = Pipeline.detect_decoded, threading.Event()

    def unreliable(detector, *given, **options):
        if threading.current_thread().name == "hangs":
            stop.wait()
        if threading.current_thread().name == "fails":
            raise ZeroDivisionError
        return detect(detector, *given, **options)

    monkeypatch.setattr(Pipeline, "detect_decoded", unreliable)
    monkeypatch.setattr(Pipeline, "inspect", None)  # nobody watches, so nothing may be drawn
    monkeypatch.setattr(web, "STUCK_SECONDS", 1)
    camera = {"source": str(crossing), "detector": "motion", "loop": True}
    cameras = dict.fromkeys(("hangs", "fails", "sound"), camera)
    config = ServiceConfig(cameras=cameras, state_folder=tmp_path, web={"port": free_port()})
    thread = threading.Thread(target=run_in_process, args=(config, stop))
    thread.start()
    try:
        wait_until(lambda: 'sound/person", "payload": 1' in capsys.readouterr().out, "a person")
        with pytest.raises(HTTPError, match="503") as refusal:
            urlopen(f"http://{LOOPBACK}:{config.web.port}/healthz")
        assert json.load(refusal.value)["cameras_online"] == 1
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("content", [b"", b'{"detecting": fal', b"\xff\0", b'{"version": 2}'])
def test_damaged_state_is_set_aside(tmp_path, caplog, content):
    names = ["hall.camera.json", "hall.profile"]
    for name in names:
        (tmp_path / name).write_bytes(content)
    store = StateStore(tmp_path, "hall")
    store.restore(open_detector("motion"))
    assert store.read("camera", CameraRecord) == CameraRecord()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        f"{name}.damaged": content for name in names
    }
    assert caplog.text.count("is set aside") == 2


def test_a_state_folder_that_cannot_be_written_only_warns(tmp_path, caplog):
    (tmp_path / "state").touch()
    StateStore(tmp_path / "state", "hall").write("camera", CameraRecord())
    assert "state cannot be saved" in caplog.text


def test_a_repeated_warning_is_logged_once_a_minute_for_each_camera(monkeypatch, caplog):
    logger = logging.getLogger("repeats")
    monkeypatch.setattr(logger, "filters", [logs.RateLimit()])
    with monkeypatch.context() as patch:
        for tick in range(61):
            patch.setattr(logs.time, "monotonic", lambda tick=tick: tick)
            logger.warning("%s: failed", "porch")
        logger.warning("%s: failed", "hall")
    assert caplog.messages == [
        "porch: failed",
        "porch: failed (and 59 more like it)",
        "hall: failed",
    ]


def test_a_traceback_holds_no_password():
    password = "hunter" + "2"
    try:
        raise OSError(f"rtsp://127.0.0.1/?key=other{password[:3]} or {password}")
    except OSError:
        entry = logging.makeLogRecord({"msg": "failed", "exc_info": sys.exc_info()})
    assert logs.Redacting([password]).format(entry).endswith("OSError: *** or ***")


def test_someone_who_sits_still_stays_through_a_restart_a_new_mask_and_a_reconnection(
    service, broker, listener, rtsp_server, running, tmp_path
):
    """The only test here that needs the default detector: nothing moves, so appearance decides."""
    with VideoFile(Path(nvr_plugin.__file__).parent / "assets" / "demo.mp4") as demo:
        room = cv2.resize(next(demo.frames()).picture, (480, 270))
    *arrival, seated = walk_in_and_sit(room, 150, 10)
    server = rtsp_server()
    sofa = {"source": server.url("sub"), "detector": "grid", "timeout_seconds": 2, "fps": 5}
    app = service({"sofa": sofa | {"hold_seconds": 3}}, mqtt=broker.settings)
    arriving = record(tmp_path / "a.mp4", [room] * 50 + arrival + [seated] * 600, 10)
    feed = running(server.feed("sub", arriving))
    (new,) = wait_until(lambda: listener.events("new"), "the arrival")
    wait_until(lambda: len(listener.on("sofa/detections")) > 25, "them to settle")
    app.stop()
    listener.wait_for("available", "offline")
    listener.heard.clear()
    app.start()
    wait_until(lambda: len(listener.on("sofa/detections")) > 20, "them to be seen again")
    assert set(listener.texts("sofa/person")) == {"1"}
    app.save_shapes("sofa", masks=[{"points": [[0, 0], [0.1, 0], [0, 0.1]]}])
    wait_until(lambda: len(listener.on("sofa/detections")) > 45, "the new detector to hold them")
    assert len(app.camera("sofa")["masks"]) == 1 and set(listener.texts("sofa/person")) == {"1"}
    assert listener.events("new") == listener.events("end") == []

    feed.kill()
    (end,) = wait_until(lambda: listener.events("end"), "the camera to go offline")
    assert end["after"]["id"] == new["after"]["id"]
    running(server.feed("sub", record(tmp_path / "b.mp4", [seated] * 20, 10)))
    listener.wait_for("sofa/available", "online")
    assert listener.last("sofa/person") == "1"
