"""`model-export frigate`."""

from pathlib import Path

import click

from model_export.frigate_onnx import export_for_frigate
from nvr_plugin.cli.options import PATH, check_outputs


@click.command()
@click.argument("output", type=PATH)
@click.option("--model", type=PATH, help="Weights to use in place of the shipped ones.")
def command(output: Path, model: Path | None) -> None:
    """Write one ONNX file that Frigate's own `onnx` detector loads as `yolo-generic`."""
    check_outputs([output], list(model.glob("*")) if model else [])
    export_for_frigate(output, model)
    click.echo(f"Wrote {output}")
