"""Fine-tuning the verifier, and writing it as one 8-bit file."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from model_export.data.ceiling import turned_upright
from model_export.data.corpus import Label, Sample, read_corpus
from model_export.onnx_files import in_8_bits, traced
from model_export.training import (
    CHECKPOINT,
    Run,
    best_device,
    fit,
    load_weights,
    mixed_precision,
    read_checkpoint,
)
from model_export.verifier.crops import Boxed, Crops, Subjects
from model_export.verifier.factorising import factorise, square_convolutions
from model_export.verifier.mining import mistakes_in
from model_export.verifier.network import VerifierNetwork, even_out, pretrained, read_exported
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.detectors.verifier import CLASSES, CROP_SIZE, SHIPPED, SMALL_CROP_SIZE, as_input
from nvr_plugin.files import replacing, write_atomically

_LEARNING_RATE = 2e-4
_SIDE_STEP_PX = 32
_SMOOTHING = 0.02
_UNKNOWN_IS_NOTHING = 0.3  # most unlabelled things are, though a few are cars or animals
_SAMPLES = "samples.npy"  # crops that set the 8-bit ranges at export


def train(corpus: Path, run: Run, top_down: bool = False) -> None:
    sets = read_corpus(corpus, colour=True)
    if not top_down:
        sets = turned_upright(sets)
    new_crops = partial(Crops, Subjects(sets, _mistakes(sets)), top_down=top_down)
    run.folder.mkdir(parents=True, exist_ok=True)
    samples = next(_batches(new_crops, 512, run.seed))[0]
    with replacing(run.folder / _SAMPLES) as draft, draft.open("wb") as file:
        np.save(file, samples)
    torch.manual_seed(run.seed)
    network = _first_network(run, torch.from_numpy(samples).float())
    size, echoes = (384, 2) if best_device().type == "cuda" else (64, 0)
    batches, losses = partial(_batches, new_crops, size), partial(_losses, network)
    fit(network, losses, batches, run, _LEARNING_RATE, echoes, fixed_norms=True)


def _first_network(run: Run, samples: Tensor) -> VerifierNetwork:
    if (run.folder / CHECKPOINT).exists():
        return _read_run(run.folder)
    if run.start and (run.start / SHIPPED.name).exists():
        network = read_exported(run.start / SHIPPED.name)
    else:
        network = _read_run(run.start) if run.start else pretrained()
    if square_convolutions(network.eval()):
        factorise(network, partial(network, all_gradients=True), samples.split(64))
    even_out(network)
    return network


def _read_run(folder: Path) -> VerifierNetwork:
    network = VerifierNetwork("layer1.0.conv1.weight" not in read_checkpoint(folder)["model"])
    load_weights(network, folder)
    return network


def export(run_folder: Path, target: Path) -> None:
    network = _read_run(run_folder)
    crops = np.load(run_folder / _SAMPLES).astype(np.float32)
    model = traced(network, torch.from_numpy(crops[:1]), {2: _SIDE_STEP_PX, 3: _SIDE_STEP_PX})
    write_atomically(target, in_8_bits(model, list(crops[:, None])).SerializeToString())


def _mistakes(sets: Mapping[str, Sequence[Sample]]) -> list[list[Boxed]]:
    detector = StillDetector()
    return [
        [
            Boxed(sample.picture, box, Label.MOVER)
            for sample in tqdm(samples, f"mining {name}", leave=False, disable=None)
            for box in mistakes_in(sample, detector)
        ]
        for name, samples in sets.items()
    ]


def _batches(
    new_crops: Callable[[int], Crops], size: int, seed: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """Planes, the index of each crop's class, and whether that class is only a guess."""
    crops = new_crops(seed)
    while True:
        pictures, names = zip(*(crops.make() for _ in range(size)), strict=True)
        classes = [CLASSES.index(name or "nothing") for name in names]
        is_guess = [name is None for name in names]
        yield as_input(pictures).astype(np.int8), np.array(classes), np.array(is_guess)


def _losses(
    network: VerifierNetwork, crops: Tensor, classes: Tensor, is_guess: Tensor
) -> dict[str, Tensor]:
    size = random.choice((CROP_SIZE, SMALL_CROP_SIZE))
    crops = functional.interpolate(crops.float(), size, mode="bilinear")
    crops = crops.flip(3) if random.random() < 0.5 else crops
    with mixed_precision():
        logits = network(crops.contiguous(memory_format=torch.channels_last))
    chances = logits.flatten(1).float().log_softmax(1)
    named, nobody = chances.gather(1, classes[:, None])[:, 0], chances[:, 2:].logsumexp(1)
    right = torch.where(is_guess, nobody.lerp(named, _UNKNOWN_IS_NOTHING), named)
    return {"name": -right.mean(), "smooth": -_SMOOTHING * chances.mean()}
