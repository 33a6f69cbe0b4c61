"""An hour in which nobody comes: pets, leaves, changing light and a shop dummy."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.scenes import backdrop_of
from benchmarks.service import scenes
from nvr_plugin.vision.frames import Picture

FPS = 5
SIZE = (640, 360)
_REAL_CLIPS = ("bottle", "flock", "freeway", "rain", "traffic")
# Whole animals with no person beside them, from the test split of the cats and dogs set.
_CATS = (4024, 4057, 4062, 4224, 4288, 4504, 4524, 4554, 4574, 4595, 4598, 4641, 4814, 4896, 4958)
_DOGS = (4019, 4056, 4088, 4116, 4125, 4390, 4410, 4445, 4494, 4514, 4535, 4554, 4672, 4679)

Layer = Callable[[Picture, float], None]  # draws on the frame of a given second


def cut_out_pets(folder: Path, labels: Sequence[str] = ("cat", "dog")) -> list[Picture]:
    """With GrabCut, leaving out the pictures where it finds little."""
    pets = []
    cv2.setRNGSeed(0)
    for name in [f"{label}-{n}" for label in labels for n in {"cat": _CATS, "dog": _DOGS}[label]]:
        (path,) = (folder / "images").glob(f"{name}_*")
        picture = cv2.resize(cv2.imread(path), (160, 160), interpolation=cv2.INTER_AREA)
        classes = cv2.grabCut(
            picture, None, (5, 3, 150, 154), None, None, 3, cv2.GC_INIT_WITH_RECT
        )[0]
        alpha = (classes & 1) * 255
        left, top, across, down = cv2.boundingRect(alpha)
        if alpha.mean() > 30:
            pets.append(np.dstack([picture, alpha])[top : top + down, left : left + across])
    return pets


def cut_out_leaves(footage: Path) -> list[Picture]:
    """The plant that is waved in `sbi-peopleandfoliage`, keyed out by its green."""
    leaves = []
    for frame in scenes.read_clip(footage / "train" / "sbi-peopleandfoliage"):
        green = cv2.inRange(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV), (45, 70, 15), (90, 255, 200))
        leaves.append(np.dstack([frame, cv2.dilate(green, np.ones((2, 2), np.uint8))]))
    return leaves


def _roaming(pets: list[Picture], random: np.random.Generator) -> Layer:
    """Every 20 s one comes in, rests for a while and trots on."""
    visits = [
        (pets[random.integers(len(pets))], random.uniform(0.6, 0.98), random.uniform(0.15, 0.85))
        for _ in range(64)
    ]

    def draw(frame: Picture, seconds: float) -> None:
        number, since = divmod(seconds, 20)
        pet, floor, rest = visits[int(number) % len(visits)]
        along = float(np.interp(since, [2, 7, 12, 17], [-0.2, rest, rest, 1.2]))
        if number % 2:
            pet, along = pet[:, ::-1], 1 - along
        bob = 0 if 7 < since < 12 else 0.04 * math.sin(9 * seconds)
        scenes.paste(frame, pet, along * SIZE[0], floor * SIZE[1], 90 * floor * (1 + bob))

    return draw


def _waving(leaves: list[Picture]) -> Layer:
    to_and_fro = leaves + leaves[-2:0:-1]

    def draw(frame: Picture, seconds: float) -> None:
        plant = to_and_fro[round(seconds * FPS) % len(to_and_fro)]
        scenes.paste(frame, plant, 0.68 * SIZE[0], SIZE[1], 0.7 * SIZE[1])

    return draw


def _light(frame: Picture, seconds: float) -> None:
    """Clouds, a lamp, a passing headlight and the switch to infrared, over and over."""
    gain = (1 + 0.2 * math.sin(seconds / 7)) * (0.45 if seconds % 47 > 35 else 1)
    if seconds % 130 > 100:
        frame[:] = 0.6 * frame[..., 2:] + 60
    if (sweep := seconds % 31 / 4) < 1:
        beam = np.exp(-np.square(np.linspace(0.3, 0.7, SIZE[0]) - sweep) * 400)
        frame[:] = np.minimum(frame * (1 + beam[:, None].astype(np.float32)), 255)
    cv2.convertScaleAbs(frame, frame, gain)


def _dummy(frame: Picture, _: float) -> None:
    scenes.paste(frame, scenes.person("standing-1"), 0.6 * SIZE[0], 0.8 * SIZE[1], 140)


def _composed(backdrop: Picture, layers: list[Layer], seconds: int) -> Iterator[Picture]:
    for index in range(seconds * FPS):
        frame = backdrop.copy()
        for layer in layers:
            layer(frame, index / FPS)
        yield frame


def the_hour(footage: Path, pets_folder: Path) -> Iterator[tuple[str, Iterator[Picture]]]:
    """Five composed scenes of ten minutes, and five real ones played to and fro for two."""
    train, random = footage / "train", np.random.default_rng(0)
    pets, leaves = cut_out_pets(pets_folder), _waving(cut_out_leaves(footage))
    lobby = scenes.lobby(footage, SIZE)
    lab, yard = (
        cv2.resize(backdrop_of(train / clip / "video.mp4"), SIZE)
        for clip in ("sbi-humanbody2", "ucsdbs-rain")
    )
    everything = [_dummy, _roaming(pets, random), leaves, _light]
    composed: list[tuple[str, Picture, list[Layer]]] = [
        ("pets indoors", lab, [_roaming(pets, random)]),
        ("pets and leaves outdoors", yard, [_roaming(pets, random), leaves]),
        ("changing light", lab, [_light]),
        ("a dummy, pets and light", lobby, [_dummy, _roaming(pets, random), _light]),
        ("a dummy behind leaves, pets and light", yard, everything),
    ]
    for name, backdrop, layers in composed:
        yield name, scenes.with_noise(_composed(backdrop, layers, 600))
    for clip in _REAL_CLIPS:
        frames = list(scenes.read_clip(train / f"ucsdbs-{clip}"))[::2]  # from 10 fps
        yield (
            f"ucsdbs-{clip}",
            scenes.with_noise(islice(cycle(frames + frames[-2:0:-1]), 120 * FPS)),
        )
