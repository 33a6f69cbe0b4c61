"""`model-export export`."""

from pathlib import Path

import click

from model_export.commands.train import detector_option
from model_export.trainers import exporter_of


@click.command()
@click.argument("run", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The model.")
@detector_option
def command(run: Path, output: Path, detector: str) -> None:
    """Turn the checkpoint in RUN into a model that a camera's `model` setting takes."""
    exporter_of(detector)(run, output)
    click.echo(f"Wrote {output}")
