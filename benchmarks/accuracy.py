"""Accuracy and CPU on labelled clips, with peers in the same run."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import Any

import click

from benchmarks import scenes
from benchmarks.peers import REFERENCE, Peer, open_peers, peer_options
from benchmarks.plot import plot
from benchmarks.tables import print_table, processor, share_of
from nvr_plugin import open_detector
from nvr_plugin.cli.options import PATH
from nvr_plugin.detectors.settings import MODEL_CLASSES
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.evaluation.metrics import LOWEST_SCORE
from nvr_plugin.evaluation.reports import as_json
from nvr_plugin.evaluation.scoring import (
    DetectorFactory,
    FindsPeople,
    Report,
    Scene,
    pool_scenes,
    score_scene,
)
from nvr_plugin.vision.frames import Picture

MADE_SCENES = {"quiet": (scenes.quiet, (640, 360)), "storm": (scenes.stormy, (1280, 720))}
MADE_SECONDS = 120  # from a cold start, and long enough for several sweeps
_COSTS = {"people": "people", "quiet": "quiet 640x360", "storm": "storm 720p", "ceiling": "ceiling"}
_PEER_FRAMES = 20  # a peer has no state, so each frame costs it the same


def cpu_ms(detector: FindsPeople, pictures: Iterable[Picture]) -> float:
    costs = []
    for index, picture in enumerate(pictures):
        started = time.process_time()
        detector.detect(picture, index / scenes.FPS)
        costs.append(time.process_time() - started)
    return 1000 * sum(costs) / len(costs)


def _new_detector(name: str, model: Path | None, lens: str) -> FindsPeople:
    # A detector that has no mode for a ceiling camera meets it as the peers do.
    takes_lens = lens in resolve_name(MODEL_CLASSES[name]).lenses
    return open_detector(
        name, lens=lens if takes_lens else "perspective", model=model, min_score=LOWEST_SCORE
    )


def _same_peer(peer: Peer, lens: str) -> FindsPeople:
    return peer


def measure(folder: Path, factories: dict[str, DetectorFactory], runs: int) -> dict[str, Any]:
    """Detectors take turns scene by scene, so that a drift in the machine's speed hits all."""
    clips = find_clips(folder)
    reports = {name: Report({}) for name in factories}
    for scene in pool_scenes(clips):
        click.echo(scene.name, err=True)
        scored = {name: score_scene(scene, factory) for name, factory in factories.items()}
        costs = {name: [figures.cpu_ms] for name, figures in scored.items()}
        for _, (name, factory) in product(range(1, runs), factories.items()):
            costs[name].append(_cost_again(scene, factory))
        for name, figures in scored.items():
            reports[name].scenes[scene] = replace(figures, cpu_ms=median(costs[name]))
    results = {name: as_json(report) for name, report in reports.items()}
    backdrop = scenes.backdrop_of(max(clips, key=lambda clip: clip.frame_count).video)
    for made, (make, size) in MADE_SCENES.items():
        costs = {name: [] for name in factories}
        for _, (name, factory) in product(range(runs), factories.items()):
            detector = factory("perspective")
            count = _PEER_FRAMES if isinstance(detector, Peer) else MADE_SECONDS * scenes.FPS
            costs[name].append(cpu_ms(detector, make(backdrop, size, count)))
        for name in factories:
            results[name]["groups"][made] = {"cpu_ms": median(costs[name])}
    return results


def _cost_again(scene: Scene, factory: DetectorFactory) -> float:
    clip = scene.clips[0]
    if isinstance(peer := factory(clip.lens), Peer):
        return cpu_ms(peer, (each.picture for each in islice(clip.frames(), _PEER_FRAMES)))
    return score_scene(scene, factory).cpu_ms


def _summary(results: dict[str, Any]) -> Iterator[list[object]]:
    accuracy = [
        ("people", "ap50"),
        ("people", "f1"),
        ("people", "confirmed_f1"),
        ("empty", "fppi"),
        ("ceiling", "ap50"),
    ]
    for name, result in results.items():
        groups, reference = result["groups"], results[REFERENCE]["groups"]
        costs = [
            (groups.get(g, {}).get("cpu_ms"), reference.get(g, {}).get("cpu_ms")) for g in _COSTS
        ]
        yield [
            name,
            *(groups.get(group, {}).get(figure) for group, figure in accuracy),
            *(cost and f"{cost:.2f} ({share_of(cost, peer)})" for cost, peer in costs),
        ]


def _by_scene(results: dict[str, Any]) -> Iterator[list[object]]:
    for row in zip(*(result["scenes"] for result in results.values()), strict=True):
        figures = ("fppi",) if row[0]["group"] == "empty" else ("ap50", "f1")
        cells = [" / ".join(f"{scene[figure]:.3f}" for figure in figures) for scene in row]
        yield [row[0]["name"], " / ".join(figures).upper(), *cells]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--detector",
    "names",
    type=click.Choice(list(MODEL_CLASSES)),
    multiple=True,
    default=["grid"],
    help="Ours; may repeat. `yolo` runs the file of --yolox.",
)
@click.option("--model", type=PATH, help="Other weights for `grid`.")
@click.option("--runs", default=1, type=click.IntRange(1), help="Cost is the median of so many.")
@click.option("--json", "json_path", type=PATH, help="Write every figure here.")
@click.option("--plot", "plot_path", type=PATH, help="Draw accuracy against CPU, as PNG or SVG.")
@peer_options
def main(
    folder: Path,
    names: tuple[str, ...],
    model: Path | None,
    runs: int,
    json_path: Path | None,
    plot_path: Path | None,
    **peer_paths: Path | None,
) -> None:
    models = {"grid": model, "yolo": peer_paths["yolox"]}
    factories: dict[str, DetectorFactory] = {
        **{name: partial(_new_detector, name, models.get(name)) for name in names},
        **{name: partial(_same_peer, peer) for name, peer in open_peers(peer_paths).items()},
    }
    results = measure(folder, factories, runs)
    click.echo(f"One thread of {processor()}. CPU is ms a frame, and its share of {REFERENCE}'s.")
    accuracy = ["People AP50", "People F1", "Confirmed F1", "Empty FPPI", "Ceiling AP50"]
    costs = [f"CPU, {each}" for each in _COSTS.values()]
    print_table(["Detector", *accuracy, *costs], _summary(results))
    print_table(["Scene", "Figure", *results], _by_scene(results))
    if json_path:
        record = {"format_version": 1, "processor": processor(), "detectors": results}
        json_path.write_text(json.dumps(record, indent=1))
    if plot_path:
        plot({name: each["groups"]["people"] for name, each in results.items()}, names, plot_path)


if __name__ == "__main__":
    main()
