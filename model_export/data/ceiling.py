"""Fisheye frames as the detector sees them: in pieces, each turned so that heads point up."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.frames import Floats
from nvr_plugin.vision.lens import Fisheye, Lens
from nvr_plugin.vision.sampling import sample as cut

_SIDE_PX, _LEAST_SIDE_PX = 224, 2
UPRIGHT_RADIANS = 0.6  # people who are turned further than this belong to another piece


def read_rotated(path: Path) -> dict[int, list[Box]]:
    """The people of each frame, from rows of frame, id, centre, size and degrees."""
    people = defaultdict(list)
    try:
        for frame, _, x, y, width, height, degrees in np.loadtxt(
            path, delimiter=",", ndmin=2, encoding="utf-8-sig"
        ).tolist():
            people[int(frame)].append(Box(x, y, width, height, math.radians(degrees)))
    except ValueError as error:
        raise InputError(f"{path} is not frame,id,cx,cy,width,height,degrees: {error}") from None
    return people


def upright_pieces(frame: Sample, people: Sequence[Box], lens: Lens) -> Iterator[Sample]:
    """One piece around each person."""
    for person in people:
        side = max(_SIDE_PX, 3 * person.size)
        window = Box(person.x, person.y, side, side, lens.angle_at(person.x, person.y))
        yield upright_piece(frame, window, people, lens)


def turned_upright(sets: Mapping[str, Sequence[Sample]]) -> dict[str, list[Sample]]:
    """Each outlined still from above gives way to a piece around each of its people."""
    return {
        name: [piece for sample in samples for piece in _still_pieces(sample) or [sample]]
        for name, samples in sets.items()
    }


def _still_pieces(still: Sample) -> list[Sample]:
    """An upright box does not say how large a turned one is, but an outline does."""
    if still.kind != "still" or not still.from_above or still.masks is None:
        return []
    height, width = still.masks.shape
    lens, size = Fisheye(width / 2, height / 2, width / 2), (_SIDE_PX, _SIDE_PX)
    people = [Box.from_corners(*corners) for corners in still.of(Label.PERSON).tolist()]
    ignored = [Box.from_corners(*corners) for corners in still.of(Label.IGNORE).tolist()]
    pieces = []
    for person in people:
        side = max(0.7 * _SIDE_PX, 3 * person.size)
        window = Box(person.x, person.y, side, side, lens.angle_at(person.x, person.y))
        masks, rows = np.zeros(size, np.uint8), list[tuple[float, ...]]()
        for number, other in enumerate(people, start=1):
            outline = cut(np.uint8(255) * (still.masks == number), window, size, 1, 1, 0) > 127
            left, top, across, down = cv2.boundingRect(outline.astype(np.uint8))
            if min(across, down) > _LEAST_SIDE_PX:
                masks[outline] = len(rows) + 1
                label = _label_in(window, other, lens)
                rows.append((left, top, left + across, top + down, label))
        rows += [(*_seen_through(window, box), Label.IGNORE) for box in ignored]
        picture, boxes = cut(still.picture, window, size, 1, 1), _within_piece(rows)
        pieces.append(replace(still, picture=picture, boxes=boxes, masks=masks))
    return pieces


def _label_in(window: Box, person: Box, lens: Lens) -> Label:
    turn = math.remainder(lens.angle_at(person.x, person.y) - window.angle, math.tau)
    return Label.PERSON if abs(turn) < UPRIGHT_RADIANS else Label.IGNORE


def pieces_to_label(frame: Sample, lens: Lens) -> Iterator[Sample]:
    """Where much moves, pieces for a teacher, which knows only people who stand upright."""
    height, width = frame.picture.shape[:2]
    movers = [Box.from_corners(*corners) for corners in frame.of(Label.IGNORE).tolist()]
    side = 0.8 * min(width, height)
    for x, y in product((0.25 * width, 0.5 * width, 0.75 * width), (0.3 * height, 0.7 * height)):
        window = Box(x, y, side, side, lens.angle_at(x, y))
        if any(shared_area(box, window.grown(-side / 4)) > side**2 / 16 for box in movers):
            yield replace(upright_piece(frame, window, [], lens), trust="good")


def upright_piece(frame: Sample, window: Box, people: Sequence[Box], lens: Lens) -> Sample:
    """What a square window shows."""
    assert frame.difference is not None
    shrink = frame.difference.shape[1] / frame.picture.shape[1]
    ignored = [Box.from_corners(*corners) for corners in frame.of(Label.IGNORE).tolist()]
    rows = [(*_seen_through(window, box), Label.IGNORE) for box in ignored]
    for box in people:
        rows.insert(0, (*_seen_through(window, box), _label_in(window, box, lens)))
    return Sample(
        "clip",
        cut(frame.picture, window, (_SIDE_PX, _SIDE_PX), 1, 1),
        _within_piece(sorted(rows, key=lambda row: row[4])),
        "exact",
        difference=cut(frame.difference, window, (_SIDE_PX // 2,) * 2, shrink, shrink),
    )


def _within_piece(rows: Sequence[Sequence[float]]) -> Floats:
    boxes = np.array(rows, np.float32).reshape(-1, 5)
    boxes[:, :4] = boxes[:, :4].clip(0, _SIDE_PX)
    return boxes[(boxes[:, 2:4] - boxes[:, :2]).min(axis=1) > _LEAST_SIDE_PX]


def _seen_through(window: Box, box: Box) -> tuple[float, float, float, float]:
    middle = Box(window.width / 2, window.height / 2, 0, 0, -window.angle)
    x, y = middle.point(box.x - window.x, box.y - window.y)
    zoom = _SIDE_PX / window.width
    return Box(x, y, box.width, box.height, box.angle - window.angle).scaled(zoom, zoom).corners()
