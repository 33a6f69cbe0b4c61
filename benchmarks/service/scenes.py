"""Scenes composed from a backdrop and cut-outs, and their encoding as a camera would send them."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import click
import cv2
import numpy as np

from benchmarks.scenes import backdrop_of
from nvr_plugin.video import VideoFile
from nvr_plugin.vision.frames import Picture, Size

_ASSETS = Path(__file__).parents[2] / "tests" / "assets"
_WALK_POSES = 8
_STRIDE_SECONDS = 1.1
OFFSTAGE_HEIGHTS = 0.3
WALK_HEIGHTS_A_SECOND = 0.75  # 1.3 m/s

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
footage_argument = click.argument("footage", type=FOLDER)
detector_option = click.option("--detector", default="grid", help="The detector on every camera.")


@cache
def person(name: str) -> Picture:
    """A rendered cut-out, as BGRA."""
    return cv2.imread(str(_ASSETS / f"{name}.png"), cv2.IMREAD_UNCHANGED)


def walking(seconds: float) -> Picture:
    return person(f"walk-{int(seconds / _STRIDE_SECONDS * _WALK_POSES) % _WALK_POSES:02}")


def paste(frame: Picture, cutout: Picture, x: float, floor: float, height: float) -> None:
    """Stand a BGRA cut-out on (x, floor). It may reach out of the frame."""
    scale = height / cutout.shape[0]
    part = cv2.resize(cutout, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    left, top = round(x - part.shape[1] / 2), round(floor - part.shape[0])
    place = frame[max(top, 0) :, max(left, 0) :]
    part = part[max(-top, 0) :, max(-left, 0) :][: place.shape[0], : place.shape[1]]
    if part.size:
        place = place[: part.shape[0], : part.shape[1]]
        alpha = part[..., 3] / np.float32(255)
        place[:] = cv2.blendLinear(part[..., :3], place, alpha, 1 - alpha)


def walk_across(backdrop: Picture, height: float, fps: float) -> Iterator[Picture]:
    """Someone crosses from just outside the left edge to just outside the right."""
    step = WALK_HEIGHTS_A_SECOND * height / fps
    offstage = OFFSTAGE_HEIGHTS * height
    for index, x in enumerate(np.arange(-offstage, backdrop.shape[1] + offstage, step)):
        frame = backdrop.copy()
        paste(frame, walking(index / fps), x, 0.93 * backdrop.shape[0], height)
        yield frame


def walk_in_and_sit(backdrop: Picture, height: float, fps: float) -> list[Picture]:
    """Someone walks to the middle; in the last frame they sit."""
    frames = list(walk_across(backdrop, height, fps))
    seated = backdrop.copy()
    paste(seated, person("sitting"), backdrop.shape[1] / 2, 0.93 * backdrop.shape[0], 0.82 * height)
    return [*frames[: len(frames) // 2], seated]


def read_clip(clip: Path, size: Size | None = None) -> Iterator[Picture]:
    with VideoFile(clip / "video.mp4") as video:
        for frame in video.frames():
            yield cv2.resize(frame.picture, size) if size else frame.picture


def lobby(footage: Path, size: Size) -> Picture:
    return cv2.resize(backdrop_of(footage / "train" / "sbi-ibmtest2" / "video.mp4"), size)


def with_noise(frames: Iterable[Picture], sigma: float = 3) -> Iterator[Picture]:
    """Sensor noise, cut from one large sheet at a new place for each frame."""
    random, sheet = np.random.default_rng(0), np.empty((0, 0, 3), np.int8)
    for frame in frames:
        height, width = frame.shape[:2]
        if sheet.shape[:2] != (height + 64, width + 64):
            grey = random.normal(0, sigma, (height + 64, width + 64, 1)).round()
            sheet = grey.astype(np.int8).repeat(3, axis=2)
        top, left = random.integers(0, 64, 2)
        yield cv2.add(frame, sheet[top : top + height, left : left + width], dtype=cv2.CV_8U)


def record(
    path: Path, frames: Iterable[Picture], fps: int, kbps: int = 500, codec: str = "libx264"
) -> Path:
    """Encode as cameras do: a steady bit rate, no B-frames, a keyframe every two seconds."""
    options = {"preset": "superfast", "tune": "zerolatency", "g": str(2 * fps), "threads": "1"}
    if codec == "libx265":
        options["x265-params"] = "log-level=none:pools=none:open-gop=0"
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, Fraction(fps), options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.bit_rate, stream.codec_context.pix_fmt = 1000 * kbps, "yuv420p"
        for index, frame in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="bgr24")))
        container.mux(stream.encode(None))
    return path
