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
from nvr_plugin.detectors.grid.files import checked_file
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
from nvr_plugin.vision.boxes import Box, Sighting, iou, merge
from nvr_plugin.vision.frames import Floats, Size
from nvr_plugin.vision.reach import Ladder, Reach
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

REACH = Reach(
    person_px=52,
    spread=3,
    budget_px=96_000,
    tile_px=320,
    margin_px=11,
    overhead_px=8000,
    blob_over_smallest=1.5,
    ladder=Ladder(swept_px=15, moving_px=30),
)

_CLEAR_LOGIT = 0.7
_AGREED_LOGIT, _AGREED_IOU, _FINDER_SHARE = -0.5, 0.6, 0.4


class GridModel:
    """Holds no state, so threads may share one."""

    def __init__(self, folder: Path, backend: Backend) -> None:
        int8 = backend == "onnxruntime"
        self._finder = load_network(checked_file(folder, "finder", int8), backend)
        self._judge = load_network(checked_file(folder, "judge", int8), backend)

    def propose(
        self, scene: Scene, regions: Sequence[Region], least_logit: float = LEAST_FINDER_LOGIT
    ) -> list[Sighting]:
        """What may be a person in the regions, best first, scored as the finder's logit."""
        proposals = [each for region in regions for each in self._scan(scene, region, least_logit)]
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
            Sighting(_agreed(proposal, box), log_odds(proposal.score, judge, box.size))
            for proposal, (box, judge) in zip(asked, verdicts, strict=True)
        ] + unjudged(scene, [*spared, *doubtful[max_judged:]])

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

    def _scan(self, scene: Scene, region: Region, least_logit: float) -> list[Sighting]:
        (x, y, width, height, angle), scale = region
        size = _whole_steps(width * scale), _whole_steps(height * scale)
        window = Box(x, y, size[0] / scale, size[1] / scale, angle)
        cells = self._finder(_planes(scene, [window], size))[0]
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
            scores.append(logit - least_logit)  # OpenCV takes only positive ones
        proposals = []
        for index in cv2.dnn.NMSBoxes(rectangles, scores, 0, SAME_PROPOSAL_IOU):
            left, top, width, height = (value / scale for value in rectangles[index])
            x, y = window.point(left + width / 2, top + height / 2)
            if 0 < x < scene.size[0] and 0 < y < scene.size[1]:
                box = Box(x, y, width, height, scene.lens.angle_at(x, y))
                proposals.append(Sighting(box, scores[index] + least_logit))
        return proposals


def unjudged(scene: Scene, proposals: Sequence[Sighting]) -> list[Sighting]:
    """Proposals as sightings scored in log odds, on the finder's word alone."""
    return [
        Sighting(box.clipped(scene.size), log_odds(finder, likely_verdict(finder), box.size))
        for box, finder in proposals
    ]


def _agreed(proposal: Sighting, judged: Box) -> Box:
    """Where both networks mean the same person, a box between theirs is better than either."""
    if proposal.score < _AGREED_LOGIT or iou(proposal.box, judged) < _AGREED_IOU:
        return judged
    pairs = zip(judged[:4], proposal.box[:4], strict=True)
    x, y, width, height = (own + _FINDER_SHARE * (other - own) for own, other in pairs)
    return Box(x, y, width, height, judged.angle)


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
