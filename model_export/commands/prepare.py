"""`model-export prepare`: folders of clips and pictures in, a corpus out."""

from pathlib import Path

import click

from model_export.data.packing import pack
from model_export.data.recipe import read_sources


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The corpus. Sets that it already holds are kept.",
)
@click.option("--colour", is_flag=True, help="Keep colour, for a network that uses it.")
@click.option(
    "--teachers",
    is_flag=True,
    help="Let DETR mend the boxes and SAM 2 outline them. Slow without a GPU.",
)
@click.option("--outlines", is_flag=True, help="Only outline the boxes, which is quick on a CPU.")
def command(
    data: tuple[Path, ...], output: Path, colour: bool, teachers: bool, outlines: bool
) -> None:
    """Pack DATA for training: recipes, and folders of clips, YOLO, VOC, COCO or cut-outs."""
    pack(read_sources(list(data)), output, colour)
    if teachers or outlines:
        from model_export.data.labelling import label_corpus
        from model_export.data.teachers import BoxTeacher, MaskTeacher

        label_corpus(output, BoxTeacher() if teachers else None, MaskTeacher())
