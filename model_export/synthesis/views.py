"""Scenes that start from one sample, seen at a random size and place."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.canvas import Canvas, blend
from model_export.synthesis.cutouts import Cutout
from model_export.synthesis.dice import Dice
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.sampling import sample as cut
from nvr_plugin.vision.sampling import smooth_sample


def window_on(
    sample: Sample, dice: Dice, size: Size, subject_px: float, label: Label = Label.PERSON
) -> Box:
    """A view that shows something with the label at about `subject_px`, or else any part."""
    height, width = sample.picture.shape[:2]
    subjects = sample.of(label)
    if len(subjects) and dice.chance(0.9):
        sizes = (subjects[:, 2:] - subjects[:, :2]).max(axis=1).clip(1)
        subject = Box.from_corners(*dice.choices(subjects.tolist(), np.sqrt(sizes).tolist())[0])
        step = max(subject.size / subject_px, 0.3)
        step = min(step, 2.2 * math.sqrt(width * height / (size[0] * size[1])))
        x, y = subject.x, subject.y
    else:
        whole = min(width / size[0], height / size[1])
        step = dice.scale(min(0.45, whole), whole * 1.2)
        x, y = dice.uniform(0, width), dice.uniform(0, height)
    stretch = dice.scale(0.82, 1.22)
    across, down = size[0] * step * stretch, size[1] * step
    x, y = x + dice.uniform(-0.4, 0.4) * across, y + dice.uniform(-0.3, 0.3) * down
    return Box(_kept_near(x, across, width, dice), _kept_near(y, down, height, dice), across, down)


def window_inside(sample: Sample, dice: Dice, size: Size) -> Box:
    height, width = sample.picture.shape[:2]
    step = min(width / size[0], height / size[1]) * dice.scale(0.3, 1)
    across, down = size[0] * step, size[1] * step
    x, y = dice.uniform(across / 2, width - across / 2), dice.uniform(down / 2, height - down / 2)
    return Box(x, y, across, down)


def view(sample: Sample, window: Box, size: Size) -> Canvas:
    """The sample through a window. A clip brings its real background; in a still nothing moves."""
    picture = smooth_sample(sample.picture, window, size)
    background = picture.copy()
    if sample.difference is not None:
        across = sample.difference.shape[1] / sample.picture.shape[1]
        down = sample.difference.shape[0] / sample.picture.shape[0]
        difference = cut(sample.difference, window, size, across, down)
        if picture.ndim == 3:
            difference = cv2.cvtColor(difference, cv2.COLOR_GRAY2BGR)
        background = cv2.addWeighted(picture, 1, difference, -1, NEUTRAL)
    left, top, _, _ = window.corners()
    boxes = sample.boxes.copy()
    boxes[:, :4] = (boxes[:, :4] - (left, top) * 2) * (
        (size[0] / window.width, size[1] / window.height) * 2
    )
    return Canvas(picture, background, boxes.tolist())


def surround(canvas: Canvas, sample: Sample, window: Box, place: Canvas) -> None:
    """Show another place beyond a still's edges, or its outline would give the person away."""
    height, width = canvas.picture.shape[:2]
    own = np.array([0, 0, *sample.picture.shape[1::-1]]) - window.corners()[:2] * 2
    own *= (width / window.width, height / window.height) * 2
    left, top, right, bottom = own.round().astype(int).clip(0).tolist()
    for plane in canvas.picture, canvas.background:
        inner = plane[top:bottom, left:right].copy()
        plane[:] = place.picture
        plane[top:bottom, left:right] = inner
    canvas.boxes += [  # cars and pets out there may be partly hidden
        [x0, y0, x1, y1, Label.MOVER]
        for x0, y0, x1, y1, label in place.boxes
        if label < Label.ANIMAL and (x0 < left or y0 < top or x1 > right or y1 > bottom)
    ]


def set_in_motion(canvas: Canvas, sample: Sample, window: Box, behind: Picture, dice: Dice) -> None:
    """Take a still's outlined people and movers out of its background, as if they had walked in."""
    if sample.masks is None:
        return
    size = canvas.picture.shape[1::-1]
    moving = np.zeros(256, np.uint8)
    moving[1 : len(sample.boxes) + 1] = [255 * dice.chance(0.85) for _ in sample.boxes[:255]]
    # Stored as its distance from NEUTRAL, so that what lies outside the picture stays still.
    alpha = smooth_sample(cv2.LUT(sample.masks, NEUTRAL + moving // 2), window, size)
    alpha = cv2.addWeighted(alpha, 2, alpha, 0, -2 * NEUTRAL)
    if dice.chance(0.5):  # what is beside a person is the likeliest to be behind them too
        beside = np.roll(canvas.picture, dice.choice((-1, 1)) * dice.randint(20, 70), axis=1)
        behind = cv2.addWeighted(beside, 0.8, behind, 0.2, 0)
    blend(canvas.background, Cutout(behind, alpha), 0, 0)
    if dice.chance(0.25):  # they were there when the background was learned, and have shifted
        shift = round(dice.gauss(0, 5)), round(dice.gauss(0, 2))
        blend(canvas.background, Cutout(canvas.picture, alpha), *shift)


def cut_off(planes: Sequence[Picture], boxes: Floats, dice: Dice) -> Floats:
    """Let the frame end partway through someone, as it does for a visitor close up."""
    people = boxes[(boxes[:, 4] == Label.PERSON) & (boxes[:, 3] - boxes[:, 1] > 40)]
    if not len(people):
        return boxes
    left, top, right, bottom, _ = dice.choice(people.tolist())
    frame = np.array([0, 0, *planes[0].shape[1::-1]])
    if dice.chance(0.65):
        frame[3] = top + (bottom - top) * dice.uniform(0.35, 0.85)
    if dice.chance(0.25):
        frame[1] = top + (frame[3] - top) * dice.uniform(-0.1, 0.2)
    if dice.chance(0.4):
        frame[0] = left + (right - left) * dice.uniform(-0.1, 0.55)
    x0, y0, x1, y1 = frame.clip(0).tolist()
    for plane in planes:
        plane[:y0] = plane[y1:] = plane[:, :x0] = NEUTRAL
    cut = boxes.copy()
    cut[:, :4] = boxes[:, :4].clip((x0, y0) * 2, (x1, y1) * 2)
    before, after = ((each[:, 2:4] - each[:, :2]).prod(axis=1) for each in (boxes, cut))
    cut[(after < 0.25 * before) & (cut[:, 4] == Label.PERSON), 4] = Label.IGNORE
    return cut[after > 4]


def _kept_near(middle: float, length: float, limit: int, dice: Dice) -> float:
    """Let a window hang over the picture's edge a little, as the detector's do."""
    low, high = sorted((length / 2, limit - length / 2))
    slack = length * dice.uniform(0, 0.15)
    return min(max(middle, low - slack), high + slack)
