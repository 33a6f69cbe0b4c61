"""Asking the two networks: the finder for proposals in a region, the judge about each one."""

import math
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.detectors.grid.files import Part, checked_file, read_manifest
from nvr_plugin.detectors.grid.geometry import (
    CELL_PX,
    CROP_MARGIN,
    CROP_SIZE,
    CROP_UNIT,
    SIDE_STEP_PX,
    UNIT_PX,
)
from nvr_plugin.detectors.grid.scoring import SAME_PROPOSAL_IOU, Guess
from nvr_plugin.detectors.networks import Network, load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box, best_overlap
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.labels import KIND_OF_CLASS, KINDS, LABELS, class_ids_of
from nvr_plugin.vision.odds import chance_of, log_odds
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

_KINDS = KIND_OF_CLASS.tolist()


class GridNetworks:
    def __init__(self, folder: Path, backend: Backend, objects: Collection[str]) -> None:
        self.finder, self.judge = _open(folder, "finder", backend), _open(folder, "judge", backend)
        blank = np.zeros((1, SIDE_STEP_PX, SIDE_STEP_PX, 2), np.uint8)
        self.labels = LABELS[: self.finder(blank).shape[1] - 4]
        self._sought = [class_id and class_id + 4 for class_id in class_ids_of(objects)]

    def propose(self, scene: Scene, regions: Sequence[Region], least_logit: float) -> list[Guess]:
        """What may be an object in the regions, best first."""
        found = [rows for region in regions if (rows := self._scan(scene, region, least_logit))]
        if len(found) < 2:
            return found[0] if found else []
        kept: list[Guess] = []
        boxes: list[Box] = []
        for guess in sorted(chain.from_iterable(found), key=lambda each: -each.logit):
            if best_overlap(guess.box, boxes) <= SAME_PROPOSAL_IOU:
                kept.append(guess)
                boxes.append(guess.box)
        return kept

    def refine(self, scene: Scene, boxes: Sequence[Box]) -> list[Guess]:
        """The judge's own guess for each box."""
        windows = [_window_on(box, scene) for box in boxes]
        verdicts = self.judge(_planes(scene, windows, CROP_SIZE)).reshape(len(boxes), -1).tolist()
        refined = []
        for window, (person, right, down, wide, tall, *others) in zip(
            windows, verdicts, strict=True
        ):
            _, _, width, height, angle = window
            x, y = window.point(right * width, down * height)
            size = CROP_UNIT * width * math.exp(wide), CROP_UNIT * height * math.exp(tall)
            refined.append(Guess(Box(x, y, *size, angle), *_best_class(person, *others)))
        return refined

    def _scan(self, scene: Scene, region: Region, least_logit: float) -> list[Guess]:
        (x, y, width, height, angle), scale = region
        size = _whole_steps(width * scale), _whole_steps(height * scale)
        window = Box(x, y, size[0] / scale, size[1] / scale, angle)
        cells = self.finder(_planes(scene, [window], size))[0]
        cells = cells.reshape(len(cells), -1)
        logits = cells[0] if self._sought == [0] else cells[self._sought].max(axis=0)
        (places,) = (logits > least_logit).nonzero()
        if not len(places):
            return []
        rectangles, numbers, stride = [], cells.T[places].tolist(), size[0] // CELL_PX
        for place, cell in zip(places.tolist(), numbers, strict=True):
            width, height = UNIT_PX * math.exp(cell[3]), UNIT_PX * math.exp(cell[4])
            left = (place % stride + 0.5 + cell[1]) * CELL_PX - (size[0] + width) / 2
            top = (place // stride + 0.5 + cell[2]) * CELL_PX - (size[1] + height) / 2
            rectangles.append((left, top, width, height))
        proposals, leads = [], [each - least_logit for each in logits[places].tolist()]
        for index in cv2.dnn.NMSBoxes(rectangles, leads, 0, SAME_PROPOSAL_IOU):
            left, top, width, height = rectangles[index]
            x, y = window.point((left + width / 2) / scale, (top + height / 2) / scale)
            if 0 < x < scene.size[0] and 0 < y < scene.size[1]:
                box = Box(x, y, width / scale, height / scale, scene.lens.angle_at(x, y))
                proposals.append(Guess(box, *_best_class(numbers[index][0], *numbers[index][5:])))
        return proposals


def _best_class(*logits: float) -> tuple[float, int]:
    """A kind's logit is that of any of its labels, since doubt between them is no doubt of it."""
    if len(logits) == 1:
        return logits[0], 0
    totals = [0.0] * len(KINDS)
    for kind, logit in zip(_KINDS, logits, strict=True):
        totals[kind] += chance_of(logit)
    best = totals.index(max(totals))
    rivals = [
        logit if kind == best else -math.inf for kind, logit in zip(_KINDS, logits, strict=True)
    ]
    return log_odds(totals[best]), rivals.index(max(rivals))


def _window_on(box: Box, scene: Scene) -> Box:
    margin = 2 * CROP_MARGIN * box.size + 1e-3
    angle = scene.lens.angle_at(box.x, box.y)
    return Box(box.x, box.y, box.width + margin, box.height + margin, angle)


def _open(folder: Path, part: Part, backend: Backend) -> Network:
    """One that takes what `_planes` gives."""
    int8 = backend == "onnxruntime"
    network = load_network(checked_file(folder, part, int8), backend)
    if int8 and read_manifest(folder).format_version > 1:
        return network
    return lambda planes: network(planes.transpose(0, 3, 1, 2).astype("f", order="C") - NEUTRAL)


def _planes(scene: Scene, windows: Sequence[Box], size: Size) -> Picture:
    planes, gain = np.empty((len(windows), size[1], size[0], 2), np.uint8), scene.gain
    for index, window in enumerate(windows):
        pair = scene.grey_patch(window, size, gain), scene.difference_patch(window, size)
        cv2.merge(pair, planes[index])
    return planes


def _whole_steps(length_px: float) -> int:
    return max(1, math.ceil(length_px / SIDE_STEP_PX - 0.25)) * SIDE_STEP_PX
