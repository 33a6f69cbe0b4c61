"""The whole service against a real broker."""

import json
import ssl
import subprocess
from contextlib import closing

import pytest

from benchmarks.service.listener import Listener
from benchmarks.service.programs import Broker, wait_until
from nvr_plugin.service.journal import Journal
from nvr_plugin.service.outbox import MAX_EVENTS, Outbox
from nvr_plugin.service.publishers import MqttPublisher
from nvr_plugin.service.settings import MqttConfig
from nvr_plugin.service.topics import Topics

WHOLE = "0,0,1,0,1,1,0,1"


def discovery(camera):
    return f"homeassistant/device/nvr_plugin-{camera}/config"


def saved_events(folder):
    with closing(Journal(folder / "service/state/service.sqlite")) as journal:
        return [*journal.events().values()]


def retained(broker):
    """What a new subscriber is given."""
    with Listener(broker.port) as late:
        late.publish("marker", "end")
        late.wait_for("marker", "end")
        return {m.topic: m.payload.decode() for m in late.heard if m.retained}


def test_a_visit_and_a_clean_stop(service, broker, listener, crossing):
    camera = {"source": crossing, "zones": {"All +/#": WHOLE}, "snapshots": True}
    running = service({"Café door/#": camera}, mqtt=broker.settings)
    (end,) = wait_until(lambda: listener.events("end"), "a visit")
    assert running.stop() == 0
    assert end["after"]["id"] == listener.events("new")[0]["after"]["id"]
    assert end["after"]["entered_zones"] == ["all"]
    for count in ("cafe_door/person", "cafe_door/zones/all/person"):
        assert listener.texts(count)[:3] == ["0", "1", "0"]
    assert json.loads(listener.last("cafe_door/detections"))["width"] == 240
    assert listener.on("cafe_door/person/snapshot")[0].payload.startswith(b"\xff\xd8")
    left = retained(broker)
    assert left["available"] == left["cafe_door/available"] == "offline"
    assert not {"events", "cafe_door/detections", "cafe_door/person/snapshot"} & left.keys()


def test_stale_counts_are_replaced_before_online_and_a_crash_leaves_a_will(
    service, broker, listener, empty
):
    counts = ("hall/person", "hall/zones/all/person")
    for topic in counts:
        listener.publish(f"nvr_plugin/{topic}", "2", retain=True)
    running = service({"hall": {"source": empty, "zones": {"all": WHOLE}}}, mqtt=broker.settings)
    listener.wait_for("hall/available", "online")
    listener.wait_for("available", "online")
    order = [(message.topic, message.payload) for message in listener.heard]
    first_online = [payload for _, payload in order].index(b"online")
    assert {(topic, b"0") for topic in counts} <= set(order[:first_online])
    running.kill()
    listener.wait_for("available", "offline")


def test_the_switch_ignores_retained_commands_and_survives_a_restart(
    service, broker, listener, crossing
):
    listener.publish("nvr_plugin/hall/detect/set", "OFF", retain=True)
    running = service({"hall": {"source": crossing}}, mqtt=broker.settings)
    listener.wait_for("hall/person", "1")
    assert set(listener.texts("hall/detect/state")) == {"ON"}
    listener.publish("nvr_plugin/hall/detect/set", "OFF")
    listener.wait_for("hall/detect/state", "OFF")
    assert listener.last("hall/person") == "0"
    running.stop()
    running.start().wait_for_cameras()
    assert running.metrics()["frames_detected"]["hall"] == 0
    listener.wait_for("available", "online")
    assert listener.last("hall/detect/state") == "OFF"


def test_a_broker_that_is_absent_at_boot_and_restarts(
    service, program, running, crossing, tmp_path
):
    program("mosquitto")
    broker = Broker(tmp_path / "broker", "persistence true")
    with broker, Listener(broker.port) as listener:
        broker.stop()
        app = service({"hall": {"source": crossing}}, mqtt=broker.settings)
        wait_until(lambda: app.metrics()["events_waiting"][""], "a queued event")
        app.stop()  # the queue outlasts the process
        queued = saved_events(tmp_path)
        app.start()
        broker.start()
        assert wait_until(listener.events, "the event")[0] == queued[0]
        broker.kill()
        (tmp_path / "broker" / "mosquitto.db").unlink()
        broker.start()
        wait_until(lambda: retained(broker).get("available") == "online", "the states again")
        assert {"hall/person", discovery("hall")} <= retained(broker).keys()
        with Listener(broker.port) as fresh:
            fresh.publish("nvr_plugin/hall/detect/set", "OFF")
            fresh.wait_for("hall/detect/state", "OFF")


def test_a_full_queue_arrives_whole_and_in_order(program, running, tmp_path):
    program("mosquitto")
    broker = running(Broker(tmp_path, "max_queued_messages 0"))
    listener, outbox = running(Listener(broker.port)), Outbox()
    for number in range(MAX_EVENTS):
        outbox.add_event({"type": "new", "n": number})
    publisher = MqttPublisher(outbox, Topics(), MqttConfig(**broker.settings))
    publisher.start()
    wait_until(lambda: len(listener.on("events")) >= MAX_EVENTS, "the queue", 120)
    publisher.close()
    assert [event["n"] for event in listener.events()] == [*range(MAX_EVENTS)]


def test_shards_share_a_broker(service, broker, listener, empty):
    cameras = {name: {"source": empty} for name in ("hall", "porch", "yard", "shed")}
    shards = [
        service(cameras, "--shard", f"{n}/2", folder=f"shard{n}", mqtt=broker.settings)
        for n in range(2)
    ]
    for topic in (*cameras, "instances/shard_0", "instances/shard_1"):
        listener.wait_for(f"{topic}/available", "online")
    first, second = (shard.metrics()["camera_online"].keys() for shard in shards)
    assert sorted([*first, *second]) == sorted(cameras)
    shards[0].kill()
    listener.wait_for("instances/shard_0/available", "offline")
    assert listener.texts("instances/shard_1/available") == ["online"]
    assert all(listener.last(discovery(camera)) for camera in cameras)
    # A camera's former shard says farewell after the new one has taken it.
    moved = f"{next(iter(second))}/available"
    listener.publish(f"nvr_plugin/{moved}", "offline", retain=True)
    wait_until(lambda: listener.texts(moved)[-2:] == ["offline", "online"], "the correction")


def test_an_instance_withdraws_only_its_own_cameras_and_zones(service, broker, listener, empty):
    plain = {"source": empty}
    service({"shed": plain}, folder="other", mqtt=broker.settings, instance="garden")
    cameras = {"hall": plain | {"zones": {"rug": WHOLE}}, "porch": plain}
    app = service(cameras, mqtt=broker.settings, instance="house")
    for camera in ("shed", *cameras):
        listener.wait_for(f"{camera}/available", "online")
    app.stop()
    app.configure(
        {
            "mqtt": broker.settings,
            "instance": "house",
            "cameras": {"hall": plain | {"detector": "motion", "loop": True}},
        }
    )
    app.start()
    listener.wait_for(discovery("porch"), "")
    listener.wait_for("hall/zones/rug/person", "")
    left = retained(broker)
    assert not [topic for topic in left if "porch" in topic or "rug" in topic]
    assert {discovery("shed"), discovery("hall")} <= left.keys()
    sent = [json.loads(text)["components"] for text in listener.texts(discovery("hall"))]
    assert {"platform": "binary_sensor"} in [each.get("zone_rug_person") for each in sent]


def test_discovery_is_sent_again_when_it_is_needed(service, broker, listener, empty):
    app = service({"hall": {"source": empty}}, mqtt=broker.settings)
    listener.wait_for("hall/available", "online")
    for topic, text in [("homeassistant/status", "online"), (discovery("hall"), "")]:
        listener.heard.clear()
        listener.publish(topic, text)
        wait_until(lambda: listener.last(discovery("hall")), "discovery")
        listener.wait_for("hall/person", "0")
    assert "each need an `instance`" in app.output


@pytest.fixture
def secure_broker(program, running, certificate, tmp_path):
    """Asks for TLS, a client certificate and a password."""
    program("mosquitto")
    (cert, key), logins = certificate, tmp_path / "logins"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", logins, "me", "012345"], check=True)
    lines = [f"cafile {cert}", f"certfile {cert}", f"keyfile {key}", f"password_file {logins}"]
    broker = running(Broker(tmp_path, *lines, "require_certificate true"))
    tls = {"tls": True, "ca_file": cert, "cert_file": cert, "key_file": key}
    return broker.settings | tls | {"username": "me", "password": "012345"}


@pytest.mark.parametrize(
    ("change", "logged"),
    [
        ({}, "connected to the MQTT broker"),
        ({"password": "hunter2"}, "refused (Not authorized)"),
        ({"ca_file": None}, "certificate verify failed"),
        ({"host": "localhost"}, "Hostname mismatch"),
    ],
)
def test_tls_and_credentials(secure_broker, caplog, change, logged):
    caplog.set_level("INFO")
    publisher = MqttPublisher(Outbox(), Topics(), MqttConfig(**secure_broker | change))
    publisher.start()
    wait_until(lambda: logged in caplog.text, logged)
    assert publisher.connected == (not change)
    publisher.close()
    assert "hunter2" not in caplog.text


def test_an_authority_made_as_mosquittos_manual_says(program, running, monkeypatch, tmp_path):
    """It has no key usage, which Python requires by default from 3.13."""
    for words in (
        "req -new -x509 -nodes -extensions v3_ca -subj /CN=authority -keyout ca.key -out ca.crt",
        "req -new -nodes -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        subprocess.run([program("openssl"), *words.split()], cwd=tmp_path, check=True)
    create = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    program("mosquitto")
    files = f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key"
    port = running(Broker(tmp_path, *files)).port
    config = MqttConfig(host="localhost", port=port, tls=True, ca_file=tmp_path / "ca.crt")
    publisher = MqttPublisher(Outbox(), Topics(), config)
    publisher.start()
    wait_until(lambda: publisher.connected, "the connection", 10)
    publisher.close()
