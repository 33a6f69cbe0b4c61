"""An endless supply of named crops from a colour corpus."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.camera import develop, disturb
from model_export.synthesis.canvas import Canvas, blend
from model_export.synthesis.cutouts import Cutout, branch, cut_from, shape
from model_export.synthesis.dice import Dice
from model_export.synthesis.lookalikes import flag, hung_up, pied, shadow_of
from model_export.synthesis.staging import Casting, Stage
from model_export.synthesis.stock import Shelf, Stock
from model_export.verifier.mining import is_clear_of_people
from nvr_plugin.detectors.verifier import CROP_SIZE, window_on
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.sampling import smooth_sample

_LEAST_PX = 18
_ROUND_SHAPE = 1.3  # straight under a camera, where no way is up
_TRIES = 10
_STAGE_SIZE = (128, 128)
_CLASS_OF: dict[Label, str | None] = {label: label.name.lower() for label in Label}
_CLASS_OF |= {Label.THING: "nothing", Label.MOVER: None}
_ANIMALS = Label.DOG, Label.CAT, Label.ANIMAL


class Boxed(NamedTuple):
    picture: Picture
    box: Box
    label: Label
    from_above: bool = False


class Subjects:
    """A corpus sorted by what its boxes show. `mistakes` are the finder's, by set."""

    def __init__(
        self, sets: Mapping[str, Sequence[Sample]], mistakes: Sequence[Sequence[Boxed]]
    ) -> None:
        self.stock, self.mistakes = Stock(sets), Shelf(mistakes)
        groups = [[each for sample in group for each in _boxed(sample)] for group in sets.values()]
        self.boxed = {
            label: Shelf([[each for each in group if each.label == label] for group in groups], 0.6)
            for label in Label
        }
        self.from_above = self.boxed[Label.PERSON].only(lambda each: each.from_above)
        self.views_from_above = self.stock.stills.only(lambda each: each.from_above)
        samples = [sample for group in sets.values() for sample in group]
        self.cutouts = [each for each in samples if each.kind == "cutout" and not len(each.boxes)]
        self.outlined = {
            label: [each for sample in samples for each in cut_from(sample, label)]
            for label in _ANIMALS
        }
        if not (self.boxed[Label.PERSON] and self.stock.places):
            raise InputError("the verifier needs labelled people, and pictures with nobody in them")


def _boxed(sample: Sample) -> list[Boxed]:
    rows = sample.boxes.tolist() if sample.kind != "cutout" else []
    found = (
        Boxed(sample.picture, Box.from_corners(*row[:4]), Label(row[4]), sample.from_above)
        for row in rows
    )
    return [
        each
        for each in found
        if each.box.size >= _LEAST_PX
        and min(each.box.width, each.box.height) > 3
        and (each.label == Label.PERSON or is_clear_of_people(each.box, sample))
    ]


class Crops:
    """Each comes with the name of its class, or None if it is only known to be no person."""

    def __init__(self, subjects: Subjects, seed: int, top_down: bool = False) -> None:
        self._subjects, self._dice, self._top_down = subjects, (dice := Dice(seed)), top_down
        self._stage = Stage(subjects.stock, dice, Casting(turned=top_down / 2))
        boxed = subjects.boxed
        shares = {
            Label.PERSON: 36, Label.CAR: 7, Label.DOG: 6.5, Label.CAT: 4.5, Label.ANIMAL: 4,
            Label.THING: 3,
        }  # fmt: skip
        makers = [
            *(
                (lambda label=label: boxed[label].draw(dice), share * bool(boxed[label]))
                for label, share in shares.items()
            ),
            (lambda: subjects.mistakes.draw(dice), 9 * bool(subjects.mistakes)),
            (self._anywhere, 8),
            (self._pasted_person, 11 * bool(subjects.cutouts)),
            (self._pasted_animal, 12 * any(subjects.outlined.values())),
            (self._pasted_lookalike, 12),
            (lambda: subjects.from_above.draw(dice), 20 * top_down * bool(subjects.from_above)),
            (self._beside_people, 12 * top_down * bool(subjects.views_from_above)),
            (self._pasted_from_above, 25 * top_down * bool(subjects.stock.overhead)),
        ]
        self._makers, self._weights = zip(*makers, strict=True)

    def make(self) -> tuple[Picture, str | None]:
        dice = self._dice
        picture, box, label, from_above = dice.choices(self._makers, self._weights)[0]()
        if dice.chance(0.22):
            picture, box = self._cut_off(picture, box)
        window = window_on(self._misplaced(box))
        is_round = self._top_down and box.height < _ROUND_SHAPE * box.width
        if (label in _ANIMALS and dice.chance(0.25)) or (is_round and dice.chance(0.7)):
            window = window._replace(angle=dice.uniform(-math.pi, math.pi))
        side = round(min(CROP_SIZE[0], dice.scale(30, 300), max(30, window.size * 2)))
        crop = smooth_sample(picture, window, (side, side))
        if side > 40 and dice.chance(0.1):
            self._hide_part(crop)
        # Someone whole who lies, and anything else likewise. Sideways, a portrait is like a pet.
        is_whole = box.height > 2 * box.width or label not in (Label.PERSON, Label.THING)
        if is_whole and dice.chance(0.12):
            crop = np.ascontiguousarray(np.rot90(crop, dice.choice((1, 3))))
        if self._top_down and dice.chance(0.25):  # close under a camera, all moves fast
            smear = max(2, round(side * dice.uniform(0.03, 0.12)))
            crop = cv2.blur(crop, dice.choice(((smear, 1), (1, smear))))
        crop = cv2.resize(self._filmed(crop), CROP_SIZE)
        name = "person from above" if from_above and label == Label.PERSON else _CLASS_OF[label]
        return cv2.flip(crop, 1) if dice.chance(0.5) else crop, name

    def _misplaced(self, box: Box) -> Box:
        """As a detector's boxes are."""
        dice = self._dice
        right, down, wide, tall = (dice.gauss(0, 1) for _ in range(4))
        turn = dice.gauss(0, 0.07) if dice.chance(0.9) else dice.uniform(-0.8, 0.8)
        x, y = box.point(0.08 * right * box.width, 0.05 * down * box.height)
        return Box(x, y, box.width * math.exp(0.15 * wide), box.height * math.exp(0.1 * tall), turn)

    def _cut_off(self, picture: Picture, box: Box) -> tuple[Picture, Box]:
        """A half body or a close-up: cut by the frame's edge, or boxed only in part."""
        dice = self._dice
        left, top, right, bottom = box.corners()
        frame = [0.0, 0.0, *picture.shape[1::-1]]
        if dice.chance(0.75):
            least = min(0.7, max(0.7 * box.width, 2 * _LEAST_PX) / box.height)
            bottom = top + box.height * dice.uniform(least, 0.8)
            frame[3] = bottom if dice.chance(0.7) else frame[3]
        if dice.chance(0.25):
            frame[1] = top = top + (bottom - top) * dice.uniform(0, 0.25)
        if dice.chance(0.25):
            frame[0] = left = left + box.width * dice.uniform(0, 0.35)
        x0, y0, x1, y1 = (max(0, round(edge)) for edge in frame)
        return picture[y0:y1, x0:x1], Box.from_corners(left - x0, top - y0, right - x0, bottom - y0)

    def _hide_part(self, crop: Picture) -> None:
        dice, side = self._dice, len(crop)
        thing = dice.choice((shape, branch))(dice, self._stage.place((side * 2 // 3,) * 2).picture)
        blend(
            crop, thing, dice.randrange(-side // 4, side * 3 // 4), dice.randrange(side // 2, side)
        )

    def _filmed(self, crop: Picture) -> Picture:
        """In faded or tinted colour, in grey, or as infrared shows it."""
        dice, kind = self._dice, self._dice.random()
        if kind < 0.62:
            colour = dice.uniform(0.3, 1.3)
            mix = colour * np.eye(3) + (1 - colour) / 3
            crop = cv2.transform(crop, mix * [[dice.scale(0.93, 1.07)] for _ in range(3)])
        elif kind < 0.88:
            crop = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
        else:  # most dyes reflect infrared, so coloured and dark clothes turn pale
            crop = cv2.convertScaleAbs(255 * (crop.max(axis=2) / 255) ** dice.uniform(0.35, 0.9))
        canvas = Canvas(crop, crop)
        if dice.chance(0.3):
            disturb(canvas, dice)
        if dice.chance(0.5):
            develop(canvas, dice, softness=0.35 + len(crop) / 130)
        crop = canvas.picture
        return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR)

    def _anywhere(self) -> Boxed:
        dice = self._dice
        picture = self._subjects.stock.places.draw(dice).picture
        height, width = picture.shape[:2]
        tall = dice.scale(min(24, height), height)
        box = Box(
            dice.uniform(0, width), dice.uniform(0, height), tall * dice.scale(0.3, 1.5), tall
        )
        return Boxed(picture, box.clipped((width, height)), Label.MOVER)

    def _beside_people(self) -> Boxed:
        """Real pictures from above are so few that their floor would pass for a person."""
        dice, sample = self._dice, self._subjects.views_from_above.draw(self._dice)
        height, width = sample.picture.shape[:2]
        for _ in range(_TRIES):
            size = (height * dice.uniform(0.1, 0.35) for _ in range(2))
            box = Box(dice.uniform(0, width), dice.uniform(0, height), *size)
            if is_clear_of_people(box := box.clipped((width, height)), sample):
                return Boxed(sample.picture, box, Label.THING)
        return self._anywhere()

    def _pasted_person(self) -> Boxed:
        dice, stock = self._dice, self._subjects.stock
        sample = dice.choice(self._subjects.cutouts)
        assert sample.masks is not None
        person, from_above = Cutout(sample.picture, sample.masks), sample.from_above
        if stock.people and dice.chance(0.3):
            person, from_above = stock.people.draw(dice), False
        is_upright = len(person.alpha) > 2 * person.alpha.shape[1]
        degrees = dice.gauss(0, 6)
        if is_upright and dice.chance(0.3):  # against the light, or all in black
            person = Cutout(person.picture // dice.randint(6, 40), person.alpha)
        elif is_upright and dice.chance(0.25):
            degrees = dice.gauss(90, 25)
        return self._pasted(person, degrees, Label.PERSON)._replace(from_above=from_above)

    def _pasted_from_above(self) -> Boxed:
        person = self._subjects.stock.overhead.draw(self._dice)
        return self._pasted(person, self._dice.gauss(0, 9), Label.PERSON)._replace(from_above=True)

    def _pasted_animal(self) -> Boxed:
        """At any angle, as pets are seen from above."""
        dice, outlined = self._dice, self._subjects.outlined
        label = dice.choice([label for label, cutouts in outlined.items() if cutouts])
        animal = dice.choice(outlined[label])
        if dice.chance(0.55):  # rendered people are grey, so greyness must not give them away
            grey = cv2.cvtColor(animal.picture, cv2.COLOR_BGR2GRAY)
            if dice.chance(0.4):
                grey = pied(grey, dice)
            animal = Cutout(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), animal.alpha)
        return self._pasted(animal, dice.uniform(-180, 180), label)

    def _pasted_lookalike(self) -> Boxed:
        dice, stock, kind = self._dice, self._subjects.stock, self._dice.random()
        if kind < 0.5 and stock.garments:
            thing = hung_up(stock.garments.draw(dice), dice)
            degrees = dice.gauss(0, 4) if dice.chance(0.8) else dice.uniform(-180, 180)
            return self._pasted(thing, degrees, Label.THING)
        if kind < 0.53 and stock.rendered:
            return self._pasted(
                stock.rendered.draw(dice),
                dice.choice((-1, 1)) * dice.uniform(35, 145),
                Label.THING,
                True,
            )
        thing = dice.choice((flag, flag, branch, shape))(dice, self._stage.place((96, 96)).picture)
        return self._pasted(thing, dice.gauss(0, 10), Label.THING)

    def _pasted(
        self, cutout: Cutout, degrees: float, label: Label, as_shadow: bool = False
    ) -> Boxed:
        dice, picture = self._dice, self._stage.place(_STAGE_SIZE).picture
        cutout = cutout.posed(dice.uniform(70, 90), degrees, dice.scale(0.8, 1.2), False)
        if as_shadow:
            cutout = shadow_of(cutout, dice)
        elif dice.chance(0.4):
            cutout = cutout.relit(dice.uniform(0.4, 1.1), dice.scale(30, 170))
        height, width = cutout.alpha.shape
        left, top = (_STAGE_SIZE[0] - width) // 2, (_STAGE_SIZE[1] - height) // 2
        blend(picture, cutout, left, top)
        return Boxed(picture, Box.from_corners(left, top, left + width, top + height), label)
