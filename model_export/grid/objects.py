"""Training `grid` for cars, dogs and cats as well as people."""

from functools import partial
from pathlib import Path

from model_export.data.corpus import OBJECTS
from model_export.grid import trainer
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.staging import Casting
from model_export.training import Run

_MIX = Mix(
    clips=0.13, stills=0.28, staged=0.28, nobody=0.15, objects=0.16, casting=Casting(objects=0.45)
)

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    trainer.train(corpus, run, trainer.Purpose(partial(Scenes, mix=_MIX), classes=1 + len(OBJECTS)))
