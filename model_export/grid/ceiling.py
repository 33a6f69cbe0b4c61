"""Training `grid` for a fisheye: people from above, many at rest, in tiles that are tilted."""

from functools import partial
from pathlib import Path

from model_export.grid import trainer
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.staging import Casting
from model_export.training import Run
from nvr_plugin.vision.lens import TILT_RADIANS

_PERSON_PX = (24, 120)
_MIX = Mix(
    clips=0.24,
    stills=0.18,
    staged=0.3,
    nobody=0.28,
    without_background=0.25,
    casting=Casting(cutouts=0.9, turned=0.5),
)

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    trainer.train(corpus, run, partial(Scenes, person_px=_PERSON_PX, mix=_MIX), TILT_RADIANS)
