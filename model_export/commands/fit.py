"""`model-export fit`."""

from pathlib import Path
from typing import get_args

import click

from model_export.grid.fitting import fit_calibration
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.vision.lens import LensName

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=_FOLDER)
@click.argument("folders", metavar="CLIPS...", nargs=-1, required=True, type=_FOLDER)
@click.option("--lens", type=click.Choice(get_args(LensName)), default="perspective")
def command(model: Path, folders: tuple[Path, ...], lens: LensName) -> None:
    """Fit the weights that make MODEL's scores to labelled CLIPS, and store them in it."""
    found = {clip.folder.resolve(): clip for folder in folders for clip in find_clips(folder)}
    clips = [clip for clip in found.values() if clip.labels != "none" and clip.lens == lens]
    if not clips:
        raise InputError(f"no clip has labels and a {lens} lens")
    click.echo(fit_calibration(model, clips, lens).model_dump_json(indent=2))
