"""Runs in the sandbox: one video through Frigate's own frame loop, all in this process.

Usage: python -m benchmarks.frigate.inside ROUTE VIDEO RESULT [YOLOV9T]
"""

import json
import multiprocessing
import queue
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import av
import cv2
import numpy as np
from frigate.config import FrigateConfig
from frigate.object_detection.base import LocalObjectDetector
from frigate.util.builtin import EventsPerSecond

from benchmarks.peers import LiteRtYolo
from nvr_plugin.config import CameraSettings
from nvr_plugin.hosts.crops import MIN_SCORE
from nvr_plugin.hosts.frigate import internals
from nvr_plugin.hosts.frigate.camera import CameraFeed
from nvr_plugin.vision.labels import LABELS

NEW_REGION_GRID: Any = [[{"sizes": []}] * 8] * 8  # a camera's, before its first event


class Yolo:
    """In place of Frigate's detector process, which takes an int8 YOLO only on a Coral."""

    def __init__(self, path: Path, labels: list[str]) -> None:
        self._model, self.fps = LiteRtYolo(path, MIN_SCORE, labels), EventsPerSecond()

    def detect(self, tensor: np.ndarray) -> list[tuple[str, float, np.ndarray]]:
        found = self._model.find(tensor[0])
        return [
            (LABELS[class_id], score, np.array(box.corners())[[1, 0, 3, 2]] / self._model.side)
            for (box, score), class_id in zip(found, found.class_id, strict=True)
        ]


class Player:
    """Stands at both ends of the loop, as its queues and frame store, and times what is between."""

    def __init__(self, video: Path, fps: float) -> None:
        self._frames, self._fps = av.open(video).decode(video=0), fps
        self._picture: np.ndarray | None = None
        self._started = self.cpu_seconds = 0.0
        self.boxes: list[list[list[Any]]] = []
        self.frame_queue = SimpleNamespace(get=self._next_frame)
        self.store = SimpleNamespace(get=lambda *_: self._picture, close=lambda _: None)
        self.result_queue = SimpleNamespace(put=self._take_result, full=lambda: False)

    def _next_frame(self, *_: object) -> tuple[str, float]:
        if (frame := next(self._frames, None)) is None:
            raise queue.Empty
        self._picture, self._started = frame.to_ndarray(format="yuv420p"), time.process_time()
        return "frame", 1e9 + len(self.boxes) / self._fps

    def _take_result(self, result: tuple[Any, ...]) -> None:
        self.cpu_seconds += time.process_time() - self._started
        _, _, now, objects, _, _ = result
        seen = [each for each in objects.values() if each["frame_time"] == now]
        self.boxes.append(
            [[each["label"], *map(float, (*each["box"], each["score"]))] for each in seen]
        )


def main(route: str, video: str, result: str, yolo: str = "") -> None:
    config = FrigateConfig.load()
    (camera,), loop = config.cameras.values(), internals.frame_loop_module()
    cv2.setNumThreads(1)
    labels = camera.objects.track
    if route in ("plugin", "people"):
        settings = CameraSettings(objects=labels if route == "plugin" else ["person"])
        internals.hook_frame_loop(CameraFeed(camera.name, settings, Path("/tmp/state")))
    (entry,) = config.detectors.values()
    detector = Yolo(Path(yolo), labels) if yolo else LocalObjectDetector(entry, "/labelmap.txt")
    player = Player(Path(video), camera.detect.fps)
    ptz = loop.PTZMetrics(autotracker_enabled=False)
    tracker = loop.NorfairTracker(camera, ptz)
    tracker.frame_manager = player.store
    loop.process_frames(
        SimpleNamespace(stop=lambda: None),
        player.frame_queue,
        camera.frame_shape,
        config.model,
        camera,
        player.store,
        loop.ImprovedMotionDetector(
            camera.frame_shape, camera.motion, camera.detect.fps, ptz_metrics=ptz
        ),
        detector,
        tracker,
        player.result_queue,
        loop.CameraMetrics(SimpleNamespace(Value=multiprocessing.Value, Queue=queue.Queue)),
        threading.Event(),
        ptz,
        NEW_REGION_GRID,
        exit_on_empty=True,
    )
    Path(result).write_text(json.dumps({"cpu_seconds": player.cpu_seconds, "boxes": player.boxes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
