"""Whole frames for the unified networks, with the real background model's rectangles."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.batches import padded
from model_export.synthesis.canvas import Canvas
from model_export.synthesis.company import bring_together, turned
from model_export.synthesis.dice import Dice
from model_export.synthesis.scenes import Mix, Scenes, TrainingScene
from model_export.synthesis.staging import Casting
from model_export.synthesis.staging_from_above import StageFromAbove
from model_export.synthesis.stock import Stock
from model_export.synthesis.views import set_in_motion, view
from nvr_plugin.detectors.unified import SIDE_PX, filled_rectangles
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import Background, small_size
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Floats, Picture, Pyramid

Frames = Callable[[Stock, Dice], Iterator[TrainingScene]]

_SEEN_UNAIDED_PX = 40  # a smaller person with no foreground is too hard to learn from
_SQUARE = SIDE_PX, SIDE_PX
_SIDE_MIX = Mix(0.25, 0.2, 0.45, 0.08, 0.02, without_background=0.03, cut_off=0.05, brightened=0)
_ABOVE_MIX = Mix(without_background=0.02, cut_off=0, brightened=0, disturbed=0.4)


def from_the_side(stock: Stock, dice: Dice) -> Iterator[TrainingScene]:
    """In the two usual shapes of frame, with people far and near."""
    kinds = [((280, 210), (15, 70)), ((280, 210), (50, 210)), ((336, 189), (15, 190))]
    makers = [Scenes(stock, dice.getrandbits(32), *kind, _SIDE_MIX) for kind in kinds]
    while True:
        yield dice.choices(makers, (0.45, 0.3, 0.25))[0].make()


def from_above(stock: Stock, dice: Dice) -> Iterator[TrainingScene]:
    """Whole pictures from above, and staged ones if there are cut-outs."""
    scenes = Scenes(stock, dice.getrandbits(32), _SQUARE, mix=_ABOVE_MIX)
    stage = StageFromAbove(stock, dice, Casting(cutouts=0.3, turned=1))
    clips, stills = (each.only(lambda s: s.from_above) for each in (stock.clips, stock.stills))
    shares = 0.2 * bool(clips), 0.1 * bool(stills), 0.7 * bool(stock.overhead)
    if not any(shares):
        raise InputError("the training data has no set with `from_above: true`")
    while True:
        if (shelf := dice.choices((clips, stills, None), shares)[0]) is None:
            canvas = stage.place(_SQUARE)
            stage.populate_circle(
                canvas, dice.scale(25, 75), dice.randint(0, 7), dice.randint(0, 1)
            )
            _darken_rim(canvas, dice.uniform(0.5, 0.62))
        else:
            sample = shelf.draw(dice)
            canvas = _whole(sample)
            if sample.kind == "still":
                window = Box.from_corners(0, 0, *sample.picture.shape[1::-1])
                set_in_motion(canvas, sample, window, stage.place(_SQUARE).picture, dice)
            if stock.overhead:
                stage.populate_circle(canvas, dice.scale(30, 70), dice.randint(0, 3), 0)
        yield scenes.filmed(canvas, person_px=8)


def one_room(stock: Stock, dice: Dice) -> Iterator[TrainingScene]:
    """Nothing but clips from above: their people in company, and their room rearranged."""
    scenes = Scenes(stock, dice.getrandbits(32), _SQUARE, mix=_ABOVE_MIX)
    stage = StageFromAbove(stock, dice, Casting(turned=1))
    clips = stock.clips.only(lambda s: s.from_above and len(s.of(Label.PERSON)) > 0)
    if not (clips and stock.places):
        raise InputError("this needs clips with `from_above: true`, and frames of them with nobody")
    while True:
        if dice.chance(0.3):
            canvas = _whole(stock.places.draw(dice))
        else:
            canvas = stage.place(_SQUARE)
            stage.furnish(canvas, dice.randint(0, 10))
            _darken_rim(canvas, 0.5)
        zooms = [min(1, dice.uniform(0.55, 1.6)) for _ in range(dice.randint(1, 5))]  # children
        frames = [_whole(clips.draw(dice), zoom) for zoom in zooms]
        bring_together(canvas, [turned(frame, dice.randrange(4)) for frame in frames], dice)
        yield scenes.filmed(canvas, person_px=8)


def _whole(sample: Sample, zoom: float = 1) -> Canvas:
    height, width = sample.picture.shape[:2]
    return view(sample, Box(width / 2, height / 2, width / zoom, height / zoom), _SQUARE)


def _darken_rim(canvas: Canvas, radius: float) -> None:
    circle = np.zeros(_SQUARE, np.uint8)
    cv2.circle(circle, (SIDE_PX // 2,) * 2, round(radius * SIDE_PX), 1, cv2.FILLED)
    canvas.picture, canvas.background = (
        cv2.copyTo(plane, circle) for plane in (canvas.picture, canvas.background)
    )


def batches(frames: Frames, stock: Stock, size: int, seed: int) -> Iterator[tuple[Picture, Floats]]:
    """Planes (grey, rectangles, then blue, green and red if there is colour), and rows."""
    scenes = frames(stock, Dice(seed))
    while True:
        planes, rows = zip(*(example_of(next(scenes)) for _ in range(size)), strict=True)
        yield np.array(planes), padded(rows)


def example_of(scene: TrainingScene) -> tuple[Picture, Floats]:
    pyramid = Pyramid(scene.picture)
    size = pyramid.size
    small = pyramid.resized(small_size(size))
    background = Background(Pyramid(scene.background).resized(small_size(size)), size, 0, None)
    background.observe(small, 1, [])  # learns how noisy the camera is
    background.observe(small, 1, [])
    planes = [pyramid.resized(_SQUARE), filled_rectangles(background, size)]
    if scene.picture.ndim == 3:
        planes += cv2.split(cv2.resize(scene.picture, _SQUARE))
    rows: Floats = scene.boxes.copy()
    rows[:, :4] *= SIDE_PX / np.array(size * 2, np.float32)
    for row in rows:
        left, top, right, bottom = row[:4].round().astype(int)
        small_and_still = max(right - left, bottom - top) < _SEEN_UNAIDED_PX and not (
            planes[1][top:bottom, left:right].any()
        )
        if small_and_still and row[4] == Label.PERSON:
            row[4] = Label.IGNORE
    return np.array(planes), rows
