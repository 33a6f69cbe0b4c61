"""`nvr-plugin check`: says what a configuration means, or what is wrong with it."""

import json
from pathlib import Path

import click

from nvr_plugin.config import CameraSettings, read_config, safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.frigate.settings import PluginSettings, frigate_cameras, name_faults
from nvr_plugin.service.preflight import check_source_file, open_camera_detector
from nvr_plugin.service.publishers import tls_context
from nvr_plugin.service.settings import CameraConfig, ServiceConfig
from nvr_plugin.strict_yaml import read_yaml
from nvr_plugin.visits import PERSON


@click.command()
@click.argument("path", metavar="CONFIG", required=False, type=click.Path(path_type=Path))
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a configuration instead.")
def command(path: Path | None, schema: bool) -> None:
    """Check CONFIG, or Frigate's nvr-plugin.yml, and the files it names. Connects to nothing."""
    if schema:
        click.echo(json.dumps(ServiceConfig.model_json_schema(), indent=2))
        return
    if path is None:
        raise click.UsageError("give a CONFIG, or --schema")
    if _is_for_frigate(path):
        _check_plugin_settings(path)
        return
    config = read_config(path, ServiceConfig)
    try:
        for name, camera in config.cameras.items():
            check_source_file(name, camera)
            open_camera_detector(name, camera)
        if config.mqtt:
            tls_context(config.mqtt)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for name, camera in config.cameras.items():
        click.echo(_describe(name, camera))
    mqtt, web = config.mqtt, config.web
    broker = mqtt and f"{mqtt.host} port {mqtt.effective_port}, TLS {'on' if mqtt.tls else 'off'}"
    click.echo(f"MQTT: {broker or 'none; messages are printed'}")
    click.echo(f"Live page: {f'{web.host} port {web.port}' if web else 'off'}")
    click.echo("The configuration is valid.")


def _is_for_frigate(path: Path) -> bool:
    """The plugin's file names no source, and has its usual name or lies beside Frigate's."""
    data = read_yaml(path).data
    cameras = data.get("cameras") if isinstance(data, dict) else None
    if not isinstance(cameras, dict) or data.keys() - PluginSettings.model_fields.keys():
        return False
    if any("source" in camera for camera in cameras.values()):
        return False
    return path.stem == "nvr-plugin" or bool(frigate_cameras(path.with_name("config.yml")))


def _check_plugin_settings(path: Path) -> None:
    cameras = read_config(path, PluginSettings).cameras
    if faults := name_faults(cameras, path.with_name("config.yml")):
        raise InputError(f"{path}: {faults[0]}")
    for name, camera in cameras.items():
        try:
            open_camera_detector(name, _as_on_this_host(camera, path.parent))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        click.echo(f"{name}: {_describe_detector(camera)}")
    click.echo("The Frigate plugin's settings are valid.")


def _as_on_this_host(camera: CameraSettings, folder: Path) -> CameraSettings:
    """Inside Frigate's container, the file's own folder is /config."""
    paths = {"model": camera.model, "profile": camera.profile}
    moved = {
        key: folder / path.relative_to("/config")
        for key, path in paths.items()
        if path and path.is_relative_to("/config")
    }
    return camera.model_copy(update=moved)


def _describe_detector(camera: CameraSettings) -> str:
    objects = "" if camera.objects == [PERSON] else f" for {' and '.join(camera.objects)}"
    return f"{camera.detector} detector{objects}, {camera.lens} lens"


def _describe(name: str, camera: CameraConfig) -> str:
    zones = ", ".join(map(safe_id, camera.zones)) or "none"
    lines = f", lines: {', '.join(map(safe_id, camera.lines))}" if camera.lines else ""
    return (
        f"{name} (id {safe_id(name)}): {camera.kind}, {_describe_detector(camera)}, "
        f"{camera.fps:g} fps, masks: {len(camera.masks)}, zones: {zones}{lines}"
    )
