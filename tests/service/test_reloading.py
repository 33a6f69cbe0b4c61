"""New configurations, from SIGHUP and from the page, in the whole service."""

import json
import urllib.request

from benchmarks.service.programs import LOOPBACK, Broker, free_port, wait_until
from nvr_plugin.service.logins import Account
from tests.service.test_mqtt import WHOLE, discovery, retained
from tests.service.test_web import status

DEFAULTS = {"detector": "motion", "fps": 10, "hold_seconds": 99, "loop": True}
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
GATE = {"name": "Gate", "points": [[0.5, 1], [0.5, 0]]}


def test_a_reload_disturbs_only_what_changed(service, broker, listener, crossing, empty):
    hall, plain = {"source": crossing}, {"source": empty}
    cameras = {"same": hall, "zoned": hall | {"zones": {"old": WHOLE}}, "masked": hall}
    cameras |= {"gone": hall, "slower": plain}
    app = service(cameras, mqtt=broker.settings, defaults=DEFAULTS)
    for name in ("same", "zoned/zones/old", "masked", "gone"):
        listener.wait_for(f"{name}/person", "1")
    before = app.metrics()["frames_detected"]
    cameras |= {
        "zoned": hall | {"zones": {"new": WHOLE}},
        "slower": plain | {"fps": 2},
        "added": plain,
    }
    cameras["masked"] = hall | {"masks": "0,0,0.1,0,0,0.1"}
    del cameras["gone"]
    app.configure({"mqtt": broker.settings, "defaults": DEFAULTS, "cameras": cameras})
    app.reload()
    after = app.metrics()["frames_detected"]
    assert all(after[name] >= before[name] for name in ("same", "zoned", "masked"))
    listener.wait_for("zoned/zones/new/person", "1")
    listener.wait_for("added/available", "online")
    wait_until(lambda: listener.texts("slower/available").count("online") == 2, "its return")
    for name in ("same", "zoned", "masked"):
        assert listener.texts(f"{name}/available") == ["offline", "online"]
        assert app.output.count(f"{name}: online") == 1
    assert listener.texts("available") == ["online"]
    assert {event["after"]["camera"] for event in listener.events("end")} == {"gone"}
    wait_until(lambda: not [t for t in retained(broker) if "gone" in t or "old" in t], "clearing")
    sent = [json.loads(text)["components"] for text in listener.texts(discovery("zoned"))]
    assert {"platform": "binary_sensor"} in [each.get("zone_old_person") for each in sent]
    assert "zone_new_person" in sent[-1] and listener.last(discovery("added"))
    listener.publish("nvr_plugin/added/detect/set", "OFF")
    listener.wait_for("added/detect/state", "OFF")


def test_a_visits_events_follow_on_when_its_camera_starts_again(
    service, broker, listener, crossing
):
    config = {"defaults": DEFAULTS, "mqtt": broker.settings}
    app = service({"hall": {"source": crossing}}, **config)
    (new, *_) = wait_until(listener.events, "a visit")
    seen = len(listener.on("hall/detections"))
    wait_until(lambda: len(listener.on("hall/detections")) > seen + 3, "more of it")
    app.configure(config | {"cameras": {"hall": {"source": crossing, "fps": 9}}})
    app.reload()
    listener.publish("nvr_plugin/hall/detect/set", "OFF")
    wait_until(lambda: new["after"]["id"] in str(listener.events("end")), "its end")
    events = [event for event in listener.events() if event["after"]["id"] == new["after"]["id"]]
    assert [event["before"] for event in events[1:]] == [event["after"] for event in events[:-1]]


def test_a_fault_changes_nothing_and_says_why(service, empty):
    app = service({"hall": {"source": empty}})
    app.wait_for_cameras()
    sound, before = app.config_file.read_text(), app.status()["cameras"]
    faults = {
        "did you mean 'fps'": {"hall": {"source": empty, "fsp": 1}},
        "missing.mp4": {"yard": {"source": empty}, "shed": {"source": "missing.mp4"}},
    }
    for cause, cameras in faults.items():
        app.configure({"cameras": cameras})
        app.reload()
        assert cause in app.status()["fault"] and cause in app.output
        assert app.status()["cameras"] == before
    app.config_file.write_text(sound)
    app.reload()
    assert app.status()["fault"] is None


def test_a_new_login_holds_at_once_and_a_new_port_waits_with_its_own(service, empty):
    cameras = {"hall": {"source": empty}}
    app, config = service(cameras), {"cameras": cameras, "defaults": DEFAULTS}
    app.configure(config | {"instance": "other", "web": {"port": free_port(), "password": "a"}})
    app.reload()
    assert app.status()["awaits_restart"] == ["instance", "web"]
    app.configure(config | {"web": {"password": "a"}})
    app.reload()
    assert status(app.url) == 401


def test_a_broker_is_added_and_replaced_without_a_restart(
    service, broker, listener, running, crossing, tmp_path
):
    config = {"defaults": DEFAULTS, "cameras": {"hall": {"source": crossing}}}
    app, second = service(**config), running(Broker(tmp_path / "second"))
    app.wait_for_cameras()
    for mqtt in (broker.settings, broker.settings | {"username": "other"}):
        connections = app.output.count("connected to the MQTT")
        app.configure(config | {"mqtt": mqtt})
        app.reload()
        wait_until(lambda n=connections: app.output.count("connected to the MQTT") > n, "it")
        listener.wait_for("hall/person", "1")
    assert set(listener.texts("available")) == {"online"} and listener.last(discovery("hall"))
    app.configure(config | {"mqtt": second.settings | {"home_assistant": False}})
    app.reload()
    wait_until(lambda: retained(second).get("available") == "online", "the second broker")
    assert retained(second)["hall/person"] == "1" and retained(broker)["available"] == "offline"
    assert discovery("hall") not in retained(broker) | retained(second)
    assert app.output.count("hall: online") == 1 and listener.events("end") == []


def test_line_totals_outlast_a_crash_and_follow_a_renamed_camera(
    service, broker, listener, crossing
):
    app = service({"hall": {"source": crossing}}, mqtt=broker.settings)
    assert app.save_shapes("hall", lines=[GATE])[0] == 200
    listener.wait_for("hall/lines/gate/person/in", "1")
    sensor = json.loads(listener.last(discovery("hall")))["components"]["line_gate_person_in"]
    assert sensor["state_topic"] == "nvr_plugin/hall/lines/gate/person/in"
    app.kill()
    app.start()
    listener.wait_for("hall/lines/gate/person/in", "2")
    assert listener.texts("hall/lines/gate/person/in").count("0") == 1
    edit = {"camera": "hall", "settings_revision": app.camera("hall")["settings_revision"]}
    assert app.send("/save/camera", edit | {"name": "Lobby"})[0] == 200
    assert int(wait_until(lambda: listener.texts("lobby/lines/gate/person/in"), "it")[0]) >= 2
    assert {visit["camera_name"] for visit in app.visits()} == {"Lobby"}
    wait_until(lambda: not [topic for topic in retained(broker) if "hall" in topic], "the clearing")


def test_an_edit_made_elsewhere_is_kept_or_stops_the_save(service, empty):
    hall = {"source": empty}
    app = service({"hall": hall})
    app.configure({"defaults": DEFAULTS, "cameras": {"hall": hall, "yard": hall}})
    assert app.save_shapes("hall", zones=[{"name": "a", "points": SQUARE}])[0] == 200
    assert [camera["name"] for camera in app.status()["cameras"]] == ["hall", "yard"]
    app.configure({"defaults": DEFAULTS, "cameras": {"hall": hall | {"zones": {"b": WHOLE}}}})
    theirs = app.config_file.read_bytes()
    assert app.save_shapes("hall")[0] == 409
    assert app.config_file.read_bytes() == theirs
    assert [zone["name"] for zone in app.camera("hall")["zones"]] == ["b"]


def test_only_the_page_itself_changes_anything(service, empty):
    app = service({"hall": {"source": empty}})
    before, ours = app.config_file.read_bytes(), {"X-Nvr-Plugin": "1"}

    def answer(method, path, headers):
        request = urllib.request.Request(
            app.url + path, b'{"pictures": true}', headers, method=method
        )
        try:
            return urllib.request.urlopen(request).status
        except urllib.error.HTTPError as error:
            assert "Access-Control-Allow-Origin" not in error.headers
            return error.code

    others = [{}, ours | {"Sec-Fetch-Site": "same-site"}, ours | {"Host": "other.test"}]
    for method, path in [("POST", "/save/pictures"), ("POST", "/test"), ("DELETE", "/visits/a")]:
        assert [answer(method, path, headers) for headers in others] == [403] * 3
    assert answer("OPTIONS", "/save/pictures", {}) == 403
    assert app.config_file.read_bytes() == before
    assert answer("POST", "/save/pictures", ours) == 200


def test_no_stored_secret_is_in_any_answer(service):
    closed = f"{LOOPBACK}:{free_port()}"
    sources = [f"rtsp://me:hunter2@{closed}/sub", f"http://{closed}/hunter2?pwd=hunter2"]
    cameras = {str(n): {"source": source} for n, source in enumerate(sources)}
    cameras["keys"] = {"source": f"rtsp://{closed}", "username": "hunter2", "password": "hunter2"}
    app = service(cameras)
    app.config_file.chmod(0o400)
    for name in cameras:
        edit = {"camera": name, "settings_revision": app.camera(name)["settings_revision"]}
        answers = [
            app.send("/test", edit | {"name": name}),
            app.send("/save/camera", edit | {"name": "new", "source": f"rtsp://{LOOPBACK}:1/a"}),
            app.send(
                "/save/removal", edit | {"shapes_revision": app.camera(name)["shapes_revision"]}
            ),
            app.save_shapes(name, lines=[GATE]),
        ]
        assert [code for code, _ in answers] == [400, 409, 409, 409]
        assert "hunter2" not in f"{answers} {app.status()}"


def test_a_new_password_gets_one_try_however_many_cameras_have_it():
    account, cameras = Account(), "abcdefgh"

    def tries(password, accepted):
        count = 0
        for camera in cameras:
            account.renew(camera, password)
        for camera in cameras:
            if account.begin(camera):
                account.end(camera, password, accepted)
                count += 1
        return count

    assert [tries("wrong", False), tries("worse", False), tries("right", True)] == [3, 1, 8]
