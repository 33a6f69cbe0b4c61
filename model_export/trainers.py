"""Where `model-export train` and `export` find each detector's code."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from model_export.training import Run

# Each module has `train(corpus, run)` and `export(run_folder, target)`.
TRAINERS = {
    "grid": "model_export.grid.trainer",
    "grid-objects": "model_export.grid.objects",
    "grid-ceiling": "model_export.grid.ceiling",
    "grid-top-down": "model_export.grid.top_down",
    "verifier": "model_export.verifier.trainer",
    "verifier-top-down": "model_export.verifier.top_down",
    "cascade": "model_export.cascade.trainer",
    "unified": "model_export.unified.trainer",
    "unified-ceiling": "model_export.unified.ceiling",
    "unified-paper": "model_export.unified.paper",
}


def trainer_of(detector: str) -> Callable[[Path, "Run"], None]:
    return resolve_name(f"{TRAINERS[detector]}:train")


def exporter_of(detector: str) -> Callable[[Path, Path], None]:
    return resolve_name(f"{TRAINERS[detector]}:export")
