"""A corpus sorted by what each sample is good for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Generic, TypeVar

import cv2

from model_export.data.corpus import OBJECTS, Label, Sample
from model_export.synthesis.cutouts import Cutout, cut_from
from model_export.synthesis.dice import Dice

Item = TypeVar("Item")

_LEAST_SPREAD_GREY = 16
_MOVERS = [label for label in Label if label >= Label.MOVER]


class Shelf(Generic[Item]):
    """Items in groups. A large group is drawn more often, but less than in proportion."""

    def __init__(self, groups: Sequence[Sequence[Item]], power: float = 0.75) -> None:
        self._groups = [group for group in groups if group]
        self._weights = list(accumulate(len(group) ** power for group in self._groups))

    def __len__(self) -> int:
        return sum(map(len, self._groups))

    def only(self, wanted: Callable[[Item], bool]) -> "Shelf[Item]":
        return Shelf([list(filter(wanted, group)) for group in self._groups])

    def draw(self, dice: Dice) -> Item:
        return dice.choice(dice.choices(self._groups, cum_weights=self._weights)[0])


class Stock:
    def __init__(self, sets: Mapping[str, Sequence[Sample]]) -> None:
        def samples(wanted: Callable[[Sample], object]) -> Shelf[Sample]:
            return Shelf([list(filter(wanted, each)) for each in sets.values()])

        def cutouts(of: Callable[[Sample], Iterable[Cutout]], power: float = 0.75) -> Shelf[Cutout]:
            return Shelf([[c for s in each for c in of(s)] for each in sets.values()], power)

        self.clips = samples(lambda s: s.kind == "clip" and _is_known(s))
        self.stills = samples(lambda s: s.kind == "still" and len(s.of(Label.PERSON)))
        self.places = samples(_is_empty)
        self.showing = {label: samples(partial(_shows, label)) for label in OBJECTS}
        self.rendered = cutouts(_ready_person, power=1)
        self.overhead = cutouts(_from_above, power=0.5)  # so that the few real ones count
        self.people = cutouts(lambda s: cut_from(s, Label.PERSON, whole=True))
        self.upright = self.people.only(_is_upright)
        self.garments = cutouts(lambda s: cut_from(s, Label.THING) if s.kind == "cutout" else [])
        self.objects = {
            label: cutouts(lambda s, label=label: cut_from(s, label, whole=True))  # type: ignore[misc]
            for label in OBJECTS
        }
        self.movers = cutouts(lambda s: cut_from(s, *_MOVERS))


def _ready_person(sample: Sample) -> list[Cutout]:
    if sample.kind == "cutout" and sample.masks is not None and not len(sample.boxes):
        return [Cutout(sample.picture, sample.masks)]
    return []


def _from_above(sample: Sample) -> list[Cutout]:
    if not sample.from_above:
        return []
    real = cut_from(sample, Label.PERSON, whole=True)
    return [*_ready_person(sample), *filter(_has_detail, real)]


def _has_detail(cutout: Cutout) -> bool:
    """From above, a shape without any would teach that every blob is a person."""
    return cv2.meanStdDev(cutout.picture, mask=cutout.alpha // 255)[1].max() > _LEAST_SPREAD_GREY


def _shows(label: Label, sample: Sample) -> bool:
    return sample.kind != "cutout" and len(sample.of(label)) > 0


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
