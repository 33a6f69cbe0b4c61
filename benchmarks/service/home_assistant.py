"""Runs the service and both blueprints against a real Home Assistant."""

import json
import secrets
import shutil
import socket
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import yaml

from benchmarks.service import blocks, scenes
from benchmarks.service.listener import Listener
from benchmarks.service.programs import LOOPBACK, Broker, Program, RunningService, wait_until
from benchmarks.tables import print_table

_PORT = 8123
_URL = f"http://{LOOPBACK}:{_PORT}"
_BLUEPRINTS = Path(__file__).parents[2] / "config_examples" / "home_assistant"
_CAMERA = "Café {{ 1 + 1 }} door"
_ID = "cafe_1_1_door"
_PERSON = f"binary_sensor.{_ID}_person"
_ZONE = f"binary_sensor.{_ID}_zone_101_person"
_LINE = f"sensor.{_ID}_line_gate_person"
_IDLE = "binary_sensor.idle_person"
_SNAPSHOT = f"image.{_ID}_snapshot"
_DRIVE = {
    "detector": "blocks",
    "fps": 10,
    "zones": {"Bay": "0.5,0,1,0,1,1,0.5,1"},
    "lines": {"Gate": "0.5,1,0.5,0"},
}


def _automation(blueprint: str, **inputs: object) -> dict[str, Any]:
    return {"use_blueprint": {"path": f"nvr_plugin/{blueprint}.yaml", "input": inputs}}


def _phone(name: str) -> dict[str, Any]:
    """A script that stands in for a phone's notify action, and repeats it on MQTT."""
    data = {"topic": name, "payload": "{{ message }}|{{ data.get('image', '') }}"}
    return {"sequence": [{"action": "mqtt.publish", "data": data}]}


_CONFIGURATION = {
    "mqtt": {"light": [{"name": name, "command_topic": name} for name in ("lamp", "idle_lamp")]},
    "script": {name: _phone(name) for name in ("phone", "zone_phone", "calm_phone", "car_phone")},
    "automation": [
        _automation("light", occupancy=_PERSON, lights={"entity_id": "light.lamp"}, wait_seconds=1),
        _automation(
            "notification",
            camera=_ID,
            notify_action="script.phone",
            snapshot=_SNAPSHOT,
            cooldown_seconds=0,
        ),
        _automation(
            "notification", camera=_ID, notify_action="script.calm_phone", cooldown_seconds=3600
        ),
        _automation(
            "light", occupancy=_IDLE, lights={"entity_id": "light.idle_lamp"}, wait_seconds=1
        ),
        _automation(
            "notification",
            camera=_ID,
            notify_action="script.zone_phone",
            zone="101",
            cooldown_seconds=0,
        ),
        _automation("notification", camera=_ID, notify_action="notify.persistent_notification"),
        _automation(
            "notification",
            camera="drive",
            notify_action="script.car_phone",
            topic="nvr_plugin/car/events",
            cooldown_seconds=0,
        ),
    ],
}


class HomeAssistant(Program):
    def __init__(self, hass: Path, folder: Path) -> None:
        super().__init__([hass, "-c", folder, "--skip-pip"], folder / "output.log", _PORT)
        self._token = ""
        shutil.copytree(_BLUEPRINTS, folder / "blueprints" / "automation" / "nvr_plugin")
        self._configuration = folder / "configuration.yaml"
        self._configuration.write_text("{}")

    def set_up(self, broker: Broker) -> None:
        """As a new user does: make an account, add the MQTT integration, then the automations."""
        wait_until(lambda: self.get("/api/onboarding"), "onboarding", 120)
        login = {"name": "test", "username": "test", "password": secrets.token_hex()}
        made = self.post("/api/onboarding/users", login | {"client_id": _URL, "language": "en"})
        form = {"grant_type": "authorization_code", "code": made["auth_code"], "client_id": _URL}
        reply = self._request("/auth/token", urllib.parse.urlencode(form).encode())
        self._token = json.loads(reply)["access_token"]
        self._wait_for_start()
        flows = "/api/config/config_entries/flow"
        flow = self.post(flows, {"handler": "mqtt"})
        self.post(f"{flows}/{flow['flow_id']}", {"next_step_id": "broker"})
        other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        answers = {"broker": LOOPBACK, "port": broker.port, "other_settings": other}
        self.post(f"{flows}/{flow['flow_id']}", answers)
        self._configuration.write_text(yaml.safe_dump(_CONFIGURATION))
        self.stop()
        self.start()
        self._wait_for_start()

    def get(self, path: str) -> bytes:
        """Empty while Home Assistant does not serve the path."""
        try:
            return self._request(path)
        except OSError:
            return b""

    def post(self, path: str, body: dict[str, Any]) -> Any:
        return json.loads(self._request(path, json.dumps(body).encode()))

    def entities(self) -> dict[str, Any]:
        return {each["entity_id"]: each for each in json.loads(self.get("/api/states") or "[]")}

    def wait_for(self, entity: str, state: str | None) -> None:
        wait_until(lambda: self.entities().get(entity, {}).get("state") == state, entity, 120)

    def _wait_for_start(self) -> None:
        wait_until(lambda: b'"RUNNING"' in self.get("/api/config"), "the start", 120)

    def _request(self, path: str, body: bytes | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        request = urllib.request.Request(_URL + path, body, headers)
        with urllib.request.urlopen(request, timeout=60) as response:
            return bytes(response.read())


def _follow_a_visit(home: HomeAssistant) -> None:
    count = f"sensor.{_ID}_person_count"
    for entity, state in [(_PERSON, "off"), (_PERSON, "on"), (count, "1"), (_ZONE, "on")]:
        home.wait_for(entity, state)
    for entity, state in [(_PERSON, "off"), (count, "0"), (_ZONE, "off")]:
        home.wait_for(entity, state)


def _car_checks(
    home: HomeAssistant, service: RunningService, listener: Listener
) -> Iterator[tuple[str, str]]:
    for entity, state in [
        ("binary_sensor.drive_car", "off"),
        ("sensor.drive_car_count", "1"),
        ("binary_sensor.drive_zone_bay_car", "on"),
        ("binary_sensor.drive_car", "off"),
    ]:
        home.wait_for(entity, state)
    assert int(home.entities()["sensor.drive_line_gate_car_in"]["state"]) > 0
    assert home.get("/api/image_proxy/image.drive_car_snapshot").startswith(b"\xff\xd8")
    yield "A car's occupancy, count, zone, line and snapshot follow it", "yes"
    assert wait_until(lambda: listener.texts("car_phone"), "a notice")[0].startswith("Car at drive")
    yield "The notification blueprint names a car, on its topic", "yes"
    revision = service.camera("drive")["settings_revision"]
    edit = {"camera": "drive", "name": "drive", "settings_revision": revision}
    service.send("/save/camera", edit | {"settings": {"objects": ["person"]}})
    wait_until(lambda: not [e for e in home.entities() if "drive" in e and "_car" in e], "removal")
    home.wait_for("binary_sensor.drive_person", "on")
    yield "A removed label's entities disappear, and the others stay", "yes"


def _checks(
    home: HomeAssistant, service: RunningService, listener: Listener, trimmed: dict[str, Any]
) -> Iterator[tuple[str, str]]:
    """A step that fails raises an error."""
    yield "Version", json.loads(home.get("/api/config"))["version"]
    _follow_a_visit(home)
    yield "Entities", ", ".join(e.replace(_ID, "ID") for e in home.entities() if _ID in e)
    yield "Occupancy, count and zone follow a person", "yes"
    assert home.entities()[_PERSON]["attributes"]["friendly_name"] == f"{_CAMERA} Person"
    assert home.get(f"/api/image_proxy/{_SNAPSHOT}").startswith(b"\xff\xd8")
    yield "The name stays text; the snapshot is a JPEG", "yes"

    wait_until(lambda: listener.texts("lamp")[-2:] == ["ON", "OFF"], "the lamp")
    yield "The light blueprint switches a lamp on and off", "yes"
    assert len(listener.texts("calm_phone")) == 1
    listener.heard.clear()
    _follow_a_visit(home)
    (whole,), (zone,) = listener.texts("phone"), listener.texts("zone_phone")
    assert whole.startswith(f"Person at {_CAMERA}") and whole.endswith(_SNAPSHOT) and zone
    yield "The notification blueprint fires once a visit, and once a zone", "yes"
    assert not listener.texts("calm_phone")
    yield "It keeps quiet during its cool-down", "yes"

    crossings = int(home.entities()[f"{_LINE}_in"]["state"])
    home.wait_for(f"{_LINE}_in", str(crossings + 1))
    assert crossings > 0 and home.entities()[f"{_LINE}_out"]["state"] == "0"
    yield "A line's sensors count crossings", "yes"

    yield from _car_checks(home, service, listener)

    live = service.camera("spare")
    corner = {"name": "Corner", "points": [[0, 0], [0.2, 0], [0, 0.2]]}
    service.save_shapes("spare", zones=[corner])
    home.wait_for("binary_sensor.spare_zone_corner_person", "off")
    service.save_shapes("spare")
    home.wait_for("binary_sensor.spare_zone_corner_person", None)
    for old, new in [("spare", "renamed"), ("renamed", "spare")]:
        edit = {"camera": old, "name": new, "settings_revision": live["settings_revision"]}
        service.send("/save/camera", edit)
        home.wait_for(f"binary_sensor.{old}_person", None)
        home.wait_for(f"binary_sensor.{new}_person", "on")
    yield "A zone and a name that are saved on the page follow without a restart", "yes"

    switch = f"switch.{_ID}_detect"
    for state in ("off", "on"):
        home.post(f"/api/services/switch/turn_{state}", {"entity_id": switch})
        listener.wait_for(f"{_ID}/detect/state", state.upper())
        home.wait_for(switch, state)
    yield "The switch turns detection off and on", "yes"

    home.stop()
    home.start()
    _follow_a_visit(home)
    yield "After Home Assistant restarts, they follow a person", "yes"

    service.kill()
    home.wait_for(_PERSON, "unavailable")
    yield "A crash of the service makes them unavailable", "yes"
    home.wait_for("binary_sensor.spare_person", "unavailable")
    service.configure(trimmed)
    service.start()
    for gone in ("binary_sensor.spare_person", _ZONE, f"{_LINE}_in"):
        home.wait_for(gone, None)
    home.wait_for(_PERSON, "on")
    yield "A removed camera, zone and line disappear", "yes"
    home.wait_for(_IDLE, "off")
    home.wait_for(_PERSON, "off")
    home.wait_for(_PERSON, "on")
    assert not listener.texts("idle_lamp")
    yield "An empty room's lamp is left alone after a reconnection", "yes"

    words = ("mqtt", "automation", "blueprint", "template")
    lines = [line for line in home.output.splitlines() if "WARNING" in line or "ERROR" in line]
    complaints = [line for line in lines if any(word in line.lower() for word in words)]
    yield "Warnings about MQTT, templates or automations", "; ".join(complaints) or "none"


@click.command(help=__doc__)
@scenes.footage_argument
@click.argument("hass", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@scenes.detector_option
def main(footage: Path, hass: Path, detector: str) -> None:
    if "lo" not in (links := [name for _, name in socket.if_nameindex()]) or len(links) > 1:
        raise click.UsageError("Home Assistant searches its network: run this under `unshare -n`")
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        folder, backdrop = Path(temporary), scenes.lobby(footage, (480, 360))
        frames = [backdrop] * 25 + [*scenes.walk_across(backdrop, 150, 5)] + [backdrop] * 10
        video = scenes.record(folder / "walk.mp4", frames, 5)
        broker = stack.enter_context(Broker(folder / "broker"))
        listener = stack.enter_context(Listener(broker.port))
        home = stack.enter_context(HomeAssistant(hass, folder / "home"))
        home.set_up(broker)
        plain = {"source": video}
        zoned = plain | {"zones": {"101": "0.5,0,1,0,1,1,0.5,1"}, "lines": {"Gate": "0.7,1,0.7,0"}}
        config = {
            "mqtt": broker.settings,
            "defaults": {"detector": detector, "loop": True, "snapshots": True, "hold_seconds": 1},
        }
        idle = {"source": scenes.record(folder / "idle.mp4", [backdrop] * 10, 5)}
        street = scenes.record(folder / "street.mp4", blocks.passing(), 10)
        drive = _DRIVE | {"source": street, "objects": ["person", "car"]}
        cameras = {_CAMERA: zoned, "spare": plain, "idle": idle, "drive": drive}
        service = stack.enter_context(blocks.BlocksService(folder, config | {"cameras": cameras}))
        trimmed = config | {"cameras": {_CAMERA: plain, "idle": idle}}
        print_table(["Check", "Result"], _checks(home, service, listener, trimmed))


if __name__ == "__main__":
    main()
