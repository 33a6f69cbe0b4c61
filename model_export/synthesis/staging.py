"""Scenes that are staged: people, other movers, shadows and ghosts pasted on an empty place."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from model_export.data.corpus import OBJECTS, Label
from model_export.synthesis.canvas import Canvas, blend
from model_export.synthesis.cutouts import Cutout, branch, shape
from model_export.synthesis.dice import Dice
from model_export.synthesis.lookalikes import flag, hung_up, pied
from model_export.synthesis.stock import Stock
from model_export.synthesis.views import view, window_inside
from nvr_plugin.vision.frames import Picture, Size

TEXTURE_SIZE = (96, 96)


@dataclass(frozen=True)
class Casting:
    """Shares that a view from above raises."""

    overhead: float = 0.0  # of people taken from the cut-outs that are seen from above
    cutouts: float = 0.0  # of the rest taken from any ready cut-outs, however small they are
    objects: float = 0.25  # of movers that are a whole car, dog or cat
    turned: float = 0.0  # of places and things, since a floor has no way up
    straight_down: bool = False  # nor have people, and none is in front of another


class Stage:
    def __init__(self, stock: Stock, dice: Dice, casting: Casting = Casting()) -> None:
        self._stock, self._dice, self._casting = stock, dice, casting

    def place(self, size: Size) -> Canvas:
        """Somewhere with nobody in it."""
        dice = self._dice
        if not self._stock.places:
            plain = np.full(size[::-1], dice.randrange(256), np.uint8)
            return Canvas(plain, plain.copy())
        sample = self._stock.places.draw(dice)
        window = window_inside(sample, dice, size)
        if not dice.chance(self._casting.turned):
            return view(sample, window, size)
        canvas = view(sample, window._replace(angle=dice.uniform(-math.pi, math.pi)), size)
        canvas.boxes = []
        return canvas

    def populate(self, canvas: Canvas, person_px: float, people: int, movers: int) -> None:
        dice = self._dice
        if dice.chance(0.35):  # floors and walls are plainer than photographs
            gain, mean = dice.uniform(0.2, 0.8), dice.uniform(50, 190)
            canvas.picture, canvas.background = (
                cv2.addWeighted(each, gain, each, 0, (1 - gain) * mean)
                for each in (canvas.picture, canvas.background)
            )
        self._bring_on(canvas, person_px, people, movers)

    def _bring_on(self, canvas: Canvas, person_px: float, people: int, movers: int) -> None:
        dice, (height, width) = self._dice, canvas.picture.shape[:2]
        cast: list[tuple[float, float, Cutout, Label]] = []
        x, y = dice.uniform(0, width), dice.uniform(0.6 * person_px, height + 0.2 * person_px)
        for _ in range(people if self._stock.rendered or self._stock.people else 0):
            cast.append((y, x, self._person(person_px * dice.scale(0.8, 1.25)), Label.PERSON))
            if dice.chance(0.45):  # the next one walks beside this one
                x += dice.choice((-1, 1)) * dice.uniform(0.1, 0.4) * person_px
                y += dice.gauss(0, 0.12) * person_px
            elif dice.chance(0.35):  # or in line with them, as a high camera sees a queue
                x += dice.gauss(0, 0.15) * person_px
                y += dice.choice((-1, 1)) * dice.uniform(0.2, 0.8) * person_px
            else:
                x, y = (
                    dice.uniform(0, width),
                    dice.uniform(0.6 * person_px, height + 0.2 * person_px),
                )
        for _ in range(movers):
            thing, label = self._thing(person_px * dice.scale(0.4, 2))
            foot = dice.uniform(0.5 * thing.size, height + 0.4 * thing.size)
            cast.append((foot, dice.uniform(0, width), thing, label))
        sun = (dice.gauss(0, 0.8), dice.uniform(-0.5, 0.3)) if dice.chance(0.4) else None
        shine = dice.uniform(0.1, 0.45) * dice.chance(0.12)  # of a wet or polished floor
        for foot, middle, cutout, label in sorted(cast, key=lambda each: each[0]):
            left, top = round(middle - cutout.alpha.shape[1] / 2), round(foot - len(cutout.alpha))
            if sun:
                self._shadow(canvas.picture, cutout, left, top, *sun)
            if shine:
                mirrored = (cv2.blur(each[::-1], (3, 7)) for each in (cutout.picture, cutout.alpha))
                blend(canvas.picture, Cutout(*mirrored), left, round(foot), shine)
            self._enter(canvas, cutout, left, top, label)
        if dice.chance(0.25) and (self._stock.rendered or self._stock.people):
            ghost = self._person(person_px)
            left, top = dice.randrange(width), dice.randrange(height) - len(ghost.alpha) // 2
            blend(canvas.background, ghost, left, top, min(1, dice.uniform(0.4, 2)))

    def _enter(self, canvas: Canvas, cutout: Cutout, left: int, top: int, label: Label) -> None:
        dice, kind = self._dice, self._dice.random()
        canvas.paste(cutout, left, top, label)
        if kind < (0.1 if label == Label.PERSON else 0.25):  # has always been there
            blend(canvas.background, cutout, left, top)
        elif kind < 0.35:  # was there at the start, and has moved since
            reach = cutout.size * dice.scale(0.02, 0.3)
            shift = round(dice.gauss(0, reach)), round(dice.gauss(0, reach / 3))
            blend(canvas.background, cutout, left + shift[0], top + shift[1])

    def _person(self, size_px: float) -> Cutout:
        dice, stock = self._dice, self._stock
        degrees = dice.gauss(0, 4)
        # Odd poses and half bodies that are tiny would teach that any blob is a person.
        odd = min(1.0, size_px / 50) ** 2
        if stock.overhead and dice.chance(self._casting.overhead):
            cutout, degrees = stock.overhead.draw(dice), dice.gauss(0, 9)
        elif stock.rendered and (
            not stock.people or dice.chance(max(0.3 * odd, self._casting.cutouts))
        ):
            cutout, degrees = stock.rendered.draw(dice), dice.gauss(0, 9)
        elif stock.upright and not dice.chance(0.25 * odd):
            cutout = stock.upright.draw(dice)
            if dice.chance(0.12 * odd):  # someone standing, laid down
                degrees = dice.choice((-90, 90)) + dice.gauss(0, 20)
        else:
            cutout = stock.people.draw(dice)
        if self._casting.straight_down:
            degrees = dice.uniform(-180, 180)
        posed = cutout.posed(size_px, degrees, dice.scale(0.85, 1.25), dice.chance(0.5))
        return self._relit(posed)

    def _thing(self, size_px: float) -> tuple[Cutout, Label]:
        dice, stock, kind = self._dice, self._stock, self._dice.random()
        is_upright = dice.chance(0.7 * (1 - self._casting.turned))
        label = dice.choice(OBJECTS) if dice.chance(self._casting.objects) else Label.THING
        if stock.objects.get(label):
            cutout, is_upright = stock.objects[label].draw(dice), is_upright or label == Label.CAR
            if label != Label.CAR and cutout.picture.ndim == 2 and dice.chance(0.15):
                cutout = Cutout(pied(cutout.picture, dice), cutout.alpha)
        elif kind < 0.12 and stock.garments:
            cutout, label = hung_up(stock.garments.draw(dice), dice), Label.THING
        elif kind < 0.5 and stock.movers:
            cutout, label = stock.movers.draw(dice), Label.MOVER
        else:
            make = branch if kind < 0.73 else flag if kind < 0.82 else shape
            cutout, label = make(dice, self.place(TEXTURE_SIZE).picture), Label.THING
        degrees = dice.gauss(0, 8) if is_upright else dice.uniform(-180, 180)
        posed = cutout.posed(min(size_px, 220), degrees, dice.scale(0.75, 1.2), dice.chance(0.5))
        return self._relit(posed), label

    def _relit(self, cutout: Cutout) -> Cutout:
        dice = self._dice
        if dice.chance(0.5):
            cutout = cutout.relit(dice.uniform(0.35, 1.15), dice.scale(25, 170))
        if dice.chance(0.4 if self._casting.straight_down else 0.12):  # smeared by its own movement
            smear = max(2, round(cutout.size * dice.uniform(0.02, 0.07))), 1
            if dice.chance(self._casting.turned):  # which is fast, close under a camera
                smear = dice.choice(((1, 2 * smear[0]), (2 * smear[0], 1)))
            cutout = Cutout(cv2.blur(cutout.picture, smear), cv2.blur(cutout.alpha, smear))
        return cutout

    def _shadow(
        self, picture: Picture, cutout: Cutout, left: int, top: int, lean: float, length: float
    ) -> None:
        height = len(cutout.alpha)
        lay = np.array(
            [[1, -lean, left + lean * height], [0, -length, top + height * (1 + length)]]
        )
        alpha = cv2.blur(cv2.warpAffine(cutout.alpha, lay, picture.shape[1::-1]), (3, 3))
        blend(picture, Cutout(np.zeros_like(picture), alpha), 0, 0, self._dice.uniform(0.1, 0.55))
