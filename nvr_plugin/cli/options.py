"""Options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from nvr_plugin.vision.labels import LABELS

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # the code that opens it gives the error


def detector_options(command: Command) -> Command:
    """Adds `detector`, `model`, `profile` and `backend`, named as `open_detector` takes them."""
    for option in (
        click.option("--backend", help="What runs the network: onnxruntime or opencv."),
        click.option("--profile", type=PATH, help="What `calibrate` learned about the camera."),
        click.option("--model", type=PATH, help="Weights to use in place of the shipped ones."),
        click.option("--detector", default="grid", help="The detector's name."),
    ):
        command = option(command)
    return command


def _rate(context: click.Context, option: click.Parameter, fps: float | None) -> float:
    if fps is not None and not fps > 0:
        raise click.BadParameter("it must be above 0")
    return fps or math.inf


fps_option = click.option(
    "--fps", type=float, callback=_rate, help="Look at no more frames a second than this."
)
objects_option = click.option(
    "--objects", metavar="LABELS", help=f"Some of {','.join(LABELS)}; person by default."
)


def view_options(command: Command) -> Command:
    """Adds `rotate` and `aspect`."""
    rotate = click.option("--rotate", help="Clockwise degrees that make the picture upright.")
    return rotate(click.option("--aspect", help="A squeezed view's true shape: 16:9.")(command))


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, so that the others keep the detector's defaults."""
    return {name: value for name, value in settings.items() if value is not None}
