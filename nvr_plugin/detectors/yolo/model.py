"""A YOLO costs the same whatever it is shown, so a frame's regions are joined into few views."""

from collections.abc import Sequence

import cv2

from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.detectors.yolo.network import YoloNetwork
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scales import ScanLimits
from nvr_plugin.vision.scene import Scene

MAX_VIEWS = 2  # runs of the model a frame

_PERSON_PX = 64
_SMALLEST_PX = 16
_SHRINK_TO_JOIN = 2.0  # raising it trades small people for fewer runs
_EDGE_PX = 3
_CUT_OFF_WEIGHT = 0.45  # someone cut by a view's edge is followed up, but not yet reported


class YoloModel(Model):
    needs_colour = True
    lenses = ("perspective",)

    def __init__(self, settings: DetectorSettings) -> None:
        if not settings.model:
            raise InputError("the yolo detector needs `model`: the path of your ONNX file")
        self._network = YoloNetwork(settings.model, settings.backend, settings.objects)
        self.labels = self._network.labels
        side = min(self._network.size)
        self.limits = ScanLimits(_PERSON_PX, spread=4, budget_px=int(1.9 * side**2), tile_px=side)

    def views(self, regions: list[Region], size: Size, is_dense: bool) -> list[Region]:
        return views_of(regions, self._network.size, size)[: None if is_dense else MAX_VIEWS]

    def would_find(self, box: Box, regions: Sequence[Region]) -> bool:
        return any(view.shows(box) and box.size * view.scale >= _SMALLEST_PX for view in regions)

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        found = Detections.joined([self._scan(scene, view) for view in regions])
        return found.nms(0.5, max_inside=0.95)

    def _scan(self, scene: Scene, view: Region) -> Detections:
        left, top, right, bottom = map(round, view.window.corners())
        part = scene.frame[top:bottom, left:right]
        width, height = (
            min(limit, max(1, round(side * view.scale)))
            for side, limit in zip(part.shape[1::-1], self._network.size, strict=True)
        )
        picture = self._network.blank()
        picture[:height, :width] = cv2.resize(part, (width, height)).reshape(height, width, -1)
        beyond = left, top, scene.size[0] - right, scene.size[1] - bottom
        found, rows, classes = self._network.find(picture), [], []
        for (box, score), class_id in zip(found, found.class_id.tolist(), strict=True):
            box = box.clipped((width, height))
            x1, y1, x2, y2 = box.corners()
            gaps = x1, y1, width - x2, height - y2
            is_cut = any(gap < _EDGE_PX and more for gap, more in zip(gaps, beyond, strict=True))
            box = box.scaled((right - left) / width, (bottom - top) / height)
            if box.area >= 1:
                moved = box._replace(x=box.x + left, y=box.y + top)
                rows.append(Detection(moved, score * _CUT_OFF_WEIGHT if is_cut else score))
                classes.append(class_id)
        return Detections.of(rows, classes)


def views_of(regions: Sequence[Region], model: Size, frame: Size) -> list[Region]:
    """Parts of the frame that each fill the model and together hold the regions, in their order."""
    groups: list[Region] = []
    for window, scale in regions:
        for index, group in enumerate(groups):
            both = Region(_hull(group.window, window), max(group.scale, scale))
            if _fitting_scale(both.window, model) * _SHRINK_TO_JOIN >= both.scale:
                groups[index] = both
                break
        else:
            groups.append(Region(window, scale))
    return [_widened(group, model, frame) for group in groups]


def _widened(region: Region, model: Size, frame: Size) -> Region:
    """The room that is left in the model goes to context, until the whole frame is in view."""
    window, whole = region.window, Box.from_corners(0, 0, *frame)
    scale = max(min(region.scale, _fitting_scale(window, model)), _fitting_scale(whole, model))
    width, height = min(frame[0], model[0] / scale), min(frame[1], model[1] / scale)
    x = min(max(window.x, width / 2), frame[0] - width / 2)
    y = min(max(window.y, height / 2), frame[1] - height / 2)
    return Region(Box(x, y, width, height), scale)


def _fitting_scale(window: Box, model: Size) -> float:
    return min(model[0] / window.width, model[1] / window.height)


def _hull(first: Box, second: Box) -> Box:
    lefts, tops, rights, bottoms = zip(first.corners(), second.corners(), strict=True)
    return Box.from_corners(min(lefts), min(tops), max(rights), max(bottoms))
