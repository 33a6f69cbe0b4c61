"""`nvr-plugin frigate`: the files and lines that put the plugin into Frigate."""

import json
from pathlib import Path

import click

from nvr_plugin.config import read_config
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.frigate.installing import Installation
from nvr_plugin.hosts.frigate.settings import PluginSettings, name_faults

INSTRUCTIONS = """\
{settings} chooses: {cameras}

1. In your Compose file, add to Frigate's `volumes`:

{volumes}

2. Leave Frigate's config.yml as it is. If it has an `nvr_plugin` entry beside another
   detector, remove that entry.

3. Run `docker compose up -d --force-recreate`. Frigate's log then names each chosen camera."""


@click.command()
@click.argument("config_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--camera", "cameras", multiple=True, help="A camera to choose, by its name in Frigate."
)
def command(config_folder: Path, cameras: tuple[str, ...]) -> None:
    """Write the Frigate plugin into the folder that Frigate mounts as /config."""
    installation = Installation(config_folder.resolve())
    frigate_config = installation.config_folder / "config.yml"
    if faults := name_faults(cameras, frigate_config):
        raise InputError(f"--camera: {faults[0]}")
    if not installation.settings.exists():
        if not cameras:
            raise InputError("name the cameras that should use the plugin: --camera NAME")
        installation.write_settings(cameras)
    chosen = read_config(installation.settings, PluginSettings).cameras
    for fault in name_faults(chosen, frigate_config):
        click.echo(f"Warning: {installation.settings}: {fault}", err=True)
    if missing := [name for name in cameras if name not in chosen]:
        raise InputError(
            f"{installation.settings} is yours and is never overwritten: "
            f"add {', '.join(missing)} under `cameras` there"
        )
    installation.write_code()
    volumes = [_volume(source, target) for source, target in installation.mounts.items()]
    click.echo(
        INSTRUCTIONS.format(
            settings=installation.settings, cameras=", ".join(chosen), volumes="\n".join(volumes)
        )
    )


def _volume(source: Path, target: str) -> str:
    """Compose's long form, since a path may hold a colon. Compose would expand a single `$`."""
    quoted = json.dumps(str(source).replace("$", "$$"), ensure_ascii=False)
    return f"      - {{type: bind, source: {quoted}, target: {target}, read_only: true}}"
