"""What is shipped in config_examples, and the docs' lists of settings and topics."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import yaml

from nvr_plugin.cli.run import command as run
from nvr_plugin.service.settings import (
    CameraConfig,
    HistoryConfig,
    MqttConfig,
    ServiceConfig,
    WebConfig,
)
from nvr_plugin.service.topics import Topics

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "config_examples"
DEPLOYMENT = EXAMPLES / "deployment"
SCHEMA = json.loads((EXAMPLES / "schema.json").read_text())


@pytest.mark.parametrize("name", ["minimal.yaml", "home.yaml", "site.yaml"])
def test_an_example_passes_the_check_and_the_schema(cli, monkeypatch, name):
    for variable in ("MQTT", "CAMERA", "WEB"):
        monkeypatch.setenv(f"{variable}_PASSWORD", "hunter2")
    result = cli("check", EXAMPLES / name)
    assert result.output.endswith("The configuration is valid.\n")
    assert "hunter2" not in result.output
    jsonschema.validate(yaml.safe_load((EXAMPLES / name).read_text()), SCHEMA)


def test_the_schema_knows_every_setting(cli):
    """To mend it: nvr-plugin check --schema > config_examples/schema.json"""

    def settings(schema):  # not the whole text, which varies with pydantic's version
        return {
            (part["title"], key): [field.get(word) for word in ("description", "default", "enum")]
            for part in (schema, *schema["$defs"].values())
            for key, field in part["properties"].items()
        }

    assert settings(json.loads(cli("check", "--schema").output)) == settings(SCHEMA)


@pytest.mark.parametrize(
    ("camera", "valid"),
    [({"zones": {"a": {"coordinates": "0,0,1,0,1,1"}}}, True), ({"fsp": 5}, False)],
)
def test_the_schema_agrees_with_the_check(camera, valid):
    config = {"cameras": {"porch": {"source": "a.mp4"} | camera}}
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(config) == valid


def test_the_docs_name_every_setting_and_topic():
    settings = (ROOT / "docs" / "configuration.md").read_text()
    for model in (ServiceConfig, CameraConfig, MqttConfig, WebConfig, HistoryConfig):
        assert [key for key in model.model_fields if f"`{key}`" not in settings] == []
    page = (ROOT / "docs" / "mqtt.md").read_text()
    camera = Topics().camera("x")
    topics = [t for key, t in vars(camera).items() if not key.startswith("_")]
    topics += [camera.count("<label>"), camera.snapshot("<label>")]
    assert [t for t in topics if f"`{t.replace('nvr_plugin/x', '<camera>')}`" not in page] == []


def test_the_kubernetes_example_fits_the_schema_and_the_command():
    service, stateful_set = yaml.safe_load_all((DEPLOYMENT / "kubernetes.yaml").read_text())
    for resource in (service, stateful_set):
        kubernetes_validate.validate(resource, "1.35", strict=True)
    (container,) = stateful_set["spec"]["template"]["spec"]["containers"]
    words = [word.replace("$(POD_INDEX)", "0") for word in container["args"]]
    assert run.make_context(words[0], words[1:]).params["shard"] == [
        0,
        stateful_set["spec"]["replicas"],
    ]


def test_the_systemd_unit_is_valid(program, tmp_path):
    text = (DEPLOYMENT / "nvr-plugin.service").read_text()
    unit = tmp_path / "nvr-plugin.service"
    unit.write_text(re.sub(r"(?<=ExecStart=)\S+", sys.executable, text))  # it must exist
    result = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert (result.returncode, b"nvr-plugin" in result.stderr) == (0, False), result.stderr
