"""Training the unified networks side by side, so that each sees exactly the same scenes."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from model_export.data.corpus import part_names, read_corpus, read_part
from model_export.onnx_files import traced, with_half_weights
from model_export.training import (
    Run,
    best_device,
    fit,
    load_weights,
    mixed_precision,
    read_checkpoint,
)
from model_export.unified.feed import Feed
from model_export.unified.losses import yolo_loss
from model_export.unified.networks import Unified
from nvr_plugin.detectors.unified import SIDE_PX
from nvr_plugin.files import write_atomically

RGB_ONLY = "rgb-only"  # the paper's comparison, which is trained only on a colour corpus

# By name: which of the feed's planes a network takes, and its number of convolutions.
_NETWORKS = {"unified-5": ((0, 2), 5), "unified-4": ((0, 2), 4), RGB_ONLY: ((2, 5), 5)}


def train(corpus: Path, run: Run) -> None:
    colour = _has_colour(corpus)
    feed = Feed(read_corpus(corpus, colour))
    torch.manual_seed(run.seed)
    networks = _networks(colour)
    size, echoes, rate = (64, 7, 3e-3) if best_device().type == "cuda" else (16, 0, 7e-4)

    def losses(planes: Tensor, targets: Tensor) -> dict[str, Tensor]:
        parts = {}
        for name, network in networks.items():
            own = planes[:, slice(*_NETWORKS[name][0])]
            with mixed_precision():
                cells = network(own.to(torch.float32, memory_format=torch.channels_last))
            parts[name] = yolo_loss(cells, targets)
        return parts

    fit(networks, losses, partial(feed.batches, size), run, rate, echoes)


def export(run_folder: Path, target: Path) -> None:
    """Writes a folder with one ONNX file for each network."""
    networks = _networks(any(RGB_ONLY in key for key in read_checkpoint(run_folder)["model"]))
    load_weights(networks, run_folder)
    target.mkdir(parents=True, exist_ok=True)
    for name, network in networks.items():
        assert isinstance(network, Unified)
        example = torch.zeros(1, len(range(*_NETWORKS[name][0])), SIDE_PX, SIDE_PX)
        model = with_half_weights(traced(network.plain(), example, {}))
        write_atomically(target / f"{name}.onnx", model.SerializeToString())


def _networks(colour: bool) -> nn.ModuleDict:
    return nn.ModuleDict(
        {
            name: Unified(end - start, convolutions)
            for name, ((start, end), convolutions) in _NETWORKS.items()
            if colour or name != RGB_ONLY
        }
    )


def _has_colour(corpus: Path) -> bool:
    samples = (each for name in part_names(corpus)[:1] for each in read_part(corpus, name, True))
    return any((each.picture[..., 0] != each.picture[..., 2]).mean() > 0.5 for each in samples)
