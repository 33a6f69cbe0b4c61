"""Whole frames for the unified networks, with the real background model's rectangles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample
from model_export.synthesis.dice import Dice
from model_export.synthesis.scenes import Mix, Scenes, TrainingScene
from model_export.synthesis.stock import Stock
from model_export.unified.losses import targets_of
from nvr_plugin.detectors.unified import SIDE_PX, filled_rectangles
from nvr_plugin.vision.background import Background, small_size
from nvr_plugin.vision.frames import Floats, Picture, Pyramid

CEILING = "ceiling"  # a set whose name starts so looks straight down, and is shown turned too

_SEEN_UNAIDED_PX = 48  # a smaller person with no foreground is too hard to learn from
_CEILING_SHARE = 0.25
_MIX = Mix(clips=0.33, stills=0.1, staged=0.47, nobody=0.1, without_background=0.03)
_CEILING_MIX = Mix(clips=1, stills=0, staged=0, nobody=0, without_background=0.02)


class Feed:
    def __init__(self, sets: Mapping[str, Sequence[Sample]]) -> None:
        dice = Dice(0)
        sets = {name: [_dyed(sample, dice) for sample in each] for name, each in sets.items()}
        overhead = {name: each for name, each in sets.items() if name.startswith(CEILING)}
        upright = {name: each for name, each in sets.items() if name not in overhead}
        self._upright, self._overhead = (Stock(s) if s else None for s in (upright, overhead))

    def batches(self, size: int, seed: int) -> Iterator[tuple[Picture, Floats]]:
        """Planes (grey, rectangles, then blue, green and red if there is colour), and targets."""
        dice = Dice(seed)
        makers: list[tuple[Scenes, bool]] = []
        weights = []
        if self._upright:  # the two usual shapes of frame, with people far and near
            far = Scenes(self._upright, dice.getrandbits(32), (280, 210), (15, 70), _MIX)
            near = Scenes(self._upright, dice.getrandbits(32), (280, 210), (50, 210), _MIX)
            wide = Scenes(self._upright, dice.getrandbits(32), (336, 189), (15, 190), _MIX)
            makers += [(far, False), (near, False), (wide, False)]
            weights += [(1 - _CEILING_SHARE) * share for share in (0.45, 0.3, 0.25)]
        if self._overhead:
            square = SIDE_PX, SIDE_PX
            scenes = Scenes(self._overhead, dice.getrandbits(32), square, (16, 48), _CEILING_MIX)
            makers.append((scenes, True))
            weights.append(_CEILING_SHARE)
        while True:
            made = [
                example_of(scenes.make(), dice.randrange(4) * turned)
                for scenes, turned in dice.choices(makers, weights, k=size)
            ]
            yield np.array([each[0] for each in made]), np.array([each[1] for each in made])


def _dyed(sample: Sample, dice: Dice) -> Sample:
    """Rendered people are grey, which in colour scenes would give them away."""
    if sample.kind != "cutout" or sample.picture.ndim == 2:
        return sample
    tints = np.array([[[dice.gauss(1, 0.14) for _ in "BGR"]] for _ in range(3)], np.float32)
    tints = cv2.resize(tints, sample.picture.shape[1::-1])
    return replace(sample, picture=cv2.convertScaleAbs(sample.picture * tints))


def example_of(scene: TrainingScene, quarter_turns: int = 0) -> tuple[Picture, Floats]:
    pyramid, square = Pyramid(scene.picture), (SIDE_PX, SIDE_PX)
    size = pyramid.size
    small = pyramid.resized(small_size(size))
    background = Background(Pyramid(scene.background).resized(small_size(size)), size, 0, None)
    background.observe(small, 1, [])  # learns how noisy the camera is
    background.observe(small, 1, [])
    planes = [pyramid.resized(square), filled_rectangles(background, size)]
    if scene.picture.ndim == 3:
        planes += cv2.split(cv2.resize(scene.picture, square))
    rows: Floats = np.divide(scene.boxes, (*size, *size, 1), dtype=np.float32)
    for row in rows:
        left, top, right, bottom = (row[:4] * SIDE_PX).round().astype(int)
        small_and_still = max(right - left, bottom - top) < _SEEN_UNAIDED_PX and not (
            planes[1][top:bottom, left:right].any()
        )
        if small_and_still and row[4] == Label.PERSON:
            row[4] = Label.IGNORE
    for _ in range(quarter_turns):
        planes = [cv2.rotate(plane, cv2.ROTATE_90_CLOCKWISE) for plane in planes]
        left, top, right, bottom, label = rows.T
        rows = np.column_stack([1 - bottom, left, 1 - top, right, label])
    return np.array(planes), targets_of(rows)
