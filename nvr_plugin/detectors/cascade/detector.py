"""`cascade`: the forests on the regions that the gate and the scale map pick."""

from collections.abc import Sequence

import numpy as np

from nvr_plugin.detectors.base import Look
from nvr_plugin.detectors.cascade.chain import Chain
from nvr_plugin.detectors.cascade.features import (
    HEIGHT,
    PERSON_HEIGHT,
    PERSON_WIDTH,
    WIDTH,
    Patch,
)
from nvr_plugin.detectors.cascade.grouping import group
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.detectors.scanning import ScanningDetector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting
from nvr_plugin.vision.reach import Reach
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scale_map import SIZE_STEP
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import Track

_OVERHANG_PX = 4  # lets a window reach past the frame, for someone at its edge


class CascadeDetector(ScanningDetector):
    lenses = ("perspective",)  # the window is the shape of someone upright, seen from the side
    # The forests lean on the foreground, so a sweep of what never moved would find little.
    reach = Reach(PERSON_HEIGHT, SIZE_STEP, 200_000, tile_px=240, margin_px=9, sweeps=False)

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__(settings)
        self._chain = Chain.read(settings.model or SHIPPED_MODELS / "cascade")

    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        # A window finds one size only, so people are also sought a size smaller and larger.
        people = [
            Box(x, y, width * zoom, height * zoom)
            for zoom in (1, SIZE_STEP, 1 / SIZE_STEP)
            for x, y, width, height, _ in (track.expected(self._now) for track in due)
        ]
        regions = self._plan(scene, background, people)
        sightings = self._scan(scene, regions) if regions else []
        return Look(sightings, self._covered(due, regions), regions)

    def _scan(self, scene: Scene, regions: Sequence[Region]) -> list[Sighting]:
        patches, origins = [], []
        for (x, y, width, height, _), scale in regions:
            size = (
                max(WIDTH, round(width * scale) + 2 * _OVERHANG_PX),
                max(HEIGHT, round(height * scale) + 2 * _OVERHANG_PX),
            )
            window = Box(x, y, size[0] / scale, size[1] / scale)
            planes = scene.grey_patch(window, size), scene.difference_patch(window, size)
            patches.append(Patch(*planes))
            origins.append((*window.corners()[:2], scale))
        passed = self._chain.scan(patches)
        corners, scales = np.hsplit(np.array(origins)[passed.patches], [2])
        centres = corners + (passed.corners + np.array([WIDTH / 2, HEIGHT / 2])) / scales
        sizes = np.array([PERSON_WIDTH, PERSON_HEIGHT]) / scales
        return group(np.hstack([centres, sizes]), passed.probabilities)
