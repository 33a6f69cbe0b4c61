"""Everything that reaches into Frigate beyond its plugin API, and the checks that come first.

`detect_raw` gets crops with no camera, place or time, so a background model cannot live there.
In a chosen camera's own process, we stand in front of Frigate's tracker instead.
"""

import inspect
import logging
import signal
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from operator import attrgetter
from types import ModuleType, SimpleNamespace
from typing import Any

from nvr_plugin.hosts.frigate.camera import CameraFeed, Detection

logger = logging.getLogger(__name__)

KNOWN_VERSIONS = ("0.17", "0.18")

# What we call or replace in the module of Frigate's frame loop, and its first parameters.
_SIGNATURES = {
    "CameraTracker.before_start": "self",
    "CameraTracker.run": "self",
    "NorfairTracker.match_and_update": "self frame_name frame_time detections",
    "detect": "detect_config object_detector frame model_config region objects_to_track",
    "get_cluster_candidates": "frame_shape min_region boxes",
    "is_object_filtered": "obj objects_to_track object_filters",
    "tracking.distance": "detection estimate",
}
_TRACKING = "frigate.track.norfair_tracker"

# Frigate's distance is at least the sideways step in track widths, and it matches under 3.75.
_FAR = 4.0

_feeds: dict[str, CameraFeed] = {}


class UnknownHostError(Exception):
    """This is not a Frigate whose insides we know."""


def frame_loop_module() -> ModuleType:
    """Imported late: while Frigate loads its plugins, this import would be circular."""
    return sys.modules[import_module("frigate.video").CameraTracker.__module__]


def check_host() -> None:
    version = import_module("frigate.version").VERSION
    if ".".join(version.split(".")[:2]) not in KNOWN_VERSIONS:
        raise UnknownHostError(f"this is Frigate {version}, not {' or '.join(KNOWN_VERSIONS)}")
    names = SimpleNamespace(**vars(frame_loop_module()), tracking=import_module(_TRACKING))
    for name, expected in _SIGNATURES.items():
        try:
            parameters = list(inspect.signature(attrgetter(name)(names)).parameters)
        except AttributeError:
            parameters = []
        if parameters[: len(expected.split())] != expected.split():
            raise UnknownHostError(f"`{name}` has changed in Frigate {version}")


def config_being_validated() -> Any:
    """Frigate shows a plugin only its own entry. The whole is with the caller that validates it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if type(owner := frame.f_locals.get("self")).__name__ == "FrigateConfig":
            return owner
    raise UnknownHostError("Frigate's configuration is not where it is in versions that we know")


def hook_cameras(feeds: Mapping[str, CameraFeed]) -> None:
    """Cameras that start from now on run with their feed, if they have one."""
    process_class = frame_loop_module().CameraTracker
    _feeds.clear()
    _feeds.update(feeds)
    stock_before_start = inspect.unwrap(process_class.before_start)

    def before_start(process: Any) -> None:
        stock_before_start(process)
        if feed := _feeds.get(process.config.name):
            # This is pickled with the process, and so travels through the fork server.
            process.run = partial(_run_camera, process, feed)

    before_start.__wrapped__ = stock_before_start  # type: ignore[attr-defined]
    process_class.before_start = before_start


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
    loop = frame_loop_module()
    stock_update = loop.NorfairTracker.match_and_update

    def match_and_update(
        tracker: Any, frame_name: str, frame_time: float, detections: list[Detection]
    ) -> None:
        detections = feed.replace_people(
            tracker, frame_name, frame_time, detections, loop.is_object_filtered
        )
        stock_update(tracker, frame_name, frame_time, detections)

    def only_for_crops(stock: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
        return lambda *args, **kwargs: stock(*args, **kwargs) if feed.needs_crops else []

    loop.NorfairTracker.match_and_update = match_and_update
    for name in ("detect", "get_cluster_candidates"):
        setattr(loop, name, only_for_crops(getattr(loop, name)))
    tracking: Any = import_module(_TRACKING)
    tracking.distance = partial(_distance_unless_far, tracking.distance)


def _distance_unless_far(stock: Callable[..., float], detection: Any, estimate: Any) -> float:
    """In a crowd, Frigate's measure of pairs that can never match costs as much as our detector."""
    (left, _), (right, _) = detection.tolist()
    (track_left, _), (track_right, _) = estimate.tolist()
    if abs(left + right - track_left - track_right) / 2 > _FAR * (track_right - track_left) > 0:
        return _FAR
    return stock(detection, estimate)
