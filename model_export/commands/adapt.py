"""`model-export adapt`."""

from pathlib import Path
from typing import Any, get_args

import click

from model_export.defaults import ADAPT_FRAMES, ADAPT_MINUTES, BOX_TEACHER
from nvr_plugin.cli.options import PATH, given, view_options
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.vision.lens import LensName


@click.command()
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="A new folder for the model and the report. An interrupted run resumes from it.",
)
@click.option(
    "--empty",
    metavar="VIDEO",
    multiple=True,
    type=PATH,
    help="A recording with nobody in it, such as of a false alarm. Repeat it for more.",
)
@click.option(
    "--teacher",
    default=BOX_TEACHER,
    help="What labels the frames: a YOLO as an ONNX file, or a DETR by its name or folder.",
)
@click.option("--model", type=PATH, help="A grid model to start from, in place of the shipped one.")
@click.option("--lens", default="perspective", type=click.Choice(get_args(LensName)))
@click.option(
    "--frames", default=ADAPT_FRAMES, type=click.IntRange(20, 1000), help="How many are labelled."
)
@click.option(
    "--minutes",
    default=ADAPT_MINUTES,
    type=click.FloatRange(0, 24 * 60, min_open=True),
    help="How long it trains.",
)
@view_options
def command(output: Path, **options: Any) -> None:
    """Fit the grid detector to one fixed camera, from its recordings. They need no labels."""
    from model_export.adapt.comparison import table
    from model_export.adapt.job import Job, adapt

    if not options["minutes"] > 0:  # a range lets NaN through
        raise click.BadParameter("is not a number", param_hint="--minutes")
    options["model"] = options["model"] or SHIPPED[options["lens"]]
    outcome = adapt(Job(**given(options)), output)
    for name, old, new in [("", "Old", "New"), *table(outcome.old, outcome.new)]:
        click.echo(f"{name:38}{old:>7}{new:>7}")
    click.echo(f"\nReport: {outcome.report}\n{outcome.verdict}")
