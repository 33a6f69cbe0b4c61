"""`model-export label`: a video in, a model-labelled clip out."""

from pathlib import Path

import click

from nvr_plugin.vision.labels import LABELS


@click.command()
@click.argument("video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The clip.",
)
@click.option("--every", default=5, type=click.IntRange(1), help="Label one frame in so many.")
@click.option("--start", default=0.0, type=click.FloatRange(0), help="Skip so many seconds.")
@click.option("--empty", is_flag=True, help="Nobody is in it, so no teacher is needed.")
@click.option("--label", default="person", type=click.Choice(LABELS), help="What to box.")
def command(video: Path, output: Path, every: int, start: float, empty: bool, label: str) -> None:
    """Cut VIDEO to about 5 fps and let DETR box its people, for `fit`, `train` and `eval`."""
    from model_export.data.clips import write_labelled_clip
    from model_export.data.corpus import Label
    from model_export.data.teachers import BoxTeacher

    teacher = None if empty else BoxTeacher()
    write_labelled_clip(video, output, teacher, every, start, Label[label.upper()])
    click.echo(f"Wrote {output}")
