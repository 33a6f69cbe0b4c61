"""Composed clips of pets that visit, and of a day with a parked car."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.service import scenes
from nvr_plugin.evaluation.clips import Clip
from nvr_plugin.vision.frames import Picture

FPS = 5
SIZE = (640, 360)
DAY_SECONDS = 2400

# By the share of the day: daylight, dusk, a black night, infrared, and dawn.
_LIGHT = (0, 0.2, 0.3, 0.45, 0.4501, 0.7, 0.8, 1), (1, 1, 0.05, 0.05, 0.5, 0.5, 1, 1)
_INFRARED, _RAIN = (0.45, 0.7), ((0.1, 0.25), (0.55, 0.65))
_PASSER_EVERY_SECONDS, _CAR_HEIGHT_PX = 50, 90


def pet_visit(backdrop: Picture, pet: Picture, random: np.random.Generator) -> Iterator[Picture]:
    """It comes in, rests for five seconds and trots on."""
    floor, rest = random.uniform(0.6, 0.98), random.uniform(0.15, 0.85)
    for seconds in np.arange(0, 20, 1 / FPS):
        frame, along = backdrop.copy(), np.interp(seconds, [2, 7, 12, 17], [-0.2, rest, rest, 1.2])
        bob = 0 if 7 < seconds < 12 else 0.04 * math.sin(9 * seconds)
        scenes.paste(frame, pet, along * SIZE[0], floor * SIZE[1], 90 * floor * (1 + bob))
        yield frame


def largest_car(clip: Clip) -> Picture:
    """Cut out with GrabCut, of those that the frame's edge leaves whole."""
    labels, cars = clip.read_labels(), []
    for number, _, frame in clip.frames():
        for left, top, right, bottom in (
            labels[number].people.astype(int) if number in labels else ()
        ):
            if min(left, top, frame.shape[1] - right, frame.shape[0] - bottom) > 5:
                cars.append(frame[top - 5 : bottom + 5, left - 5 : right + 5].copy())
    car = max(cars, key=np.size)
    cv2.setRNGSeed(0)
    inside = 5, 5, car.shape[1] - 10, car.shape[0] - 10
    classes = cv2.grabCut(car, None, inside, None, None, 3, cv2.GC_INIT_WITH_RECT)[0]
    alpha = np.zeros_like(classes)
    cv2.fillConvexPoly(alpha, cv2.convexHull(cv2.findNonZero(classes & 1)), 255)
    return np.dstack([car, alpha])[5:-5, 5:-5]


def parked_day(backdrop: Picture, car: Picture, arrives: bool) -> Iterator[Picture]:
    """A day in 40 minutes, with people who walk in front. A car that arrives leaves again."""
    random = np.random.default_rng(0)
    times = 10, 15, DAY_SECONDS - 45, DAY_SECONDS - 40
    for index in range(DAY_SECONDS * FPS):
        seconds, share, frame = index / FPS, index / FPS / DAY_SECONDS, backdrop.copy()
        along = np.interp(seconds, times, [-0.3, 0.5, 0.5, 1.3]) if arrives else 0.5
        scenes.paste(frame, car, along * SIZE[0], 0.75 * SIZE[1], _CAR_HEIGHT_PX)
        if (crossed := (seconds % _PASSER_EVERY_SECONDS - 30) / 9) > 0:
            walker = scenes.person(f"walk-{index % 8:02}")
            scenes.paste(frame, walker, (crossed - 0.1) * SIZE[0], 0.85 * SIZE[1], 130)
        if any(start < share < end for start, end in _RAIN):
            tops = random.random((150, 2)) * SIZE
            streaks = np.stack([tops, tops + np.array((4, 20))], axis=1).astype(np.int32)
            cv2.polylines(frame, streaks, False, (215, 215, 215))
        if _INFRARED[0] < share < _INFRARED[1]:
            frame[:] = 0.6 * frame[..., 2:] + 60
        yield cv2.convertScaleAbs(frame, alpha=float(np.interp(share, *_LIGHT)))
