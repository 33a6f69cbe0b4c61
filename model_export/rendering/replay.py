"""The small corpus of people and rooms that `model-export adapt` ships with."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from model_export.data.corpus import Sample
from model_export.data.stills import shrunk
from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.cutouts import VIEWS, random_cutout
from model_export.rendering.rooms import random_room
from model_export.rendering.stage import Stage

_CUTOUT_PX, _ROOM_PX = 80, 480
_CUTOUTS = {
    "replay-side": (VIEWS["side"], 420),
    "replay-overhead": (VIEWS["overhead"], 80),
    "fixed-lying": (replace(VIEWS["side"], pose_shares={"lying": 1}), 100),
    "fixed-small": (replace(VIEWS["side"], pose_shares={"walking": 0.7, "standing": 0.3}), 100),
}
_ROOMS = {"replay-rooms": 16, "fixed-rooms": 8}


def replay_sets(
    library: BodyLibrary, stream: Callable[[str], np.random.Generator]
) -> Iterator[tuple[str, list[Sample]]]:
    """Each set by its name. `stream` gives a name's own random numbers."""
    for name, (view, count) in _CUTOUTS.items():
        rng = stream(name)
        cutouts = [random_cutout(library, view, rng, _CUTOUT_PX)[1] for _ in range(count)]
        yield name, [_person(cutout) for cutout in cutouts]
    for name, count in _ROOMS.items():
        rng = stream(name)
        yield name, [_room(rng) for _ in range(count)]


def _person(cutout: np.ndarray) -> Sample:
    grey = cv2.cvtColor(cutout, cv2.COLOR_BGRA2GRAY)
    return Sample("cutout", grey, trust="exact", masks=cutout[..., 3].copy())


def _room(rng: np.random.Generator) -> Sample:
    room = random_room(rng, "perspective")
    picture = Stage(room.mesh, room.lighting, room.camera).shoot([]).picture
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return shrunk(Sample("still", grey, trust="exact"), _ROOM_PX)
