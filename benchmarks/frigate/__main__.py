"""Accuracy and CPU through Frigate's own frame loop: its motion, regions, filters and tracker."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from benchmarks.frigate.sandbox import PLUGIN_ENTRY, Sandbox, export_sections
from benchmarks.objects.cars import MovingCars
from benchmarks.peers import FILE
from benchmarks.processes import NVR_PLUGIN
from benchmarks.tables import print_table, processor, share_of
from nvr_plugin.evaluation.clips import Clip, read_clip
from nvr_plugin.evaluation.metrics import Figures, Tally

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NAMES = {
    "stock": "Stock, with YOLOv9-t",
    "plugin": "The plugin",
    "people": "The plugin for people, and stock for the rest",
    "crops": "Crops, as `serve` answers them",
    "export": "The plain ONNX export",
}


def _play(
    sandbox: Sandbox, clip: Clip, labels: list[str], route: str, *words: object, **sections: Any
) -> Figures:
    detect = {"enabled": True, "fps": max(1, round(clip.fps))}
    sandbox.configure({"camera": (Path("/video.mp4"), labels)}, detect=detect, **sections)
    inside = ("-m", "benchmarks.frigate.inside", route, "/video.mp4", "/config/result.json")
    if (run := sandbox.run_python(*inside, *words)).returncode:
        raise click.ClickException(run.stdout)
    result = json.loads((sandbox.config / "result.json").read_text())
    tally = Tally()
    for number, known in clip.read_labels().items():
        own = [row for label, *row in result["boxes"][number - 1] if label == labels[0]]
        rows = np.reshape(own, (-1, 5))
        tally.add_boxes(rows[:, :4], rows[:, 4], known)
    return replace(tally.figures(), cpu_ms=1000 * result["cpu_seconds"] / len(result["boxes"]))


def _routes(
    sandbox: Sandbox, clip: Clip, labels: list[str], export: Path | None
) -> Iterator[tuple[str, Figures]]:
    play = partial(_play, sandbox, clip, labels)
    ours, bgr = {"detectors": PLUGIN_ENTRY}, {"input_pixel_format": "bgr"}
    yield "stock", play("stock", "/yolo.tflite", model=bgr, **ours)
    yield "plugin", play("plugin", **ours)
    if labels != ["person"]:
        yield "people", play("people", "/yolo.tflite", model=bgr, **ours)
        return
    yield "crops", play("crops", **ours)
    if export:
        sandbox.mount(export, "/export.onnx")
        yield "export", play("export", **export_sections("/export.onnx"))


def _rows(routes: Iterator[tuple[str, Figures]]) -> Iterator[list[object]]:
    stock_ms = 0.0
    for route, each in routes:
        stock_ms = stock_ms or each.cpu_ms
        cost = f"{each.cpu_ms:.1f} ({share_of(each.cpu_ms, stock_ms)})"
        yield [NAMES[route], each.ap50, each.recall, each.f1, each.fppi, cost]


@click.command(help=__doc__)
@click.argument("clip_folder", type=FOLDER)
@click.option("--checkout", type=FOLDER, required=True, help="Frigate's source.")
@click.option("--python", required=True, help="A Python with Frigate's requirements.")
@click.option("--yolov9t", type=FILE, required=True, help="Scrypted's int8 model for 320x320.")
@click.option("--export", type=FILE, help="What `model-export frigate` wrote.")
@click.option("--track", default="person", help="Labels, with commas. The first is scored.")
def main(
    clip_folder: Path, checkout: Path, python: str, yolov9t: Path, export: Path | None, track: str
) -> None:
    clip, labels = read_clip(clip_folder), track.split(",")
    if labels[0] == "car":
        clip = MovingCars(**vars(clip))
    with TemporaryDirectory() as folder:
        sandbox = Sandbox(checkout, python, Path(folder))
        install = [str(NVR_PLUGIN), "frigate", str(sandbox.config), "--camera", "camera"]
        sandbox.follow(subprocess.check_output(install, text=True))
        (sandbox.config / "nvr-plugin.yml").write_text(
            f"cameras: {{camera: {{objects: {labels}}}}}"
        )
        sandbox.mount(Path(__file__).parents[1], "/opt/frigate/benchmarks")
        sandbox.mount(clip.video, "/video.mp4")
        sandbox.mount(yolov9t, "/yolo.tflite")
        click.echo(f"{clip.name} on {processor()}. CPU is the camera's and the detector's.")
        headings = ["Route", "AP50", "Recall", "F1", "FPPI", "CPU ms a frame"]
        print_table(headings, _rows(_routes(sandbox, clip, labels, export)))


if __name__ == "__main__":
    main()
