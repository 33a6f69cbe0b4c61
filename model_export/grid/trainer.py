"""Training the finder and the judge together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from model_export.data.ceiling import turned_upright
from model_export.data.corpus import Sample, read_corpus
from model_export.grid.losses import losses
from model_export.grid.networks import Grid, unfold
from model_export.synthesis.batches import padded, reframed
from model_export.synthesis.scenes import Scenes
from model_export.synthesis.stock import Stock
from model_export.training import (
    Run,
    best_device,
    compiled,
    fit,
    inner_weights,
    load_weights,
    read_checkpoint,
)
from nvr_plugin.detectors.grid.files import MANIFEST
from nvr_plugin.files import replacing
from nvr_plugin.vision.background import NEUTRAL

_LEARNING_RATE, _TUNING_RATE = 3e-3, 3e-4
_SAMPLES = "samples.npy"  # scenes that set the 8-bit ranges at export

_Sets = Mapping[str, Sequence[Sample]]


@dataclass(frozen=True)
class Purpose:
    """What sets one kind of grid model apart."""

    new_scenes: Callable[[Stock, int], Scenes] = Scenes  # from a seed
    arranged: Callable[[_Sets], _Sets] = turned_upright
    classes: int = 1
    tilt_radians: float = 0.0
    is_turned: bool = False  # by right angles, as well as mirrored


def train(corpus: Path, run: Run, purpose: Purpose = Purpose()) -> None:
    stock = Stock(purpose.arranged(read_corpus(corpus)))
    run.folder.mkdir(parents=True, exist_ok=True)
    planes, rows = batch_of(purpose.new_scenes(stock, run.seed), 64)
    with replacing(run.folder / _SAMPLES) as draft, draft.open("wb") as file:
        np.save(file, planes)
    torch.manual_seed(run.seed)
    grid, rate = Grid(), _LEARNING_RATE
    if run.start and (run.start / MANIFEST).exists():
        from model_export.grid.exporter import read_model

        grid, rate = read_model(run.start), _TUNING_RATE
        unfold(grid, lambda: losses(grid, torch.from_numpy(planes), torch.from_numpy(rows)))
    elif run.start:
        grid = read_run(run.start)
    grid.set_classes(purpose.classes)
    size, echoes = (768, 30) if best_device().type == "cuda" else (32, 0)
    batches = partial(_batches, partial(purpose.new_scenes, stock), size)
    varied = compiled(partial(_varied_losses, grid, purpose))
    fit(grid, varied, batches, run, rate, echoes, inner_weights(grid))


def export(run_folder: Path, target: Path) -> None:
    from model_export.grid.exporter import write_model

    write_model(read_run(run_folder), np.load(run_folder / _SAMPLES), target)


def read_run(folder: Path) -> Grid:
    weights = read_checkpoint(folder)["model"]
    grid = Grid.shaped_for(weights) if "judge.head.bias" in weights else Grid()
    load_weights(grid, folder)
    return grid


def batch_of(scenes: Scenes, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The planes and the rows that `losses` takes."""
    made = [scenes.make() for _ in range(size)]
    planes = np.array([(scene.picture, scene.difference) for scene in made])
    return planes, padded([scene.boxes for scene in made])


def _varied_losses(grid: Grid, purpose: Purpose, planes: Tensor, rows: Tensor) -> dict[str, Tensor]:
    gains = 0.85 + 0.3 * torch.rand_like(planes[..., :1, :1], dtype=torch.float)
    planes, rows = reframed((planes.float() - NEUTRAL) * gains, rows, purpose.is_turned)
    return losses(grid, (planes + NEUTRAL).clamp(0, 255), rows, purpose.tilt_radians)


def _batches(
    scenes_of: Callable[[int], Scenes], size: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    scenes = scenes_of(seed)
    while True:
        yield batch_of(scenes, size)
