"""Training the finder and the judge together."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from model_export.data.corpus import Label, read_corpus
from model_export.grid.losses import losses
from model_export.grid.networks import Grid, unfold
from model_export.synthesis.scenes import Scenes
from model_export.synthesis.stock import Stock
from model_export.training import Run, best_device, fit, load_weights
from nvr_plugin.detectors.grid.files import MANIFEST
from nvr_plugin.files import replacing
from nvr_plugin.vision.background import NEUTRAL

_MAX_BOXES = 24
_LEARNING_RATE, _TUNING_RATE = 3e-3, 3e-4
_SAMPLES = "samples.npy"  # scenes that set the 8-bit ranges at export

_SceneMaker = Callable[[Stock, int], Scenes]  # from a seed


def train(
    corpus: Path, run: Run, new_scenes: _SceneMaker = Scenes, tilt_radians: float = 0.0
) -> None:
    stock = Stock(read_corpus(corpus))
    run.folder.mkdir(parents=True, exist_ok=True)
    planes, rows = batch_of(new_scenes(stock, run.seed), 64)
    with replacing(run.folder / _SAMPLES) as draft, draft.open("wb") as file:
        np.save(file, planes)
    torch.manual_seed(run.seed)
    grid, rate = Grid(), _LEARNING_RATE
    if run.start and (run.start / MANIFEST).exists():
        from model_export.grid.exporter import read_model

        grid, rate, run = read_model(run.start), _TUNING_RATE, replace(run, start=None)
        unfold(grid, lambda: losses(grid, torch.from_numpy(planes), torch.from_numpy(rows)))
    size, echoes = (384, 2) if best_device().type == "cuda" else (32, 0)
    batches = partial(_batches, partial(new_scenes, stock), size)
    fit(grid, partial(_varied_losses, grid, tilt_radians), batches, run, rate, echoes)


def export(run_folder: Path, target: Path) -> None:
    from model_export.grid.exporter import write_model

    grid = Grid()
    load_weights(grid, run_folder)
    write_model(grid, np.load(run_folder / _SAMPLES), target)


def batch_of(scenes: Scenes, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The planes and the rows that `losses` takes."""
    made = [scenes.make() for _ in range(size)]
    rows = np.zeros((size, _MAX_BOXES, 5), np.float32)
    for scene, own in zip(made, rows, strict=True):
        boxes = scene.boxes
        if len(boxes) > _MAX_BOXES:  # a crowd: one region to ignore stands for the rest
            boxes, rest = np.split(boxes, [_MAX_BOXES - 1])
            own[-1] = *rest[:, :2].min(axis=0), *rest[:, 2:4].max(axis=0), Label.IGNORE
        own[: len(boxes)] = boxes
    return np.array([(scene.picture, scene.difference) for scene in made]), rows


def _varied_losses(
    grid: Grid, tilt_radians: float, planes: Tensor, rows: Tensor
) -> dict[str, Tensor]:
    """Mirrors and relights a batch, so that an echo of it is not the same batch."""
    if torch.rand(()) < 0.5:
        left, top, right, bottom, label = rows.unbind(-1)
        width = planes.shape[3]
        planes, rows = (
            planes.flip(3),
            torch.stack([width - right, top, width - left, bottom, label], -1),
        )
    gains = torch.empty_like(planes[..., :1, :1], dtype=torch.float).uniform_(0.85, 1.15)
    relit = ((planes.float() - NEUTRAL) * gains + NEUTRAL).clamp(0, 255)
    return losses(grid, relit, rows, tilt_radians)


def _batches(
    scenes_of: Callable[[int], Scenes], size: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    scenes = scenes_of(seed)
    while True:
        yield batch_of(scenes, size)
