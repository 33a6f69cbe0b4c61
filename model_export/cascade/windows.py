"""Labelled windows for the forests, cut from the same scenes that the networks learn from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from model_export.data.corpus import Label
from model_export.synthesis.dice import Dice
from model_export.synthesis.scenes import Mix, Scenes, TrainingScene
from model_export.synthesis.stock import Stock
from nvr_plugin.detectors.cascade.chain import STRIDE, Chain
from nvr_plugin.detectors.cascade.features import (
    BODY_FOREGROUND,
    HEIGHT,
    PERSON_HEIGHT,
    PERSON_WIDTH,
    WIDTH,
    Corners,
    Features,
    Patch,
)
from nvr_plugin.detectors.cascade.grouping import overlaps
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Pyramid, Size
from nvr_plugin.vision.sampling import sample
from nvr_plugin.vision.scale_map import SIZE_STEP

_MIX = Mix(clips=0.3, stills=0.12, staged=0.4, nobody=0.18, without_background=0.05, cut_off=0)
_SCENE_SIZE = (160, 160)
_PERSON_PX = (26, 110)
_UPRIGHT_SHAPES = (0.24, 0.58)  # width over height
_VIEW_SIZE = (120, 130)
_ANYWHERE = Box(_SCENE_SIZE[0] / 2, _SCENE_SIZE[1] / 2, PERSON_WIDTH, PERSON_HEIGHT)
_WRONG_IOU = 0.42  # a window that overlaps everyone less than this is a negative
_LEAST_FOREGROUND = 150  # as a Haar-like feature, for which 128 is none
_POSES_A_PERSON = 2
_NEGATIVES_A_VIEW = 3


class Examples(NamedTuple):
    """The descriptors of the same windows for each forest."""

    haar: Features
    ocs_lbp: Features


class WindowCutter:
    def __init__(self, stock: Stock, seed: int) -> None:
        self._scenes = Scenes(stock, seed, _SCENE_SIZE, _PERSON_PX, _MIX)
        self._dice, self._random = Dice(seed), np.random.default_rng(seed)

    def cut(self, chain: Chain | None) -> Iterator[tuple[bool, Examples]]:
        """One scene's windows, and whether they show a person. A chain's mistakes are mined."""
        scene = self._scenes.make()
        people = _boxes(scene, Label.PERSON)
        upright = [Box(*each) for each in people.tolist() if _is_upright(Box(*each))]
        for person in upright * _POSES_A_PERSON:
            examples = self._positive(scene, person)
            # People with no foreground would teach the forests to report posts and door frames.
            if examples.haar[0, BODY_FOREGROUND] >= _LEAST_FOREGROUND:
                yield True, examples
        # Most mistakes are someone's legs, or a pair, seen at the wrong scale.
        for around in _ANYWHERE, *upright[:1]:
            yield False, self._negatives(scene, around, chain)

    def _positive(self, scene: TrainingScene, person: Box) -> Examples:
        """As far off in place and size as the nearest window of a scan can be."""
        dice = self._dice
        step = person.height / PERSON_HEIGHT * SIZE_STEP ** dice.uniform(-0.5, 0.5)
        right, down = (step * stride * dice.uniform(-0.5, 0.5) for stride in STRIDE)
        patch = _view(scene, person.x + right, person.y + down, step, (WIDTH + 2, HEIGHT + 2))
        return _describe(patch, np.ones((1, 2), np.uint32))

    def _negatives(self, scene: TrainingScene, around: Box, chain: Chain | None) -> Examples:
        step = around.height / PERSON_HEIGHT * self._dice.scale(0.45, 1.7)
        # The view stays inside the scene, since positives have no blank margin either.
        size = (
            max(WIDTH, min(_VIEW_SIZE[0], int(_SCENE_SIZE[0] / step))),
            max(HEIGHT, min(_VIEW_SIZE[1], int(_SCENE_SIZE[1] / step))),
        )
        half = np.multiply(size, step / 2)
        middle = np.clip(around[:2], half - 8, _SCENE_SIZE - half + 8)
        patch = _view(scene, middle[0], middle[1], step, size)
        if chain:
            _, corners, urgency = chain.scan([patch])
        else:
            corners = patch.windows(STRIDE)
            urgency = np.ones(len(corners), np.float32)
        centres = middle - half + (corners + np.array([WIDTH / 2, HEIGHT / 2])) * step
        sizes = np.broadcast_to([PERSON_WIDTH * step, PERSON_HEIGHT * step], centres.shape)
        wrong = np.flatnonzero(_are_wrong(np.hstack([centres, sizes]), scene))
        chances = urgency[wrong] * self._random.uniform(0.5, 1, len(wrong))
        return _describe(patch, corners[wrong[np.argsort(-chances)[:_NEGATIVES_A_VIEW]]])


def _boxes(scene: TrainingScene, label: Label) -> np.ndarray:
    rows = scene.boxes[scene.boxes[:, 4] == label]
    return np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]])


def _is_upright(person: Box) -> bool:
    left, top, right, bottom = person.corners()
    whole = min(left, top, _SCENE_SIZE[0] - right, _SCENE_SIZE[1] - bottom) > 1
    shaped = _UPRIGHT_SHAPES[0] <= person.width / person.height <= _UPRIGHT_SHAPES[1]
    return whole and shaped and person.height >= 20


def _are_wrong(windows: np.ndarray, scene: TrainingScene) -> np.ndarray:
    wrong = np.ones(len(windows), bool)
    for person in _boxes(scene, Label.PERSON):
        wrong &= overlaps(windows, person)[0] < _WRONG_IOU
        as_window = np.r_[person[:2], person[3] * PERSON_WIDTH / PERSON_HEIGHT, person[3]]
        wrong &= overlaps(windows, as_window)[0] < _WRONG_IOU
    for ignored in _boxes(scene, Label.IGNORE):
        wrong &= overlaps(windows, ignored)[1] < 0.5
    return wrong


def _view(scene: TrainingScene, x: float, y: float, step: float, size: Size) -> Patch:
    window = Box(x, y, size[0] * step, size[1] * step)
    level, shrink = Pyramid(scene.picture).level_for(step)
    grey = sample(level, window, size, 1 / shrink, 1 / shrink)
    return Patch(grey, sample(scene.difference, window, size, 1, 1))


def _describe(patch: Patch, corners: Corners) -> Examples:
    return Examples(patch.haar(corners), patch.ocs_lbp(corners))
