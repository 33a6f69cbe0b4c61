"""Training `grid` for a low camera that looks straight down, where no way is up."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from model_export.data.corpus import Label, Sample
from model_export.grid import trainer
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.staging import Casting
from model_export.training import Run

_PERSON_PX = (28, 125)
_MIX = Mix(
    clips=0,
    stills=0.14,
    staged=0.7,
    nobody=0.16,
    objects=0,
    without_background=0.05,
    cut_off=0.25,
    disturbed=0.7,
    casting=Casting(overhead=0.9, cutouts=1, objects=0.4, turned=1, straight_down=True),
)

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    new_scenes = partial(Scenes, person_px=_PERSON_PX, mix=_MIX)
    trainer.train(corpus, run, trainer.Purpose(new_scenes, _without_side_views, is_turned=True))


def _without_side_views(sets: Mapping[str, Sequence[Sample]]) -> dict[str, list[Sample]]:
    return {
        name: [each for each in samples if each.from_above or not len(each.of(Label.PERSON))]
        for name, samples in sets.items()
    }
