"""Training `grid` for a fisheye: people from above, many at rest, in tiles that are tilted."""

from functools import partial
from pathlib import Path

from model_export.grid import trainer
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.staging import Casting
from model_export.training import Run
from nvr_plugin.vision.lens import TILT_RADIANS

_PERSON_PX = (22, 130)
_MIX = Mix(
    clips=0.22,
    stills=0.26,
    staged=0.3,
    nobody=0.22,
    objects=0.02,
    without_background=0.25,
    casting=Casting(overhead=0.6, cutouts=0.5, turned=0.5),
)

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    new_scenes = partial(Scenes, person_px=_PERSON_PX, mix=_MIX)
    trainer.train(corpus, run, trainer.Purpose(new_scenes, tilt_radians=TILT_RADIANS))
