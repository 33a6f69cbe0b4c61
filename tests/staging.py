"""A pretend camera: rendered people pasted on the demo's yard, with sensor noise."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import nvr_plugin
from nvr_plugin.vision.boxes import Box, iou

ASSETS = Path(__file__).parent / "assets"
FPS = 5


@cache
def backdrop(size):
    video = cv2.VideoCapture(str(Path(nvr_plugin.__file__).parent / "assets" / "demo.mp4"))
    return cv2.resize(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY), size)


@cache
def cutout(pose, size_px, degrees=0):
    picture = cv2.imread(str(ASSETS / f"{pose}.png"), cv2.IMREAD_UNCHANGED)
    zoom = size_px / max(picture.shape[:2])
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = np.ascontiguousarray(np.rot90(picture, -degrees // 90))
    return cv2.cvtColor(picture, cv2.COLOR_BGRA2GRAY), picture[..., 3] / np.float32(255)


class Figure(NamedTuple):
    """Someone's centre and longer side in pixels, turned clockwise by a multiple of 90 degrees."""

    pose: str
    x: float
    y: float
    size_px: int
    degrees: int = 0

    @property
    def box(self):
        height, width = cutout(self.pose, self.size_px, self.degrees)[0].shape
        return Box(self.x, self.y, width, height)

    def draw(self, frame):
        Prop(*cutout(self.pose, self.size_px, self.degrees), self.x, self.y).draw(frame)

    def index_in(self, people, min_iou=0.45):
        overlaps = [iou(self.box, Box.from_corners(*row)) for row in people.xyxy.tolist()]
        return int(np.argmax(overlaps)) if max(overlaps, default=0) >= min_iou else None

    def is_in(self, people):
        return self.index_in(people) is not None

    def is_confirmed_in(self, people):
        return self.is_in(people) and bool(people.confirmed[self.index_in(people)])


def walk(start_x, end_x, y, size_px, seconds):
    places = np.linspace(start_x, end_x, round(seconds * FPS))
    return [Figure(f"walk-{step % 8:02}", x, y, size_px) for step, x in enumerate(places)]


class Prop(NamedTuple):
    """A thing, by its grey picture, its opacity and its centre."""

    grey: np.ndarray
    alpha: np.ndarray
    x: float
    y: float

    @classmethod
    def sheet(cls, x, y, width, height):
        folds = cv2.resize(np.random.default_rng(0).integers(90, 130, (6, 6), "B"), (width, height))
        return cls(folds, np.ones((height, width), np.float32), x, y)

    @classmethod
    def blob(cls, x, y, width, height, grey=40):
        alpha = np.zeros((height, width), np.float32)
        cv2.ellipse(alpha, ((width / 2, height / 2), (width, height), 0), 1, -1)
        return cls(np.full((height, width), grey, np.uint8), alpha, x, y)

    def draw(self, frame):
        height, width = self.grey.shape
        left, top = round(self.x - width / 2), round(self.y - height / 2)
        place = frame[top : top + height, left : left + width]
        place[:] = cv2.blendLinear(self.grey, place, self.alpha, 1 - self.alpha)


class Camera:
    def __init__(self, size=(640, 360), seed=0, **settings):
        self.detector = nvr_plugin.open_detector(**settings)
        self.backdrop, self.light, self.seconds = backdrop(size), 1.0, 0.0
        self.random = np.random.default_rng(seed)
        self._noise = self.random.normal(0, 2, (size[1] + 32, size[0] + 32)).astype(np.int8)

    def frame(self, *figures):
        frame = self.backdrop.copy()
        for figure in figures:
            figure.draw(frame)
        top, left = self.random.integers(0, 32, 2)
        noise = self._noise[top : top + frame.shape[0], left : left + frame.shape[1]]
        return cv2.addWeighted(frame, self.light, noise, 1, 0, dtype=cv2.CV_8U)

    def show(self, *figures, step_seconds=1 / FPS):
        return self.show_frame(self.frame(*figures), step_seconds)

    def show_frame(self, frame, step_seconds=1 / FPS):
        self.seconds += step_seconds
        return self.detector.detect(frame, self.seconds)

    def hold(self, seconds, *figures, fps=FPS):
        return [self.show(*figures, step_seconds=1 / fps) for _ in range(round(seconds * fps))]

    def follow(self, figures, *others):
        """Whether each step of a walk was found."""
        return [figure.is_in(self.show(figure, *others)) for figure in figures]
