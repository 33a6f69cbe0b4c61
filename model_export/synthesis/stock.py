"""A corpus sorted by what each sample is good for."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from model_export.data.corpus import Label, Sample
from model_export.synthesis.cutouts import Cutout, cut_from
from model_export.synthesis.dice import Dice

Item = TypeVar("Item")

_MOVERS = [label for label in Label if label >= Label.MOVER]


class Shelf(Generic[Item]):
    """Items in groups. A large group is drawn more often, but less than in proportion."""

    def __init__(self, groups: Sequence[Sequence[Item]], power: float = 0.75) -> None:
        self._groups = [group for group in groups if group]
        self._weights = list(accumulate(len(group) ** power for group in self._groups))

    def __len__(self) -> int:
        return sum(map(len, self._groups))

    def draw(self, dice: Dice) -> Item:
        return dice.choice(dice.choices(self._groups, cum_weights=self._weights)[0])


class Stock:
    def __init__(self, sets: Mapping[str, Sequence[Sample]]) -> None:
        groups = list(sets.values())
        self.clips = Shelf(
            [[s for s in each if s.kind == "clip" and _is_known(s)] for each in groups]
        )
        self.stills = Shelf(
            [[s for s in each if s.kind == "still" and len(s.of(Label.PERSON))] for each in groups]
        )
        self.places = Shelf([[s for s in each if _is_empty(s)] for each in groups])
        self.rendered = Shelf(
            [
                [
                    Cutout(s.picture, s.masks)
                    for s in each
                    if s.kind == "cutout" and s.masks is not None and not len(s.boxes)
                ]
                for each in groups
            ],
            power=1,
        )
        people = [[c for s in each for c in cut_from(s, Label.PERSON)] for each in groups]
        self.people = Shelf(people)
        self.upright = Shelf([[c for c in each if _is_upright(c)] for each in people])
        self.garments = Shelf(
            [
                [c for s in each if s.kind == "cutout" for c in cut_from(s, Label.THING)]
                for each in groups
            ]
        )
        self.movers = Shelf([[c for s in each for c in cut_from(s, *_MOVERS)] for each in groups])


def _is_empty(sample: Sample) -> bool:
    is_sure = sample.kind != "cutout" and sample.trust != "noisy"
    return is_sure and sample.shows_nobody


def _is_known(sample: Sample) -> bool:
    """Whether much of a frame is labelled."""
    height, width = sample.picture.shape[:2]
    ignored = sample.of(Label.IGNORE)
    area = (ignored[:, 2:] - ignored[:, :2]).prod(axis=1).sum()
    return len(sample.of(Label.PERSON)) > 0 or area < 0.1 * height * width


def _is_upright(cutout: Cutout) -> bool:
    return cutout.alpha.shape[0] > 2 * cutout.alpha.shape[1]
