"""`model-export frigate`."""

from pathlib import Path

import click

from nvr_plugin.cli.options import PATH
from nvr_plugin.cli.outputs import check_outputs, refusal


@click.command()
@click.argument("output", type=PATH)
@click.option("--model", type=PATH, help="Weights to use in place of the shipped ones.")
def command(output: Path, model: Path | None) -> None:
    """Write one ONNX file that Frigate's own `onnx` detector loads as `yolo-generic`."""
    from model_export.frigate_onnx import export_for_frigate, is_export

    check_outputs([output], list(model.glob("*")) if model else [])
    if output.is_file() and output.stat().st_size and not is_export(output):
        raise refusal(output)
    export_for_frigate(output, model)
    click.echo(f"Wrote {output}")
