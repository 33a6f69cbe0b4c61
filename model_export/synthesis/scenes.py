"""An endless supply of training scenes from a corpus."""

from dataclasses import dataclass

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.camera import develop, difference_of, disturb
from model_export.synthesis.canvas import Canvas
from model_export.synthesis.dice import Dice
from model_export.synthesis.staging import Casting, Stage
from model_export.synthesis.staging_from_above import StageFromAbove
from model_export.synthesis.stock import Stock
from model_export.synthesis.views import cut_off, set_in_motion, surround, view, window_on
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import NEUTRAL, dimness_of
from nvr_plugin.vision.frames import Floats, Picture, Size


@dataclass(frozen=True)
class Mix:
    """How often each kind of scene is made."""

    clips: float = 0.14
    stills: float = 0.34
    staged: float = 0.32
    nobody: float = 0.2
    objects: float = 0.06  # around a car, a dog or a cat
    without_background: float = 0.14  # of all kinds: a first frame, or a crop from Frigate
    cut_off: float = 0.15  # of all kinds: the frame's edge runs through someone
    brightened: float = 0.6  # of dark scenes, as `grid` does where the whole frame is dark
    disturbed: float = 1.0  # of all kinds: may have shake, wind, patches of light or rain
    casting: Casting = Casting()


@dataclass(frozen=True)
class TrainingScene:
    picture: Picture  # grey, or BGR from a colour corpus
    background: Picture
    difference: Picture
    boxes: Floats  # xyxy, Label


class Scenes:
    def __init__(
        self,
        stock: Stock,
        seed: int,
        size: Size = (160, 160),
        person_px: tuple[float, float] = (16, 150),
        mix: Mix = Mix(),
    ) -> None:
        self._stock, self._dice, self._size, self._person_px = stock, Dice(seed), size, person_px
        stage = StageFromAbove if mix.casting.straight_down else Stage
        self._stage, self._mix = stage(stock, self._dice, mix.casting), mix
        if not (stock.clips or stock.stills or stock.rendered):
            raise InputError("the training data has no labelled people")
        self._makers = self._clip, self._still, self._staged, self._nobody, self._object
        self._weights = (
            mix.clips * bool(stock.clips),
            mix.stills * bool(stock.stills),
            mix.staged * bool(stock.places and (stock.people or stock.rendered)),
            mix.nobody * bool(stock.places),
            mix.objects * any(stock.showing.values()),
        )
        if not any(self._weights):
            raise InputError("cut-outs need pictures with nobody in them, to be pasted on")

    def make(self) -> TrainingScene:
        dice = self._dice
        person_px = dice.scale(*self._person_px)
        return self.filmed(dice.choices(self._makers, self._weights)[0](person_px), person_px)

    def filmed(self, canvas: Canvas, person_px: float) -> TrainingScene:
        dice = self._dice
        if dice.chance(self._mix.disturbed):
            disturb(canvas, dice)
        develop(canvas, dice, softness=min(1.6, 0.55 + person_px / 70))
        picture, background, boxes = canvas.picture, canvas.background, canvas.labels()
        gain = dimness_of(background) if dice.chance(self._mix.brightened) else 1
        if dice.chance(self._mix.without_background):
            background, difference = picture, np.full_like(picture, NEUTRAL)
        else:
            shrink = dice.scale(1, max(1.5, min(7, person_px / 5)))
            difference = difference_of(picture, background, shrink, gain**0.5)
        if gain > 1:
            picture = cv2.convertScaleAbs(picture, alpha=gain)
        if dice.chance(self._mix.cut_off):
            boxes = cut_off((picture, background, difference), boxes, dice)
        if dice.chance(0.5):
            picture, background, difference = (
                cv2.flip(plane, 1) for plane in (picture, background, difference)
            )
            boxes[:, [0, 2]] = self._size[0] - boxes[:, [2, 0]]
        return TrainingScene(picture, background, difference, boxes)

    def _clip(self, person_px: float) -> Canvas:
        sample = self._stock.clips.draw(self._dice)
        canvas = view(sample, window_on(sample, self._dice, self._size, person_px), self._size)
        if sample.shows_nobody and self._dice.chance(0.3):
            self._stage.populate(canvas, person_px, self._dice.randint(1, 2), 0)
        return canvas

    def _still(self, person_px: float) -> Canvas:
        return self._moving(self._stock.stills.draw(self._dice), max(person_px, 24) * 1.15)

    def _staged(self, person_px: float) -> Canvas:
        dice, canvas = self._dice, self._stage.place(self._size)
        room = max(2, min(8, round(1.6 * self._size[0] / person_px)))
        self._stage.populate(canvas, person_px, dice.randint(1, room), dice.choice((0, 0, 1, 2)))
        return canvas

    def _nobody(self, person_px: float) -> Canvas:
        if self._dice.chance(0.5):
            return self._moving(self._stock.places.draw(self._dice), person_px)
        canvas = self._stage.place(self._size)
        self._stage.populate(canvas, person_px, 0, self._dice.randint(1, 4))
        return canvas

    def _object(self, size_px: float) -> Canvas:
        showing = self._stock.showing
        # Cars are commoner than pets in front of a camera, but less than in the data.
        (label,) = self._dice.choices([*showing], [len(each) ** 0.5 for each in showing.values()])
        return self._moving(showing[label].draw(self._dice), max(size_px, 20) * 1.15, label)

    def _moving(self, sample: Sample, size_px: float, label: Label = Label.PERSON) -> Canvas:
        window = window_on(sample, self._dice, self._size, size_px, label)
        canvas = view(sample, window, self._size)
        if sample.kind == "still":
            elsewhere = self._stage.place(self._size)
            if self._dice.chance(0.7):
                surround(canvas, sample, window, elsewhere)
            if self._dice.chance(0.75):
                set_in_motion(canvas, sample, window, elsewhere.picture, self._dice)
        return canvas
