"""Asking the two networks: the finder for proposals in a region, the judge about each one."""

import math
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.detectors.grid.files import checked_file
from nvr_plugin.detectors.grid.geometry import (
    CELL_PX,
    CROP_MARGIN,
    CROP_SIZE,
    CROP_UNIT,
    SIDE_STEP_PX,
    UNIT_PX,
)
from nvr_plugin.detectors.grid.scoring import SAME_PROPOSAL_IOU, Guess
from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box, best_overlap
from nvr_plugin.vision.frames import Floats, Size
from nvr_plugin.vision.labels import KIND_OF_CLASS, LABELS, class_ids_of
from nvr_plugin.vision.odds import chances_of_all, log_odds
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene


class GridNetworks:
    def __init__(self, folder: Path, backend: Backend, objects: Collection[str]) -> None:
        int8 = backend == "onnxruntime"
        self.finder = load_network(checked_file(folder, "finder", int8), backend)
        self.judge = load_network(checked_file(folder, "judge", int8), backend)
        blank = np.zeros((1, 2, SIDE_STEP_PX, SIDE_STEP_PX), np.float32)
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
        logits = cells[0] if self._sought == [0] else cells[self._sought].max(axis=0)
        rows, columns = np.nonzero(logits > least_logit)
        if not len(rows):
            return []
        rectangles, numbers = [], cells[:, rows, columns].T.tolist()
        for row, column, (_, right, down, wide, tall, *_) in zip(
            rows.tolist(), columns.tolist(), numbers, strict=True
        ):
            width, height = UNIT_PX * math.exp(wide), UNIT_PX * math.exp(tall)
            left = (column + 0.5 + right) * CELL_PX - (size[0] + width) / 2
            top = (row + 0.5 + down) * CELL_PX - (size[1] + height) / 2
            rectangles.append((left, top, width, height))
        proposals, leads = [], (logits[rows, columns] - least_logit).tolist()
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
    totals = np.bincount(KIND_OF_CLASS, chances_of_all(np.array(logits)))
    kind = totals.argmax()
    return log_odds(totals[kind]), int(np.where(kind == KIND_OF_CLASS, logits, -np.inf).argmax())


def _window_on(box: Box, scene: Scene) -> Box:
    margin = 2 * CROP_MARGIN * box.size + 1e-3
    angle = scene.lens.angle_at(box.x, box.y)
    return Box(box.x, box.y, box.width + margin, box.height + margin, angle)


def _planes(scene: Scene, windows: Sequence[Box], size: Size) -> Floats:
    planes = np.empty((len(windows), 2, size[1], size[0]), np.uint8)
    for index, window in enumerate(windows):
        planes[index, 0] = scene.grey_patch(window, size, scene.gain)
        planes[index, 1] = scene.difference_patch(window, size)
    planes ^= NEUTRAL  # as signed bytes, that is less 128
    return planes.view(np.int8).astype(np.float32)


def _whole_steps(length_px: float) -> int:
    return max(1, math.ceil(length_px / SIDE_STEP_PX - 0.25)) * SIDE_STEP_PX
