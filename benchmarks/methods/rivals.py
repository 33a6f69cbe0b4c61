"""What the papers compare their methods with. None of it is a detector that a camera can choose."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from nvr_plugin.detectors.cascade.features import PERSON_HEIGHT
from nvr_plugin.detectors.cascade.model import LIMITS, CascadeModel
from nvr_plugin.detectors.hog import paper_scales
from nvr_plugin.detectors.profile import Profile
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.detectors.unified import SIDE_PX, UnifiedModel
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture, Size, smallest_person_px
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scale_map import ScaleMap
from nvr_plugin.vision.scene import Scene

Plan = Callable[[Size], list[Region]]


def dense_pyramid(size: Size) -> list[Region]:
    return [Region(Box.from_corners(0, 0, *size), scale) for scale in paper_scales(size)]


def sparse_pyramid(size: Size) -> list[Region]:
    """The largest, the middle and the smallest scale."""
    return dense_pyramid(size)[::5]


def static_rois(size: Size) -> list[Region]:
    """The sparse pyramid, with the feet of large, middling and small people in a half each."""
    halves = (0.5, 1.0), (0.25, 0.75), (0.0, 0.5)
    return [
        _strip(size, PERSON_HEIGHT / scale, *half)
        for (_, scale), half in zip(sparse_pyramid(size), halves, strict=True)
    ]


def hwm_plan(profile: Profile, size: Size) -> list[Region]:
    spread = LIMITS.spread
    scale_map = ScaleMap(np.array(profile.votes))
    bands = scale_map.bands(smallest_person_px(size), max(size), size[1], spread)
    return [_strip(size, band.typical, band.start, band.end) for band in bands]


def _strip(size: Size, person_px: float, start: float, end: float) -> Region:
    top, bottom = math.floor(start * size[1] - 1.1 * person_px), end * size[1] + 0.1 * person_px
    return Region(
        Box.from_corners(0, top, size[0], bottom).clipped(size), PERSON_HEIGHT / person_px
    )


class UngatedCascade(CascadeModel):
    """Scans the same regions of every frame."""

    def __init__(self, settings: DetectorSettings, plan: Plan) -> None:
        super().__init__(settings)
        self._fixed_plan, self._fixed_regions = plan, list[Region]()

    def views(self, regions: list[Region], size: Size, is_dense: bool) -> list[Region]:
        self._fixed_regions = self._fixed_regions or self._fixed_plan(size)
        return self._fixed_regions


class RgbOnlyModel(UnifiedModel):
    needs_colour = True
    planes = 3

    def _input(self, scene: Scene) -> Picture:
        frame = scene.frame
        while frame.shape[1] > 1.7 * SIDE_PX:  # halved first, as the grey picture is
            frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cv2.resize(frame, (SIDE_PX, SIDE_PX)).transpose(2, 0, 1)
