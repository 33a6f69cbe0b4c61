"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from nvr_plugin.errors import InputError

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


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, so that the others keep the detector's defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuses, before any work is done, a path that cannot be written or is already in use."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
        if any(_is_same_file(path, other) for other in taken):
            raise InputError(f"writing {path} would overwrite another file of this command")
        taken.append(path)


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
