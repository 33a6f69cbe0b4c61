"""`model-export train`."""

import os
from pathlib import Path

import click

from model_export.data.corpus import part_names
from model_export.trainers import TRAINERS, trainer_of

detector_option = click.option("--detector", type=click.Choice(list(TRAINERS)), default="grid")
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", required=True, type=_FOLDER, help="The run. It resumes from here.")
@detector_option
@click.option("--minutes", default=60.0, type=click.FloatRange(0, min_open=True), help="In all.")
@click.option("--start", type=_FOLDER, help="Another run or a model's folder, to start from.")
@click.option(
    "--workers",
    default=(os.cpu_count() or 1) // 2,
    type=click.IntRange(0, 99),
    help="Processes that make scenes.",
)
@click.option("--rate", type=click.FloatRange(0, 1, min_open=True), help="The top learning rate.")
@click.option("--seed", default=0, type=click.IntRange(0))
def command(
    data: tuple[Path, ...],
    output: Path,
    detector: str,
    minutes: float,
    start: Path | None,
    workers: int,
    rate: float | None,
    seed: int,
) -> None:
    """Train on DATA: one corpus from `prepare`, or anything that `prepare` reads."""
    from model_export.training import Run

    corpus = data[0]
    if len(data) > 1 or not part_names(corpus):
        # A machine that only trains on a packed corpus needs no video decoder.
        from model_export.data.packing import pack
        from model_export.data.recipe import read_sources

        corpus = output / "corpus"
        pack(read_sources(list(data)), corpus)
    trainer_of(detector)(corpus, Run(output, minutes, workers, seed, start, rate))
    click.echo(f"Next: model-export export {output} --detector {detector} -o MODEL")
