"""`model-export render`: synthetic people, as cut-outs or in whole labelled clips."""

import zlib
from pathlib import Path
from typing import get_args

import click
import cv2
import numpy as np
from tqdm import trange

from model_export.data.corpus import write_part
from model_export.rendering.actors import random_cast
from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.clips import write_clip
from model_export.rendering.cutouts import VIEWS, grey_png, random_cutout
from model_export.rendering.demo import write_demo
from model_export.rendering.pets import random_pet
from model_export.rendering.replay import replay_sets
from model_export.rendering.rooms import random_room
from model_export.rendering.samples import sample_cutouts
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.lens import LensName

_PET_PX = 96

bodies_option = click.option(
    "--bodies",
    "wheel",
    required=True,
    type=click.Path(path_type=Path),
    help="The anny wheel, from: pip download --no-deps anny==0.6.2",
)
seed_option = click.option("--seed", default=0, show_default=True, type=click.IntRange(0))


def random_stream(purpose: str, seed: int, index: int) -> np.random.Generator:
    """Streams differ by purpose, so no body of a cut-out comes back in a clip."""
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed, index])


@click.group()
def command() -> None:
    """Render synthetic people for training and tests."""


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@bodies_option
@click.option("--view", type=click.Choice(list(VIEWS)), default="side", show_default=True)
@click.option("--count", default=3000, show_default=True, type=click.IntRange(1))
@click.option(
    "--size",
    default=96,
    show_default=True,
    type=click.IntRange(16, 1024),
    help="Longest side in pixels.",
)
@seed_option
def cutouts(folder: Path, wheel: Path, view: str, count: int, size: int, seed: int) -> None:
    """Write people on a clear ground to FOLDER, as POSE-SEED-NUMBER.png."""
    library = BodyLibrary(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    for index in trange(count, unit="person", disable=None):
        pose, cutout = random_cutout(library, VIEWS[view], random_stream(view, seed, index), size)
        write_atomically(folder / f"{pose}-{seed}-{index:05}.png", grey_png(cutout))


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", default=800, show_default=True, type=click.IntRange(1), help="Of each.")
@seed_option
def pets(folder: Path, count: int, seed: int) -> None:
    """Write dogs and cats, seen from above on a clear ground, to FOLDER/dog and FOLDER/cat."""
    for label in "dog", "cat":
        (folder / label).mkdir(parents=True, exist_ok=True)
        for index in trange(count, unit=label, disable=None):
            pet = random_pet(label == "cat", random_stream(label, seed, index), _PET_PX)
            png = cv2.imencode(".png", pet)[1].tobytes()
            write_atomically(folder / label / f"{seed}-{index:05}.png", png)


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@bodies_option
@click.option(
    "--lens",
    type=click.Choice(get_args(LensName)),
    default="fisheye",
    show_default=True,
)
@click.option(
    "--count",
    default=8,
    show_default=True,
    type=click.IntRange(1),
    help="How many clips.",
)
@click.option("--seconds", default=12, show_default=True, type=click.IntRange(1, 600))
@click.option(
    "--walking",
    default=(1, 4),
    show_default=True,
    type=(click.IntRange(0, 20),) * 2,
    help="Fewest and most people who walk.",
)
@click.option(
    "--resting",
    default=(0, 2),
    show_default=True,
    type=(click.IntRange(0, 20),) * 2,
    help="Fewest and most people who sit, crouch or lie.",
)
@click.option(
    "--room-seed",
    default=0,
    show_default=True,
    type=click.IntRange(0),
    help="Picks the rooms; --seed picks the people.",
)
@click.option("--one-room", is_flag=True, help="Film every clip in the first room.")
@click.option("--low", is_flag=True, help="Small rooms with low ceilings, where people look large.")
@click.option("--empty-start", is_flag=True, help="Nobody is there in the first second.")
@seed_option
def clips(
    folder: Path,
    wheel: Path,
    lens: str,
    count: int,
    seconds: int,
    walking: tuple[int, int],
    resting: tuple[int, int],
    room_seed: int,
    one_room: bool,
    low: bool,
    empty_start: bool,
    seed: int,
) -> None:
    """Write labelled clips of furnished rooms, seen from the ceiling, to FOLDER."""
    library = BodyLibrary(wheel)
    for index in trange(count, unit="clip", disable=None):
        room_stream = random_stream(f"{lens} room", room_seed, 0 if one_room else index)
        room = random_room(room_stream, lens, low)
        rng = random_stream(f"{lens} people", seed, index)
        walkers, resters = (
            int(rng.integers(min(span), max(span) + 1)) for span in (walking, resting)
        )
        cast = random_cast(library, room, rng, walkers, resters, seconds, empty_start)
        write_clip(
            folder / f"{lens}-room{room_seed}-people{seed}-{index:03}", room, cast, seconds, rng
        )


@command.command()
@click.argument("video", type=click.Path(dir_okay=False, path_type=Path))
@bodies_option
@seed_option
def demo(video: Path, wheel: Path, seed: int) -> None:
    """Write the clip that `nvr-plugin demo` plays to VIDEO."""
    write_demo(video, BodyLibrary(wheel), random_stream("demo", seed, 0))


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@bodies_option
@seed_option
def samples(folder: Path, wheel: Path, seed: int) -> None:
    """Write the few colour cut-outs that the tests paste into their scenes to FOLDER."""
    library = BodyLibrary(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    for name, cutout in sample_cutouts(library, random_stream("samples", seed, 0)):
        write_atomically(folder / f"{name}.png", cv2.imencode(".png", cutout)[1].tobytes())


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@bodies_option
@seed_option
def replay(folder: Path, wheel: Path, seed: int) -> None:
    """Write the people and rooms that `model-export adapt` replays and checks on to FOLDER."""
    library = BodyLibrary(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rendered in replay_sets(library, lambda name: random_stream(name, seed, 0)):
        write_part(folder, f"{name}.0", rendered)
