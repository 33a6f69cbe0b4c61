"""RTSP cameras that show real footage, and the service's cost of watching them."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from benchmarks.service import scenes
from benchmarks.service.programs import Broker, RtspServer, RunningService
from nvr_plugin.vision.frames import Size

WARM_UP_SECONDS = 8
_CLIP_SECONDS = 20
# By name: the clip, its rate, and the frames before someone is in view.
_CLIPS = {"one person": ("cdnet-office", 5, 115), "crowd": ("pets09-s2l1", 7, 0)}
SCENES = ("quiet", *_CLIPS)


def record_scene(footage: Path, scene: str, path: Path, size: Size, fps: int, kbps: int) -> Path:
    """A clip's frames are repeated to fill the rate, each time with fresh sensor noise."""
    if scene in _CLIPS:
        clip, clip_fps, skipped = _CLIPS[scene]
        shown = islice(scenes.read_clip(footage / "val" / clip, size), skipped, None)
        frames = chain.from_iterable(
            repeat(frame, (n + 1) * fps // clip_fps - n * fps // clip_fps)
            for n, frame in enumerate(shown)
        )
    else:
        frames = chain(repeat(scenes.lobby(footage, size)))
    return scenes.record(path, scenes.with_noise(islice(frames, _CLIP_SECONDS * fps)), fps, kbps)


@contextmanager
def site(folder: Path, videos: Mapping[str, Path]) -> Iterator[tuple[Broker, RtspServer]]:
    """A broker, and a server that plays each video at the path of its name."""
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "broker"))
        server = stack.enter_context(RtspServer(folder / "rtsp"))
        for path, video in videos.items():
            stack.enter_context(server.feed(path, video))
        yield broker, server


@contextmanager
def watching(
    folder: Path, broker: Broker, urls: list[str], **defaults: Any
) -> Iterator[RunningService]:
    """The service with one camera for each URL, once it has settled."""
    cameras = {f"camera_{n}": {"source": url} for n, url in enumerate(urls)}
    config = {"mqtt": broker.settings, "defaults": defaults, "cameras": cameras}
    with RunningService(folder, config) as service:
        service.wait_for_cameras()
        time.sleep(WARM_UP_SECONDS)
        yield service


def total(service: RunningService, *metrics: str) -> list[float]:
    values = service.metrics()
    return [sum(values[metric].values()) for metric in metrics]
