"""Cars, dogs and cats: accuracy and CPU with all four labels, beside YOLO11n."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

import click
import cv2
import numpy as np

from benchmarks.objects import composing
from benchmarks.objects.cars import MovingCars
from benchmarks.peers import FILE, REFERENCE, LiteRtYolo
from benchmarks.scenes import backdrop_of
from benchmarks.service.distractions import cut_out_pets
from benchmarks.service.scenes import with_noise
from benchmarks.tables import print_table, processor, share_of
from nvr_plugin import Detector, open_detector
from nvr_plugin.evaluation.clips import Clip, find_clips, read_clip
from nvr_plugin.evaluation.metrics import LOWEST_SCORE, Figures
from nvr_plugin.evaluation.scoring import pool_scenes, score_scene
from nvr_plugin.steps import Moment
from nvr_plugin.vision.frames import Picture
from nvr_plugin.vision.labels import LABELS
from nvr_plugin.visits import Visits

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

_BACKDROPS = "sbi-humanbody2", "sbi-ibmtest2", "ucsdbs-rain"  # held back from training


def _ours(model: Path | None, min_score: float = 0.5) -> Detector:
    return open_detector(objects=LABELS, model=model, min_score=min_score)


def _boxes(
    clips: list[Clip], label: str, model: Path | None, peer: LiteRtYolo
) -> list[list[object]]:
    def row(name: str, pairs: list[tuple[Figures, ...]]) -> list[object]:
        ap50, f1, cpu_ms = (
            [fmean(getattr(pair[side], figure) for pair in pairs) for side in (0, 1)]
            for figure in ("ap50", "f1", "cpu_ms")
        )
        cost = f"{cpu_ms[0]:.2f} ({share_of(*cpu_ms)})"
        return [name, *(f"{ours:.3f} / {other:.3f}" for ours, other in (ap50, f1)), cost]

    factories = (lambda lens: _ours(model, LOWEST_SCORE)), (lambda lens: peer)
    scores = {
        scene.name: tuple(score_scene(scene, each, label=label) for each in factories)
        for scene in pool_scenes(clips)
        if scene.group == "people"
    }
    scenes = [row(name, [pair]) for name, pair in scores.items() if label != "person"]
    return [*scenes, row(f"Mean, {label}", [*scores.values()])]


def _visits(frames: Iterable[Picture], model: Path | None) -> tuple[Counter[str], Counter[str]]:
    """By label: how many visits began, and for how many seconds one was open."""
    detector, visits = _ours(model), {label: Visits("camera") for label in LABELS}
    begun, seconds = Counter[str](), Counter[str]()
    for index, frame in enumerate(frames):
        moment = Moment(*[index / composing.FPS] * 2)
        found = detector.detect(frame, moment.monotonic)
        for label, own in visits.items():
            changes = own.update(found.only(label), frame.shape[1::-1], moment)
            begun[label] += sum(change.type == "new" for change in changes)
            seconds[label] += bool(own.count) and index % composing.FPS == 0
    return +begun, seconds


def _pets(backdrops: list[Picture], folder: Path, model: Path | None) -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    for label in "dog", "cat":
        seen = [
            _visits(with_noise(composing.pet_visit(backdrop, pet, random)), model)[0]
            for pet in cut_out_pets(folder, [label])
            for backdrop in backdrops
        ]
        right = sum(set(each) - {"person"} == {label} for each in seen)
        missed, as_person = sum(not each for each in seen), sum("person" in each for each in seen)
        yield [label, len(seen), right, missed, as_person]


@click.command(help=__doc__)
@click.argument("footage", type=FOLDER)
@click.option("--cars", required=True, type=FOLDER, help="Clips from `label --label car`.")
@click.option("--pets", required=True, type=FOLDER, help="The test split of the cats and dogs.")
@click.option("--yolo11n", required=True, type=FILE, help="Path of its int8 .tflite file.")
@click.option("--model", type=FOLDER, help="Other weights.")
@click.option("--only", multiple=True, type=click.Choice(["cars", "people", "pets", "parked"]))
def main(
    footage: Path, cars: Path, pets: Path, yolo11n: Path, model: Path | None, only: tuple[str, ...]
) -> None:
    click.echo(f"One thread of {processor()}. Each pair is ours / {REFERENCE}'s.")
    peer, wanted = LiteRtYolo(yolo11n, objects=LABELS), only or ("cars", "people", "pets", "parked")
    roads: list[Clip] = [MovingCars(**vars(clip)) for clip in find_clips(cars)]
    backdrops = [
        cv2.resize(backdrop_of(footage / "train" / name / "video.mp4"), composing.SIZE)
        for name in _BACKDROPS
    ]
    rows = _boxes(roads, "car", model, peer) if "cars" in wanted else []
    if "people" in wanted:
        rows += _boxes(find_clips(footage / "val"), "person", model, peer)
    if rows:
        print_table(["Boxes", "AP50", "F1", "CPU ms"], rows)
    if "pets" in wanted:
        headings = ["Composed", "Visits", "Under that label alone", "Missed", "Also as a person"]
        print_table(headings, _pets(backdrops, pets, model))
        frames = (each.picture for each in read_clip(footage / "visits" / "ir-puppy-pen").frames())
        click.echo(f"Visits in ir-puppy-pen: {dict(_visits(frames, model)[0])}")
    if "parked" in wanted:
        car = max(map(composing.largest_car, roads), key=np.size)
        for arrives, name in (True, "arrives and leaves"), (False, "is always there"):
            day = with_noise(composing.parked_day(backdrops[-1], car, arrives))
            begun, seconds = _visits(day, model)
            click.echo(f"A car that {name}: {dict(begun)}; present for {seconds['car']} s")


if __name__ == "__main__":
    main()
