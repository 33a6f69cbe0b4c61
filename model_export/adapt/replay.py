"""Rendered people and rooms that ship with the package, since its training data does not.

Some are replayed during tuning. The others make a fixed set that no model is trained on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model_export.data.corpus import Label, Sample, read_corpus
from model_export.synthesis.camera import develop
from model_export.synthesis.dice import Dice
from model_export.synthesis.staging import Stage
from model_export.synthesis.stock import Stock
from nvr_plugin import open_detector
from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.metrics import Tally
from nvr_plugin.vision.frames import Floats, Picture

RENDERS = Path(__file__).parent / "renders"

_SIZE = (160, 128)
_SCENES_A_GROUP = 400
_PERSON_PX = {"lying": (32, 90), "small": (18, 28)}


@dataclass(frozen=True)
class _Case:
    frames: list[Picture]
    person: Floats  # (1, 4), in the last frame


def replayed() -> dict[str, list[Sample]]:
    """Those who lie count twice, since a camera's own footage seldom has any."""
    sets = read_corpus(RENDERS, wanted=lambda name: name.startswith("replay"))
    return sets | {"lying": [s for s in sets["replay-side"] if s.picture.shape[1] > len(s.picture)]}


def fixed_recall(model: Path | None) -> dict[str, float]:
    """The share of the lying and of the small people that a model finds."""
    detector, recall = open_detector("grid", model=model), {}
    for group in _PERSON_PX:
        tally = Tally()
        for case in _cases(group):
            detector.reset()
            for index, frame in enumerate(case.frames):
                found = detector.detect(frame, index / 5)
            labels = FrameLabels(case.person, np.array([-1]), np.zeros((0, 4)))
            tally.add_boxes(found.xyxy, found.confidence, labels)
        recall[group] = tally.figures().recall or 0.0
    return recall


def _cases(group: str) -> Iterator[_Case]:
    """One person each. Every third who lies has been there from the first frame."""
    names = f"fixed-{group}.0", "fixed-rooms.0"
    stock, dice = Stock(read_corpus(RENDERS, wanted=names.__contains__)), Dice(0)
    stage = Stage(stock, dice)
    for index in range(_SCENES_A_GROUP):
        canvas = stage.place(_SIZE)
        cutout = stock.rendered.draw(dice).posed(dice.scale(*_PERSON_PX[group]), 0, 1, False)
        height, width = cutout.alpha.shape
        left, top = dice.randrange(_SIZE[0] - width), dice.randrange(_SIZE[1] - height)
        canvas.paste(cutout, left, top, Label.PERSON)
        develop(canvas, dice, softness=0.7)
        arrives = group == "small" or index % 3 > 0
        yield _Case([canvas.background] * arrives + [canvas.picture], canvas.labels()[:, :4])
