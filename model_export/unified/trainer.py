"""Training the unified networks side by side, so that each sees exactly the same scenes."""

from dataclasses import dataclass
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
from model_export.unified.migration import separate_networks
from model_export.unified.networks import Unified
from nvr_plugin.detectors.unified import SIDE_PX
from nvr_plugin.files import write_atomically

RGB_ONLY = "rgb-only"  # the paper's comparison

# By what a network sees: which of the feed's planes those are, and its heads' convolutions.
_PLANES = {"foreground": [0, 1], "colour": [2, 3, 4]}
_HEADS = {"foreground": {"unified-5": 5, "unified-4": 4}, "colour": {RGB_ONLY: 5}}


@dataclass(frozen=True)
class Purpose:
    frames: feed.Frames = feed.from_the_side
    from_above: bool = False
    overlap_weight: float = 1.0
    with_rgb_only: bool = False


def train(corpus: Path, run: Run, purpose: Purpose = Purpose()) -> None:
    stock = Stock(read_corpus(corpus, colour=purpose.with_rgb_only))
    torch.manual_seed(run.seed)
    networks = _networks(purpose.with_rgb_only)
    if run.start:  # which may have an RGB-only network too
        started = _read_run(run.start)
        networks.update({sight: started[sight] for sight in networks if sight in started})
    size, echoes = (128, 15) if best_device().type == "cuda" else (16, 0)

    def losses(planes: Tensor, rows: Tensor) -> dict[str, Tensor]:
        planes, rows = reframed(planes.float(), rows, purpose.from_above)
        cells, targets = dict[str, Tensor](), targets_of(rows)
        for sight, network in networks.items():
            own = planes[:, _PLANES[sight]].contiguous(memory_format=torch.channels_last)
            with mixed_precision():
                cells |= network(own)
        return {name: yolo_loss(cells[name], targets, purpose.overlap_weight) for name in cells}

    fit(
        networks,
        compiled(losses),
        partial(feed.batches, purpose.frames, stock, size),
        run,
        echoes=echoes,
        orthogonal=inner_weights(networks),
    )


def export(run_folder: Path, target: Path) -> None:
    """Writes a folder with one ONNX file for each network."""
    networks = (
        separate_networks(read_checkpoint(run_folder)["model"]) or _read_run(run_folder).values()
    )
    target.mkdir(parents=True, exist_ok=True)
    for network in networks:
        assert isinstance(network, Unified)
        example = torch.zeros(1, network.planes, SIDE_PX, SIDE_PX)
        for name in network.heads:
            model = with_half_weights(traced(network.plain(name), example, {}))
            write_atomically(target / f"{name}.onnx", model.SerializeToString())


def _read_run(folder: Path) -> nn.ModuleDict:
    networks = _networks(any(RGB_ONLY in key for key in read_checkpoint(folder)["model"]))
    load_weights(networks, folder)
    return networks


def _networks(with_rgb_only: bool) -> nn.ModuleDict:
    sights = _HEADS if with_rgb_only else ["foreground"]
    return nn.ModuleDict({sight: Unified(len(_PLANES[sight]), _HEADS[sight]) for sight in sights})
