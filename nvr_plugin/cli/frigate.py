"""`nvr-plugin frigate`: the files and lines that put the plugin into Frigate."""

import json
from pathlib import Path

import click

from nvr_plugin.config import read_config
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.frigate.installing import Installation
from nvr_plugin.hosts.frigate.settings import PluginSettings

INSTRUCTIONS = """\
{settings} chooses: {cameras}

1. In your Compose file, add to Frigate's `volumes`:

{volumes}

2. In Frigate's config.yml, add beside the detector that is there
   (if there is none, add `cpu: {{type: cpu}}` too, which keeps Frigate's default):

detectors:
  nvr_plugin:
    type: nvr_plugin
    model_path: /dev/null

3. Run `docker compose up -d --force-recreate`. Frigate's log then names each chosen camera."""


@click.command()
@click.argument("config_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--camera", "cameras", multiple=True, help="A camera to choose, by its name in Frigate."
)
def command(config_folder: Path, cameras: tuple[str, ...]) -> None:
    """Write the Frigate plugin into the folder that Frigate mounts as /config."""
    installation = Installation(config_folder.resolve())
    if not installation.settings.exists():
        if not cameras:
            raise InputError("name the cameras that should use the plugin: --camera NAME")
        installation.write_settings(cameras)
    chosen = read_config(installation.settings, PluginSettings).cameras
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
