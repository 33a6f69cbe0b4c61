"""`cascade`: the forests on the regions that the gate and the scale map pick."""

from collections.abc import Sequence

import numpy as np

from nvr_plugin.detectors.cascade.chain import Chain
from nvr_plugin.detectors.cascade.features import (
    HEIGHT,
    PERSON_HEIGHT,
    PERSON_WIDTH,
    WIDTH,
    Patch,
)
from nvr_plugin.detectors.cascade.grouping import group
from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scale_map import SIZE_STEP
from nvr_plugin.vision.scales import ScanLimits
from nvr_plugin.vision.scene import Scene

# The forests lean on the foreground, so a sweep of what never moved would find little.
LIMITS = ScanLimits(PERSON_HEIGHT, SIZE_STEP, 200_000, tile_px=240, margin_px=9, sweeps=False)

_OVERHANG_PX = 4  # how far windows reach beyond a region
_PAST_FRAME_PX = 12  # and above or below the frame; at its sides, the blank would pass for a body


class CascadeModel(Model):
    lenses = ("perspective",)  # the window is the shape of someone upright, seen from the side
    limits = LIMITS
    track_weights = TrackWeights(TrackEvidence(0, 0.6, history=0.4, counted=0.7, lifeless=-1))

    def __init__(self, settings: DetectorSettings) -> None:
        self._chain = Chain.read(settings.model or SHIPPED_MODELS / "cascade")

    def sought(self, expected: Sequence[Box]) -> Sequence[Box]:
        """A window finds one size only, so people are also sought a size smaller and larger."""
        return [
            Box(x, y, width * zoom, height * zoom)
            for zoom in (1, SIZE_STEP, 1 / SIZE_STEP)
            for x, y, width, height, _ in expected
        ]

    def would_find(self, box: Box, regions: Sequence[Region]) -> bool:
        return any(each.shows(box) and LIMITS.finds(box.size * each.scale) for each in regions)

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        patches, origins = [], []
        for region in regions:
            (x, y, width, height, _), scale = _with_overhang(region, scene.size), region.scale
            size = max(WIDTH, round(width * scale)), max(HEIGHT, round(height * scale))
            window = Box(x, y, size[0] / scale, size[1] / scale)
            planes = scene.grey_patch(window, size), scene.difference_patch(window, size)
            patches.append(Patch(*planes))
            origins.append((*window.corners()[:2], scale))
        passed = self._chain.scan(patches)
        corners, scales = np.hsplit(np.array(origins)[passed.patches], [2])
        centres = corners + (passed.corners + np.array([WIDTH / 2, HEIGHT / 2])) / scales
        sizes = np.array([PERSON_WIDTH, PERSON_HEIGHT]) / scales
        return group(np.hstack([centres, sizes]), passed.probabilities)


def _with_overhang(region: Region, size: Size) -> Box:
    """A window is larger than its person, and more so for someone whom the frame cuts off."""
    left, top, right, bottom = region.window.corners()
    usual, far = _OVERHANG_PX / region.scale, _PAST_FRAME_PX / region.scale
    above, below = (far if gap < 1 else usual for gap in (top, size[1] - bottom))
    return Box.from_corners(left - usual, top - above, right + usual, bottom + below)
