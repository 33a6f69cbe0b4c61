"""Asking the two networks: the finder for proposals in a region, the judge about each one."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.detectors.grid.evidence import (
    LEAST_FINDER_LOGIT,
    SAME_PROPOSAL_IOU,
    likely_verdict,
    log_odds,
)
from nvr_plugin.detectors.grid.files import SHIPPED, checked_file
from nvr_plugin.detectors.grid.geometry import (
    CELL_PX,
    CROP_MARGIN,
    CROP_SIZE,
    CROP_UNIT,
    SIDE_STEP_PX,
    UNIT_PX,
)
from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box, Sighting, merge
from nvr_plugin.vision.frames import Floats, Size
from nvr_plugin.vision.regions import Reach, Region
from nvr_plugin.vision.scene import Scene

REACH = Reach(
    person_px=30,
    spread=4,
    budget_px=100_000,
    tile_px=320,
    margin_px=11,
    overhead_px=8000,
    fixed_scales=True,
)

_CLEAR_LOGIT = 0.7


class GridModel:
    """Holds no state, so threads may share one."""

    def __init__(self, folder: Path | None, backend: Backend) -> None:
        int8 = backend == "onnxruntime"
        self._finder = load_network(checked_file(folder or SHIPPED, "finder", int8), backend)
        self._judge = load_network(checked_file(folder or SHIPPED, "judge", int8), backend)

    def propose(self, scene: Scene, regions: Sequence[Region]) -> list[Sighting]:
        """What may be a person in the regions, best first, scored as the finder's logit."""
        proposals = [each for region in regions for each in self._scan(scene, region)]
        return merge(proposals, SAME_PROPOSAL_IOU)

    def weigh(self, scene: Scene, proposals: Sequence[Sighting], max_judged: int) -> list[Sighting]:
        """Proposals, most urgent first, as sightings scored in log odds.

        Where the judge may not see them all, the finder's word stands for the clear ones first.
        """
        clear = [each for each in proposals if each.score > _CLEAR_LOGIT]
        spared = clear[: max(0, len(proposals) - max_judged)]
        doubtful = [each for each in proposals if each not in spared] if spared else proposals
        asked = doubtful[:max_judged]
        verdicts = self._judged(scene, [box for box, _ in asked])
        return [
            Sighting(box, log_odds(finder, judge, box.size))
            for (_, finder), (box, judge) in zip(asked, verdicts, strict=True)
        ] + [
            Sighting(box.clipped(scene.size), log_odds(finder, likely_verdict(finder), box.size))
            for box, finder in (*spared, *doubtful[max_judged:])
        ]

    def _judged(self, scene: Scene, boxes: Sequence[Box]) -> list[Sighting]:
        """For each box, a better one and how sure the judge is of it."""
        if not boxes:
            return []
        windows = [_window_on(box, scene) for box in boxes]
        verdicts = self._judge(_planes(scene, windows, CROP_SIZE)).reshape(-1, 5).tolist()
        sightings = []
        for window, (logit, right, down, wide, tall) in zip(windows, verdicts, strict=True):
            _, _, width, height, angle = window
            box = Box(
                *window.point(right * width, down * height),
                CROP_UNIT * width * math.exp(wide),
                CROP_UNIT * height * math.exp(tall),
                angle,
            )
            sightings.append(Sighting(box.clipped(scene.size), logit))
        return sightings

    def _scan(self, scene: Scene, region: Region) -> list[Sighting]:
        (x, y, width, height, angle), scale = region
        size = _whole_steps(width * scale), _whole_steps(height * scale)
        window = Box(x, y, size[0] / scale, size[1] / scale, angle)
        cells = self._finder(_planes(scene, [window], size))[0]
        rows, columns = np.nonzero(cells[0] > LEAST_FINDER_LOGIT)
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
            scores.append(logit - LEAST_FINDER_LOGIT)  # OpenCV takes only positive ones
        proposals = []
        for index in cv2.dnn.NMSBoxes(rectangles, scores, 0, SAME_PROPOSAL_IOU):
            left, top, width, height = (value / scale for value in rectangles[index])
            box = Box(*window.point(left + width / 2, top + height / 2), width, height, angle)
            if 0 < box.x < scene.size[0] and 0 < box.y < scene.size[1]:
                proposals.append(Sighting(box, scores[index] + LEAST_FINDER_LOGIT))
        return proposals


def _window_on(box: Box, scene: Scene) -> Box:
    margin = 2 * CROP_MARGIN * box.size + 1e-3
    angle = scene.lens.angle_at(box.x, box.y)
    return Box(box.x, box.y, box.width + margin, box.height + margin, angle)


def _planes(scene: Scene, windows: Sequence[Box], size: Size) -> Floats:
    planes = np.empty((len(windows), 2, size[1], size[0]), np.uint8)
    for index, window in enumerate(windows):
        grey = scene.grey_patch(window, size)
        planes[index, 0] = cv2.convertScaleAbs(grey, alpha=scene.gain) if scene.gain > 1 else grey
        planes[index, 1] = scene.difference_patch(window, size)
    planes ^= NEUTRAL  # as signed bytes, that is less 128
    return planes.view(np.int8).astype(np.float32)


def _whole_steps(length_px: float) -> int:
    return max(1, math.ceil(length_px / SIDE_STEP_PX - 0.25)) * SIDE_STEP_PX
