"""`nvr-plugin check`: says what a configuration means, or what is wrong with it."""

import json
from pathlib import Path

import click

from nvr_plugin.config import read_config, safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.camera import open_camera_detector
from nvr_plugin.service.preflight import check_files
from nvr_plugin.service.publishers import tls_context
from nvr_plugin.service.settings import CameraConfig, ServiceConfig


@click.command()
@click.argument("path", metavar="CONFIG", required=False, type=click.Path(path_type=Path))
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a configuration instead.")
def command(path: Path | None, schema: bool) -> None:
    """Check CONFIG and the files that it names, without connecting to anything."""
    if schema:
        click.echo(json.dumps(ServiceConfig.model_json_schema(), indent=2))
        return
    if path is None:
        raise click.UsageError("give a CONFIG, or --schema")
    config = read_config(path, ServiceConfig)
    try:
        check_files(config)
        for name, camera in config.cameras.items():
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


def _describe(name: str, camera: CameraConfig) -> str:
    zones = ", ".join(map(safe_id, camera.zones)) or "none"
    return (
        f"{name} (id {safe_id(name)}): {camera.kind}, {camera.detector} detector, "
        f"{camera.lens} lens, {camera.fps:g} fps, masks: {len(camera.masks)}, zones: {zones}"
    )
