"""Scenes that are staged as a camera sees them when it looks straight down."""

import math

import cv2

from model_export.data.corpus import Label
from model_export.synthesis.canvas import Canvas, blend
from model_export.synthesis.cutouts import Cutout, branch, shape
from model_export.synthesis.lookalikes import shadow_of
from model_export.synthesis.staging import TEXTURE_SIZE, Stage


class StageFromAbove(Stage):
    def furnish(self, canvas: Canvas, things: int) -> None:
        """Things that have always been there, of up to a third of the place's size."""
        dice, (height, width) = self._dice, canvas.picture.shape[:2]
        for _ in range(things):
            make = dice.choice((shape, shape, branch))
            thing = make(dice, self.place(TEXTURE_SIZE).picture)
            thing = thing.posed(width * dice.scale(0.08, 0.4), dice.uniform(0, 360), 1, False)
            thing = thing.relit(dice.scale(0.5, 3), dice.uniform(15, 200))
            left, top = (dice.randrange(side) - thing.size // 2 for side in (width, height))
            for plane in canvas.picture, canvas.background:
                blend(plane, thing, left, top)

    def populate_circle(self, canvas: Canvas, person_px: float, people: int, movers: int) -> None:
        """As a ceiling fisheye shows people: heads point outwards, and the furthest are small."""
        dice, middle = self._dice, len(canvas.picture) / 2
        cast: list[tuple[float, float, Cutout, Label]] = []
        for index in range(people + movers):
            radius, turn = dice.uniform(0.02, 0.93) ** 0.65, dice.uniform(-math.pi, math.pi)
            if cast and dice.chance(0.25):  # beside the last one
                radius, turn, last, _ = cast[-1]
                turn += dice.choice((-1, 1)) * dice.uniform(0.3, 0.8) * last.size / middle / radius
            size_px = person_px * dice.scale(0.8, 1.25) * (1 - 1.8 * (radius - 0.35) ** 2)
            if index >= people:
                cutout, label = self._thing(size_px * dice.scale(0.4, 1.5))
            else:
                is_below = bool(self._stock.overhead) and dice.chance(1.2 - radius)
                cutout = self._stock.overhead.draw(dice) if is_below else self._person(96)
                cutout = cutout.posed(size_px, -math.degrees(turn), 1, dice.chance(0.5))
                cutout, label = self._relit(cutout), Label.PERSON
            cast.append((radius, turn, cutout, label))
        for radius, turn, cutout, label in sorted(cast, key=lambda each: -each[0]):
            x, y = middle * (1 + radius * math.sin(turn)), middle * (1 - radius * math.cos(turn))
            self._enter_below(canvas, cutout, x, y, label, shadow_reach=0.2)

    def _bring_on(self, canvas: Canvas, person_px: float, people: int, movers: int) -> None:
        """Shoulder to shoulder, on a floor that the exposure may leave black or white."""
        dice, (height, width) = self._dice, canvas.picture.shape[:2]
        grey = dice.choices((None, dice.uniform(0, 45), dice.uniform(200, 255)), (5, 3, 2))[0]
        if grey is not None:
            gain = dice.uniform(0.1, 0.5)
            offset = grey - gain * cv2.mean(canvas.background)[0]
            canvas.picture, canvas.background = (
                cv2.addWeighted(each, gain, each, 0, offset)
                for each in (canvas.picture, canvas.background)
            )
        x = y = 0.0
        for index in range(movers + people * bool(self._stock.rendered)):
            if index and dice.chance(0.55):
                turn, step = dice.uniform(-math.pi, math.pi), person_px * dice.uniform(0.55, 1.1)
                x, y = x + step * math.sin(turn), y + step * math.cos(turn)
            else:
                x, y = dice.uniform(0, width), dice.uniform(0, height)
            if index < movers:
                cutout, label = self._thing(person_px * dice.scale(0.25, 1))
            else:
                cutout, label = self._person(person_px * dice.scale(0.8, 1.25)), Label.PERSON
            if dice.chance(0.3):  # burnt out where light, and black where dark
                cutout = cutout.relit(dice.scale(1.2, 4), dice.uniform(40, 230))
            self._enter_below(canvas, cutout, x, y, label, shadow_reach=0.45)

    def _enter_below(
        self, canvas: Canvas, cutout: Cutout, x: float, y: float, label: Label, shadow_reach: float
    ) -> None:
        dice, (height, width) = self._dice, cutout.alpha.shape
        left, top = round(x - width / 2), round(y - height / 2)
        if dice.chance(0.1):  # has gone, and left a ghost
            blend(canvas.background, cutout, left, top, min(1, dice.uniform(0.4, 2)))
            return
        if dice.chance(0.5):
            across, down = (round(dice.gauss(0, shadow_reach * cutout.size)) for _ in range(2))
            blend(canvas.picture, shadow_of(cutout, dice), left + across, top + down)
        self._enter(canvas, cutout, left, top, label)
