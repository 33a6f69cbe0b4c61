"""The Home Assistant app: its files, and its command against a stand-in Supervisor."""

import json
import subprocess
import tomllib

import pytest
from playwright.sync_api import expect

from benchmarks.service.listener import Listener
from benchmarks.service.programs import LOOPBACK, Broker
from benchmarks.service.supervisor import ROOT, Supervisor
from nvr_plugin.hosts.frigate.installing import Installation
from tests.service.test_mqtt import discovery
from tests.service.test_web import status


def test_the_app_takes_the_supervisors_broker_and_opens_through_ingress(
    program, running, open_page, rtsp_server, empty, tmp_path
):
    logins, login = tmp_path / "logins", {"username": "addons", "password": "012345"}
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", logins, *login.values()], check=True)
    broker, server = running(Broker(tmp_path, f"password_file {logins}")), rtsp_server()
    listener = running(Listener(broker.port, lambda client: client.username_pw_set(**login)))
    running(server.feed("sub", empty))
    supervisor = running(Supervisor(broker.settings | login))
    app = running(supervisor.app(tmp_path / "app"))
    frame = open_page(supervisor.url).frame_locator("iframe")
    frame.get_by_text("Add your first camera").click()
    frame.locator("[name=name]").fill("Porch")
    frame.locator("[name=source]").fill(server.url("sub"))
    frame.locator("#camera .save").click()
    expect(frame.locator(".card canvas")).to_have_attribute("width", "160")
    listener.wait_for("porch/available", "online")
    assert listener.last(discovery("porch"))
    direct = f"http://{LOOPBACK}:{supervisor.ingress_port}/cameras"
    assert status(direct) == status(direct, **{"X-Forwarded-For": "127.0.0.2"}) == 403
    assert app.stop() == 0
    saved = (tmp_path / "app/config/config.yaml").read_text()
    assert "Porch:" in saved and "012345" not in saved + app.output
    listener.wait_for("porch/available", "offline")
    app.start()
    listener.wait_for("porch/available", "online")


def test_without_a_broker_the_app_says_what_to_do(running, tmp_path):
    with pytest.raises(RuntimeError, match="start the Mosquitto broker app"):
        running(running(Supervisor(None)).app(tmp_path))


def test_the_apps_description_fits_its_command_and_the_package():
    app = json.loads((ROOT / "config.json").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert app["version"] == project["version"]
    assert f'"0.0.0.0:{app["ingress_port"]}"' in (ROOT / "Dockerfile").read_text()
    # The Supervisor takes every such file for an app.
    names = subprocess.check_output(["git", "ls-files", ":(glob)**/config.*"], cwd=ROOT, text=True)
    assert [name for name in names.split() if not name.endswith(".py")] == ["config.json"]


def test_the_frigate_recipe_copies_what_the_plugin_needs(tmp_path):
    recipe = (ROOT / "docs" / "home-assistant.md").read_text()
    for source, target in Installation(tmp_path).mounts.items():
        assert f"COPY {source.relative_to(tmp_path)} {target}\n" in recipe
