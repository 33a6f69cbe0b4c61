"""Training the unified networks side by side, so that each sees exactly the same scenes."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from model_export.data.corpus import read_corpus
from model_export.onnx_files import traced, with_half_weights
from model_export.synthesis.batches import reframed
from model_export.synthesis.stock import Stock
from model_export.training import (
    Run,
    best_device,
    compiled,
    fit,
    inner_weights,
    load_weights,
    mixed_precision,
    read_checkpoint,
)
from model_export.unified import feed
from model_export.unified.losses import targets_of, yolo_loss
from model_export.unified.networks import Unified
from nvr_plugin.detectors.unified import SIDE_PX
from nvr_plugin.files import write_atomically

RGB_ONLY = "rgb-only"  # the paper's comparison

# By name: which of the feed's planes a network takes, and its number of convolutions.
_NETWORKS = {"unified-5": ((0, 2), 5), "unified-4": ((0, 2), 4), RGB_ONLY: ((2, 5), 5)}


@dataclass(frozen=True)
class Purpose:
    from_above: bool = False
    overlap_weight: float = 1.0
    with_rgb_only: bool = False


def train(corpus: Path, run: Run, purpose: Purpose = Purpose()) -> None:
    stock = Stock(read_corpus(corpus, colour=purpose.with_rgb_only))
    torch.manual_seed(run.seed)
    networks = _networks(purpose.with_rgb_only)
    if run.start:  # which may have an RGB-only network too
        started = _read_run(run.start)
        networks.update({name: started[name] for name in networks if name in started})
    size, echoes, rate = (128, 15, 3e-3) if best_device().type == "cuda" else (16, 0, 7e-4)

    def losses(planes: Tensor, rows: Tensor) -> dict[str, Tensor]:
        planes, rows = reframed(planes.float(), rows, purpose.from_above)
        parts, targets = {}, targets_of(rows)
        for name, network in networks.items():
            own = planes[:, slice(*_NETWORKS[name][0])]
            with mixed_precision():
                cells = network(own.contiguous(memory_format=torch.channels_last))
            parts[name] = yolo_loss(cells, targets, purpose.overlap_weight)
        return parts

    frames = feed.from_above if purpose.from_above else feed.from_the_side
    batches = partial(feed.batches, frames, stock, size)
    fit(
        networks,
        compiled(losses),
        batches,
        replace(run, start=None),
        rate,
        echoes,
        inner_weights(networks),
    )


def export(run_folder: Path, target: Path) -> None:
    """Writes a folder with one ONNX file for each network."""
    networks = _read_run(run_folder)
    target.mkdir(parents=True, exist_ok=True)
    for name, network in networks.items():
        assert isinstance(network, Unified)
        example = torch.zeros(1, len(range(*_NETWORKS[name][0])), SIDE_PX, SIDE_PX)
        model = with_half_weights(traced(network.plain(), example, {}))
        write_atomically(target / f"{name}.onnx", model.SerializeToString())


def _read_run(folder: Path) -> nn.ModuleDict:
    networks = _networks(any(RGB_ONLY in key for key in read_checkpoint(folder)["model"]))
    load_weights(networks, folder)
    return networks


def _networks(with_rgb_only: bool) -> nn.ModuleDict:
    return nn.ModuleDict(
        {
            name: Unified(end - start, convolutions)
            for name, ((start, end), convolutions) in _NETWORKS.items()
            if with_rgb_only or name != RGB_ONLY
        }
    )
