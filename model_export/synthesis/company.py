"""More scenes from a few clips from above: the people of several frames, in one place together."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from model_export.data.corpus import Label
from model_export.synthesis.canvas import Canvas, blend
from model_export.synthesis.cutouts import Cutout
from model_export.synthesis.dice import Dice
from nvr_plugin.vision.boxes import Box, best_overlap

_DIFFERENT_GREY = 10
_CLOSEST_IOU = 0.4  # of two people who touch
_TURNS = cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE
_JOIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def turned(frame: Canvas, quarters: int) -> Canvas:
    """A square frame, turned clockwise by right angles, which keep its boxes exact."""
    side, boxes, planes = len(frame.picture), frame.boxes, (frame.picture, frame.background)
    for _ in range(quarters):
        boxes = [[side - y1, x0, side - y0, x1, label] for x0, y0, x1, y1, label in boxes]
    picture, background = (cv2.rotate(p, _TURNS[quarters - 1]) if quarters else p for p in planes)
    return Canvas(picture, background, boxes)


def bring_together(place: Canvas, frames: Iterable[Canvas], dice: Dice) -> None:
    """Copy each frame's people to the same spot of the place, with their shadows."""
    middle = (len(place.picture) / 2,) * 2
    people: dict[Box, Canvas] = {}
    for frame in frames:
        boxes = [Box.from_corners(*row[:4]) for row in frame.boxes if row[4] == Label.PERSON]
        is_whole = len(boxes) == len(frame.boxes)
        if is_whole and all(best_overlap(box, [*people]) < _CLOSEST_IOU for box in boxes):
            people |= dict.fromkeys(boxes, frame)
            darkened = cv2.min(frame.picture, frame.background)
            light = cv2.divide(darkened, cv2.max(frame.background, 1), scale=255)
            strength = min(1, dice.uniform(0.2, 1.6))
            light = cv2.addWeighted(light, strength, light, 0, 255 * (1 - strength))
            place.picture = cv2.multiply(place.picture, light, scale=1 / 255)
    for box in sorted(people, key=lambda each: -math.dist(each[:2], middle)):  # the furthest first
        left, top, right, bottom = (max(round(each), 0) for each in box.corners())
        cutout = _lifted(people[box], (slice(top, bottom), slice(left, right)))
        blend(place.picture, cutout, left, top)
        place.boxes.append([*box.corners(), Label.PERSON])


def _lifted(frame: Canvas, part: tuple[slice, slice]) -> Cutout:
    """What differs from the background, with its holes filled."""
    difference = np.atleast_3d(cv2.absdiff(frame.picture[part], frame.background[part]))[..., 0]
    alpha = cv2.morphologyEx(np.uint8(255) * (difference > _DIFFERENT_GREY), cv2.MORPH_CLOSE, _JOIN)
    outlines = cv2.findContours(alpha, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(alpha, outlines, -1, 255, cv2.FILLED)
    return Cutout(frame.picture[part], cv2.blur(alpha, (3, 3)))
