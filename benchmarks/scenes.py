"""Scenes made to order from one still picture: quiet, stormy or crowded, at any size."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.cli.demo import CLIP
from nvr_plugin.video import VideoFile
from nvr_plugin.vision.frames import Picture, Size

FPS = 5
NOISE_SIGMA = 4.0  # grey levels

_NOISE_PLAY_PX = 64
_WALK_CYCLE = Path(__file__).parents[1] / "tests" / "assets"


def backdrop_of(video: Path) -> Picture:
    """A fixed camera's scene without whoever passed through: the median of its frames."""
    with VideoFile(video) as source:
        step = max(1, (source.expected_frames or 1) // 40)
        pictures = [frame.picture for frame in islice(source.frames(), 0, None, step)]
    return np.median(pictures, axis=0).astype(np.uint8)


def yard() -> Picture:
    """The rendered scene of the demo, before anyone enters."""
    with VideoFile(CLIP) as source:
        return next(source.frames()).picture


def quiet(backdrop: Picture, size: Size, count: int) -> Iterator[Picture]:
    """Nothing but sensor noise."""
    random = np.random.default_rng(0)
    still = cv2.resize(backdrop, size, interpolation=cv2.INTER_CUBIC)
    # Shifting one field of noise gives each pixel new values at a fraction of the cost.
    field = random.normal(0, NOISE_SIGMA, (size[1] + _NOISE_PLAY_PX, size[0] + _NOISE_PLAY_PX))
    noise = cv2.merge([np.rint(field).astype(np.int8)] * 3)
    for left, top in random.integers(0, _NOISE_PLAY_PX, (count, 2)):
        shifted = noise[top : top + size[1], left : left + size[0]]
        yield cv2.add(still, shifted, dtype=cv2.CV_8U)


def stormy(backdrop: Picture, size: Size, count: int) -> Iterator[Picture]:
    """Bright rain all over a shaking view, so that the gate rules out no part of the frame."""
    random = np.random.default_rng(1)
    for picture in quiet(backdrop, size, count):
        shake = np.hstack([np.eye(2), random.normal(0, size[1] / 200, (2, 1))])
        shaken = cv2.warpAffine(picture, shake, size, borderMode=cv2.BORDER_REFLECT)
        tops = random.random((400, 2)) * size
        ends = tops + random.uniform(0.03, 0.09, (400, 1)) * size[1] * (0.2, 1)
        streaks = np.stack([tops, ends], axis=1).astype(np.int32)
        yield cv2.polylines(shaken, streaks, False, (225, 225, 225), max(1, size[1] // 360))


def crowded(backdrop: Picture, size: Size, count: int, people: int) -> Iterator[Picture]:
    """Rendered people who walk to and fro, the nearer ones larger."""
    random = np.random.default_rng(2)
    feet = np.sort(random.uniform(0.35, 0.98, people)) * size[1]
    starts, paces = random.uniform(0, 2, people), random.uniform(0.4, 0.8, people)
    cycle = [cv2.imread(path, cv2.IMREAD_UNCHANGED) for path in sorted(_WALK_CYCLE.glob("walk-*"))]
    walkers = [[_at_height(pose, 0.3 * foot) for pose in cycle] for foot in feet]
    for index, picture in enumerate(quiet(backdrop, size, count)):
        for poses, foot, start, pace in zip(walkers, feet, starts, paces, strict=True):
            pose = poses[(index + int(foot)) % len(poses)]
            lap = (start + pace * len(pose) * index / FPS / size[0]) % 2
            pose, along = (pose, lap) if lap < 1 else (pose[:, ::-1], 2 - lap)
            left, top = int(along * (size[0] - pose.shape[1])), int(foot) - len(pose)
            patch = picture[top : top + len(pose), left : left + pose.shape[1]]
            np.copyto(patch, pose[..., :3], where=pose[..., 3:] > 127)
        yield picture


def _at_height(pose: Picture, height: float) -> Picture:
    scale = height / len(pose)
    return cv2.resize(pose, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
