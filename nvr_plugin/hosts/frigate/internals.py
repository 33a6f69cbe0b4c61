"""Everything that reaches into Frigate beyond its plugin API, and the checks that come first.

`detect_raw` gets crops with no camera, place or time, so a background model cannot live there.
In a chosen camera's own process, we stand in front of Frigate's tracker instead.
"""

import inspect
import logging
import signal
import sys
from collections.abc import Callable
from functools import partial, wraps
from importlib import import_module
from operator import attrgetter
from types import ModuleType, SimpleNamespace
from typing import Any

from nvr_plugin.hosts.frigate.camera import CameraFeed, Detection

logger = logging.getLogger(__name__)

TRIED_VERSIONS = ("0.17", "0.18")

# What we call or replace in the module of Frigate's frame loop, and its first parameters.
_SIGNATURES = {
    "CameraTracker.run": "self",
    "NorfairTracker.match_and_update": "self frame_name frame_time detections",
    "detect": "detect_config object_detector frame model_config region objects_to_track",
    "get_cluster_candidates": "frame_shape min_region boxes",
    "is_object_filtered": "obj objects_to_track object_filters",
    "tracking.distance": "detection estimate",
}
_CAMERA_FIELDS = (
    "frame_shape",
    "frame_shape_yuv",
    "detect.enabled",
    "objects.track",
    "objects.filters",
    "onvif.autotracking.enabled_in_config",
)
_TRACKING = "frigate.track.norfair_tracker"

# Frigate's distance is at least the sideways step in track widths, and it matches under 3.75.
_FAR = 4.0


class UnknownHostError(Exception):
    """This is not a Frigate whose insides we know."""


def frame_loop_module() -> ModuleType:
    """Imported late: while Frigate loads its plugins, this import would be circular."""
    return sys.modules[import_module("frigate.video").CameraTracker.__module__]


def check_host() -> None:
    version = import_module("frigate.version").VERSION
    names = SimpleNamespace(**vars(frame_loop_module()), tracking=import_module(_TRACKING))
    for name, expected in _SIGNATURES.items():
        try:
            parameters = list(inspect.signature(attrgetter(name)(names)).parameters)
        except AttributeError:
            parameters = []
        if parameters[: len(expected.split())] != expected.split():
            raise UnknownHostError(f"`{name}` has changed in Frigate {version}")
    if ".".join(version.split(".")[:2]) not in TRIED_VERSIONS:
        logger.warning("nvr_plugin was not tried with Frigate %s, but its hooks fit", version)


def check_camera(camera: Any) -> None:
    for name in _CAMERA_FIELDS:
        try:
            attrgetter(name)(camera)
        except AttributeError:
            raise UnknownHostError(f"a camera has no `{name}` in this Frigate") from None


def hook_process(process: Any, feed: CameraFeed) -> None:
    """This is pickled with the process, and so travels through the fork server."""
    process.run = partial(_run_camera, process, feed)


def _run_camera(process: Any, feed: CameraFeed) -> None:
    def save_and_terminate(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            feed.save()
        finally:
            signal.raise_signal(signal.SIGTERM)

    hook_frame_loop(feed)
    stock_handler = signal.signal(signal.SIGTERM, save_and_terminate)  # how 0.17 stops a camera
    try:
        type(process).run(process)
    finally:
        signal.signal(signal.SIGTERM, stock_handler)
        feed.save()


def hook_frame_loop(feed: CameraFeed) -> None:
    """Puts `feed` into this process's frame loop, which must serve one camera only."""
    loop: Any = frame_loop_module()
    stock_update = loop.NorfairTracker.match_and_update
    stock_detect, stock_cluster = loop.detect, loop.get_cluster_candidates

    @wraps(stock_update)
    def match_and_update(
        tracker: Any, frame_name: str, frame_time: float, detections: list[Detection]
    ) -> None:
        detections = feed.replace_objects(
            tracker, frame_name, frame_time, detections, loop.is_object_filtered
        )
        stock_update(tracker, frame_name, frame_time, detections)

    @wraps(stock_detect)
    def detect(*args: Any, **options: Any) -> list[Any]:
        return stock_detect(*args, **options) if feed.needs_crops else []

    @wraps(stock_cluster)
    def get_cluster_candidates(frame_shape: Any, min_region: int, boxes: Any) -> list[list[int]]:
        kept = feed.worth_a_crop(boxes)
        clusters = stock_cluster(frame_shape, min_region, [boxes[index] for index in kept])
        return [[kept[index] for index in cluster] for cluster in clusters]

    loop.NorfairTracker.match_and_update = match_and_update
    loop.detect, loop.get_cluster_candidates = detect, get_cluster_candidates
    tracking: Any = import_module(_TRACKING)
    tracking.distance = partial(_distance_unless_far, tracking.distance)


def _distance_unless_far(stock: Callable[..., float], detection: Any, estimate: Any) -> float:
    """In a crowd, Frigate's measure of pairs that can never match costs as much as our detector."""
    (left, _), (right, _) = detection.tolist()
    (track_left, _), (track_right, _) = estimate.tolist()
    if abs(left + right - track_left - track_right) / 2 > _FAR * (track_right - track_left) > 0:
        return _FAR
    return stock(detection, estimate)
