"""Fine-tuning: the camera's own frames, with rendered people replayed among them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from model_export.adapt.guard import Guard
from model_export.adapt.labelling import Example
from model_export.adapt.replay import fixed_recall, replayed
from model_export.data.ceiling import upright_piece, upright_pieces
from model_export.data.corpus import Label, Sample, labelled
from model_export.grid.exporter import read_model, write_model
from model_export.grid.losses import losses
from model_export.grid.networks import Grid
from model_export.grid.trainer import batch_of
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.stock import Stock
from model_export.training import Run, fit
from nvr_plugin.detectors.grid.files import Calibration, read_calibration
from nvr_plugin.tracking.track import CLEAR_SCORE
from nvr_plugin.vision.boxes import Box, corner_array, shared_area
from nvr_plugin.vision.lens import TILT_RADIANS, Fisheye, LensName

_LEARNING_RATE = 3e-3
_SIZE = (128, 128)
_MAX_RAISES, _RAISE_LOGIT = 3, 0.25
_ALARM_SCORE = 0.1
_FOOLED_VERDICT = 1.5  # enough to hold a sleeper, too little to confirm what the networks doubt
_ALARM_WINDOW = 4.5  # times the false box, which then has the sizes that the finder meets
_ONLY_CLIPS = Mix(clips=1, stills=0, staged=0, nobody=0, objects=0, without_background=0.08)
_ONLY_STAGED = Mix(clips=0, stills=0, staged=0.9, nobody=0.1, objects=0, without_background=0.2)


def tune(old: Path, lens: LensName, examples: Sequence[Example], run: Run, target: Path) -> None:
    """Writes the new model to `target`."""
    torch.manual_seed(run.seed)
    grid, batches = read_model(old), partial(_batches, _stocks(examples))
    guard = Guard(grid)
    layers = [each for each in grid.modules() if isinstance(each, nn.Conv2d)]
    for layer in layers:
        parametrize.register_parametrization(layer, "weight", _Departure(layer.weight))
    own_losses = partial(losses, grid, tilt_radians=TILT_RADIANS if lens == "fisheye" else 0)
    fit(grid, lambda *batch: own_losses(*batch) | guard.drift(), batches, run, _LEARNING_RATE)
    guard.remove()
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight")
    samples = np.concatenate([planes for planes, _ in islice(batches(0), 4)])
    _write_as_bold(grid, samples, fixed_recall(old), _calibration(old, lens, examples), target)


def _calibration(old: Path, lens: LensName, examples: Sequence[Example]) -> Calibration:
    """The verifier is not tuned, so where it has passed a false alarm its yes counts for less."""
    calibration = read_calibration(old, lens)
    empty = [each.moment for each in examples if each.moment.recording.empty]
    if any(score >= CLEAR_SCORE for moment in empty for _, score in moment.seen):
        calibration.tracks = calibration.tracks._replace(best_verdict=_FOOLED_VERDICT)
    return calibration


def _write_as_bold(
    grid: Grid,
    samples: np.ndarray,
    recall: dict[str, float],
    calibration: Calibration,
    target: Path,
) -> None:
    """Unlearning false alarms lowers all scores a little, so raise them until `recall` is back.

    That cannot make up for people who were forgotten, and the comparison pays for every step.
    """
    assert grid.judge.head.bias is not None
    for _ in range(1 + _MAX_RAISES):
        write_model(grid, samples, target, calibration)
        if all(now >= recall[group] for group, now in fixed_recall(target).items()):
            break
        grid.judge.head.bias.data[0] += _RAISE_LOGIT


class _Departure(nn.Module):
    """Weights as the old ones plus what is learned, in units of each filter's own size.

    Folded batch norms leave filters of very unlike sizes, which no one learning rate suits. And
    weight decay now pulls towards the old model.
    """

    start: Tensor
    unit: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        start = weight.detach().clone()
        self.register_buffer("start", start, persistent=False)
        unit = start.square().mean((1, 2, 3), keepdim=True).sqrt()
        self.register_buffer("unit", unit, persistent=False)

    def forward(self, learned: Tensor) -> Tensor:
        return self.start + self.unit * learned

    def right_inverse(self, weight: Tensor) -> Tensor:
        return torch.zeros_like(weight)


def _stocks(examples: Sequence[Example]) -> tuple[Stock, Stock, Stock]:
    """The camera's frames, the old model's false alarms in them, and what is replayed."""
    frames = {
        "people": [sample for each in examples if each.people for sample in _samples(each)],
        "nobody": [_whole(each) for each in examples if not each.people],
    }
    alarms = [sample for each in examples for sample in _false_alarms(each)]
    places = {"own": [sample for sample in frames["nobody"] + alarms if not len(sample.boxes)]}
    return Stock(frames), Stock({"alarms": alarms}), Stock(replayed() | places)


def _batches(stocks: tuple[Stock, Stock, Stock], seed: int) -> Iterator[list[np.ndarray]]:
    own, alarms, replay = stocks
    sources = [  # the sizes of the people, and how many scenes of a batch
        (Scenes(own, seed, _SIZE, (18, 72), _ONLY_CLIPS), 10),
        (Scenes(alarms if alarms.clips else own, seed + 1, _SIZE, (18, 72), _ONLY_CLIPS), 2),
        (Scenes(replay, seed + 2, _SIZE, (24, 90), _ONLY_STAGED), 3),
        (Scenes(replay, seed + 3, _SIZE, (16, 28), _ONLY_STAGED), 2),
    ]
    while True:
        parts = [batch_of(scenes, count) for scenes, count in sources]
        yield [np.concatenate(each) for each in zip(*parts, strict=True)]


def _whole(example: Example) -> Sample:
    people, ignored = corner_array(example.people), corner_array(example.ignored)
    boxes = np.vstack([labelled(people, Label.PERSON), labelled(ignored, Label.IGNORE)])
    grey = cv2.cvtColor(example.moment.picture, cv2.COLOR_BGR2GRAY)
    return Sample("clip", grey, boxes, difference=example.moment.difference)


def _samples(example: Example) -> list[Sample]:
    whole, lens = _whole(example), example.moment.lens
    return [*upright_pieces(whole, example.people, lens)] if isinstance(lens, Fisheye) else [whole]


def _false_alarms(example: Example) -> Iterator[Sample]:
    lens, known = example.moment.lens, example.people + example.ignored
    for box, score in example.moment.seen:
        if score >= _ALARM_SCORE and all(shared_area(box, each) < 0.2 * box.area for each in known):
            side = _ALARM_WINDOW * box.size
            window = Box(box.x, box.y, side, side, lens.angle_at(box.x, box.y))
            yield upright_piece(_whole(example), window, example.people, lens)
