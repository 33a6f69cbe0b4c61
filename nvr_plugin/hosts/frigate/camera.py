"""One chosen camera: whole frames through our detector, objects out in Frigate's form."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.detectors.results import People
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.frigate.luma import FrameReader
from nvr_plugin.hosts.frigate.sparing import unexplained
from nvr_plugin.state import StateStore

logger = logging.getLogger(__name__)

Corners = tuple[int, int, int, int]

_SAVE_SECONDS = 60.0
_SMALLEST_REGION_PX = 320
_REGION_OVER_BOX = 1.35


class Detection(NamedTuple):
    """Frigate's tuple. Its own come as plain tuples."""

    label: str
    score: float
    box: Corners
    area: int
    ratio: float
    region: Corners  # the square crop that the box came from; Frigate cuts thumbnails by it


class CameraFeed:
    """Made in Frigate's main process, and opened by the first frame in the camera's."""

    def __init__(self, name: str, settings: DetectorSettings, state_folder: Path) -> None:
        self._name, self._settings = name, settings
        self._state = StateStore(state_folder, name)
        self._detector: Pipeline | None = None
        self._camera: Any = None
        self._reader = FrameReader()
        self._has_failed = False
        self._last_boxes: list[Corners] = []
        self._saved_at: float | None = None

    @property
    def needs_crops(self) -> bool:
        """Whether Frigate's own detector still has work here. Labels can change while it runs."""
        return self._detector is None or bool(self._frigates_labels())

    def worth_a_crop(self, boxes: Sequence[Corners]) -> Sequence[int]:
        """The indices of those of Frigate's motion and object boxes that its detector must see."""
        if self._detector is None:
            return range(len(boxes))
        return unexplained(boxes, self._last_boxes, self._frigates_labels())

    def replace_objects(
        self,
        tracker: Any,
        frame_name: str,
        frame_time: float,
        detections: list[Detection],
        is_filtered: Callable[..., bool],
    ) -> list[Detection]:
        """Frigate's detections, with ours for our labels. After any error, just Frigate's."""
        if self._has_failed:
            return detections
        try:
            camera = self._camera = tracker.camera_config
            labels, filters, self._last_boxes = camera.objects.track, camera.objects.filters, []
            if not camera.detect.enabled or set(labels).isdisjoint(self._settings.objects):
                return detections
            frame = tracker.frame_manager.get(frame_name, camera.frame_shape_yuv)
            if frame is None:
                return detections
            ours = list(_confirmed(self._detect(frame, frame_time), *camera.frame_shape))
            self._last_boxes = [each.box for each in ours]
            others = [each for each in detections if each[0] in self._frigates_labels()]
            return others + [each for each in ours if not is_filtered(each, labels, filters)]
        except Exception as error:
            self._has_failed, self._detector = True, None
            cause = error if isinstance(error, InputError) else repr(error)
            logger.error("%s: nvr_plugin is off; detecting through crops: %s", self._name, cause)
            logger.debug("The fault in full", exc_info=True)
            return detections

    def save(self) -> None:
        if self._detector:
            self._state.save(self._detector)

    def _frigates_labels(self) -> list[str]:
        return [each for each in self._camera.objects.track if each not in self._settings.objects]

    def _detect(self, i420: np.ndarray, frame_time: float) -> People:
        detector = self._detector = self._detector or self._open()
        people = detector.detect_decoded(self._reader.read(i420), frame_time)
        if self._saved_at is None:
            self._saved_at = frame_time
        elif abs(frame_time - self._saved_at) >= _SAVE_SECONDS:
            self._saved_at = frame_time
            self.save()
        return people

    def _open(self) -> Pipeline:
        if self._camera.onvif.autotracking.enabled_in_config:
            raise InputError("the camera turns to follow objects, and we need a fixed view")
        detector = build_detector(self._settings)
        self._state.restore(detector)
        ours, others = ", ".join(self._settings.objects), self._frigates_labels()
        logger.info(
            "%s: %s come from nvr_plugin's %s detector%s",
            self._name,
            "people" if ours == "person" else f"the labels {ours}",
            self._settings.detector,
            f", and {', '.join(others)} from Frigate's" if others else "",
        )
        return detector


def _confirmed(people: People, height: int, width: int) -> Iterator[Detection]:
    """Only confirmed tracks, so that a look-alike never becomes an event."""
    boxes = np.minimum(people.xyxy.round(), (width - 1, height - 1) * 2).astype(int)
    columns = (each[people.confirmed].tolist() for each in (boxes, people.confidence, people.label))
    for (left, top, right, bottom), score, label in zip(*columns, strict=True):
        box, across, down = (left, top, right, bottom), right - left, bottom - top
        if across > 0 and down > 0:
            region = _region_around(box, height, width)
            yield Detection(label, score, box, across * down, across / down, region)


def _region_around(box: Corners, height: int, width: int) -> Corners:
    """Square with a side that 4 divides, as Frigate's crops of I420 frames must be."""
    left, top, right, bottom = box
    side = max(
        _SMALLEST_REGION_PX, int(max(right - left, bottom - top) * _REGION_OVER_BOX) // 4 * 4
    )
    x = max(0, min((left + right - side) // 2, width - side))
    y = max(0, min((top + bottom - side) // 2, height - side))
    return x, y, x + side, y + side
