"""Asking the two networks: the finder for proposals in a region, the judge about each one."""

import math
from collections.abc import Sequence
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
from nvr_plugin.detectors.grid.scoring import SAME_PROPOSAL_IOU
from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.frames import Floats, Size
from nvr_plugin.vision.odds import chance_of
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene


class GridNetworks:
    def __init__(self, folder: Path, backend: Backend) -> None:
        int8 = backend == "onnxruntime"
        self.finder = load_network(checked_file(folder, "finder", int8), backend)
        self.judge = load_network(checked_file(folder, "judge", int8), backend)

    def propose(self, scene: Scene, regions: Sequence[Region], least_logit: float) -> Detections:
        """What may be a person in the regions, best first."""
        found = [rows for region in regions if (rows := self._scan(scene, region, least_logit))]
        proposals = Detections.of(chain.from_iterable(found))
        return proposals.nms(SAME_PROPOSAL_IOU) if len(found) > 1 else proposals

    def refine(self, scene: Scene, boxes: Sequence[Box]) -> list[tuple[Box, float]]:
        """For each box, the judge's own and its logit."""
        windows = [_window_on(box, scene) for box in boxes]
        verdicts = self.judge(_planes(scene, windows, CROP_SIZE)).reshape(-1, 5).tolist()
        refined = []
        for window, (logit, right, down, wide, tall) in zip(windows, verdicts, strict=True):
            _, _, width, height, angle = window
            x, y = window.point(right * width, down * height)
            size = CROP_UNIT * width * math.exp(wide), CROP_UNIT * height * math.exp(tall)
            refined.append((Box(x, y, *size, angle), logit))
        return refined

    def _scan(self, scene: Scene, region: Region, least_logit: float) -> list[Detection]:
        (x, y, width, height, angle), scale = region
        size = _whole_steps(width * scale), _whole_steps(height * scale)
        window = Box(x, y, size[0] / scale, size[1] / scale, angle)
        cells = self.finder(_planes(scene, [window], size))[0]
        rows, columns = np.nonzero(cells[0] > least_logit)
        if not len(rows):
            return []
        rectangles, scores = [], []
        for row, column, (logit, right, down, wide, tall) in zip(
            rows.tolist(), columns.tolist(), cells[:, rows, columns].T.tolist(), strict=True
        ):
            width, height = UNIT_PX * math.exp(wide), UNIT_PX * math.exp(tall)
            left = (column + 0.5 + right) * CELL_PX - (size[0] + width) / 2
            top = (row + 0.5 + down) * CELL_PX - (size[1] + height) / 2
            rectangles.append((left, top, width, height))
            scores.append(chance_of(logit))
        proposals = []
        for index in cv2.dnn.NMSBoxes(rectangles, scores, 0, SAME_PROPOSAL_IOU):
            left, top, width, height = (value / scale for value in rectangles[index])
            x, y = window.point(left + width / 2, top + height / 2)
            if 0 < x < scene.size[0] and 0 < y < scene.size[1]:
                box = Box(x, y, width, height, scene.lens.angle_at(x, y))
                proposals.append(Detection(box, scores[index]))
        return proposals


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
