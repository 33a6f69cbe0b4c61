"""What can be reported, and the data by which each kind of object is followed."""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

import numpy as np

LabelName = Literal["person", "car", "dog", "cat"]
LABELS: tuple[LabelName, ...] = get_args(LabelName)  # a class id is a place in this
COCO_NAMES: dict[LabelName, tuple[str, ...]] = {
    "person": ("person",),
    "car": ("car", "truck", "bus"),
    "dog": ("dog",),
    "cat": ("cat",),
}


class Kind(NamedTuple):
    """Labels that one look can confuse are followed as one kind, and told apart over many."""

    name: str
    labels: tuple[LabelName, ...]
    pace: float  # the fastest usual, in its own sizes a second
    parks: bool = False  # it has no life but travel, and stays for days where it stops


PERSON = Kind("person", ("person",), pace=1.4)
CAR = Kind("car", ("car",), pace=4.0, parks=True)
PET = Kind("pet", ("dog", "cat"), pace=2.5)
KINDS = PERSON, CAR, PET

KIND_OF_CLASS = np.array([i for label in LABELS for i, k in enumerate(KINDS) if label in k.labels])


def kinds_of(labels: Collection[str]) -> list[Kind]:
    return [kind for kind in KINDS if any(label in labels for label in kind.labels)]


def class_ids_of(labels: Collection[str]) -> list[int]:
    """The classes to look for: a cat must be known for one, or it would pass for a dog."""
    return [LABELS.index(label) for kind in kinds_of(labels) for label in kind.labels]
