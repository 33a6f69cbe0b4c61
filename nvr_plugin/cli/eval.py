"""`nvr-plugin eval`: accuracy and cost on labelled clips."""

import json
from pathlib import Path
from typing import Any

import click

from nvr_plugin import open_detector
from nvr_plugin.cli.options import (
    PATH,
    detector_options,
    fps_option,
    given,
    objects_option,
    view_options,
)
from nvr_plugin.detectors.settings import parse_settings
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.evaluation.metrics import LOWEST_SCORE
from nvr_plugin.evaluation.reports import Limit, as_json, as_table
from nvr_plugin.evaluation.scoring import score_clips


@click.command()
@click.argument("folder", type=PATH)
@click.option("--only", multiple=True, metavar="PATTERN", help="Clips to take, such as 'yard-*'.")
@click.option("--json", "wants_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--at-least", multiple=True, metavar="LIMIT", help="Fail under: people.ap50=0.75.")
@click.option("--at-most", multiple=True, metavar="LIMIT", help="Fail over: empty.fppi=0.05.")
@fps_option
@click.option("--label", default="person", help="What the clips' boxes are.")
@objects_option
@view_options
@detector_options
def command(
    folder: Path,
    only: tuple[str, ...],
    wants_json: bool,
    at_least: tuple[str, ...],
    at_most: tuple[str, ...],
    fps: float,
    label: str,
    **settings: Any,
) -> None:
    """Score a detector on a folder of labelled clips."""
    limits = [Limit.parse(text, is_upper=False) for text in at_least]
    limits += [Limit.parse(text, is_upper=True) for text in at_most]
    settings = {"objects": label} | given(settings)
    if label not in (objects := parse_settings(settings).objects):
        raise InputError(f"--label {label} is not among the objects: {', '.join(objects)}")
    report = score_clips(
        find_clips(folder, only),
        lambda lens: open_detector(lens=lens, min_score=LOWEST_SCORE, **settings),
        fps,
        label,
    )
    click.echo(json.dumps(as_json(report), indent=2) if wants_json else as_table(report))
    breaches = [breach for limit in limits if (breach := limit.breach(report))]
    if breaches:
        raise click.ClickException("; ".join(breaches))
