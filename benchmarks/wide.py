"""The cost of each interface on made scenes: small to 4K, empty to crowded, short to long."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import click
import cv2

from benchmarks import scenes
from benchmarks.accuracy import cpu_ms
from benchmarks.peers import FILE
from benchmarks.processes import repeated, run_command, save_video
from benchmarks.serve import ROUTES, cpu_seconds
from benchmarks.serving import serving
from benchmarks.tables import print_table, processor
from nvr_plugin import People, open_detector
from nvr_plugin.detectors.settings import MODEL_CLASSES
from nvr_plugin.video import VideoFile
from nvr_plugin.vision.frames import Picture, Size

SIZES = {"320x240": (320, 240), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
CROWDS = (0, 1, 5, 50)
_FEW = 5
_PICTURES_SERVED = 20

Rows = Iterator[list[object]]


@dataclass
class Bench:
    folder: Path
    frames: int
    yolo: Path | None

    @cached_property
    def _backdrop(self) -> Picture:
        return scenes.yard()

    def scene(self, size: Size, people: int, frames: int = 0) -> Iterator[Picture]:
        return scenes.crowded(self._backdrop, size, frames or self.frames, people)

    def video(self, size: Size, frames: int = 0) -> Path:
        path = self.folder / f"{size[1]}-{frames}.mp4"
        return path if path.exists() else save_video(path, self.scene(size, _FEW, frames))


def python_api(bench: Bench) -> Rows:
    yield ["Python, CPU ms a BGR frame (people found)", *(f"{each} people" for each in CROWDS)]
    for name, size in SIZES.items():
        yield [name, *(_cost_and_count(bench.scene(size, people)) for people in CROWDS)]


def _cost_and_count(pictures: Iterator[Picture]) -> str:
    detector, counts = open_detector(), []

    class Counting:
        def detect(self, frame: Picture, timestamp: float) -> People:
            people = detector.detect(frame, timestamp)
            counts.append(len(people))
            return people

    return f"{cpu_ms(Counting(), pictures):.2f} ({fmean(counts):.1f})"


def detectors(bench: Bench) -> Rows:
    costs = [f"CPU ms a frame, {people} people" for people in (0, _FEW)]
    yield ["Detector, at 720p", *costs, "`detect` of one frame: CPU s", "Peak MB"]
    size = SIZES["720p"]
    for name in MODEL_CLASSES:
        model = bench.yolo if name == "yolo" else None
        if name == "yolo" and not model:
            continue
        frames = min(bench.frames, 20) if name == "hog" else bench.frames  # dense, so constant
        times = [
            cpu_ms(open_detector(name, model=model), bench.scene(size, people, frames))
            for people in (0, _FEW)
        ]
        options = ["--detector", name, *(["--model", model] if model else [])]
        start = run_command("detect", bench.video(size, 1), *options)
        yield [name, *(f"{each:.2f}" for each in (*times, start.cpu_seconds)), start.peak_mb]


def commands(bench: Bench) -> Rows:
    seconds = bench.frames // scenes.FPS
    lengths = f"{seconds} s", f"{10 * seconds} s"
    yield ["CPU ms a frame with start-up, peak MB", "Size", "Decoding alone", *lengths]
    for name, size in SIZES.items():
        short = bench.video(size)
        videos, decoding = {1: short, 10: repeated(short, 10)}, _decoding_ms(short)
        for command in ("detect", "eval", "calibrate") if name == "720p" else ("detect",):
            cells = []
            for times, video in videos.items():
                used = run_command(command, *_arguments(command, video, times * bench.frames))
                cost = 1000 * used.cpu_seconds / (times * bench.frames)
                cells.append(f"{cost:.1f}, {used.peak_mb}")
            yield [f"`{command}`", name, f"{decoding:.1f}", *cells]


def _arguments(command: str, video: Path, frames: int) -> list[object]:
    if command != "eval":
        return [video, "-o", video.with_suffix(f".{command}")]
    clip = video.with_suffix("")
    clip.mkdir()
    (clip / "video.mp4").symlink_to(video)
    description = {"fps": scenes.FPS, "labels": "empty", "frames": frames}
    (clip / "clip.json").write_text(json.dumps(description))
    return [clip]


def _decoding_ms(path: Path) -> float:
    started = time.process_time()
    with VideoFile(path) as video:
        frames = sum(1 for _ in video.decoded())
    return 1000 * (time.process_time() - started) / frames


def serve(bench: Bench) -> Rows:
    yield ["`serve`, CPU ms a picture", "Size", *(f"{each} people" for each in CROWDS)]
    with serving(bench.folder) as server:
        for route, connect in ROUTES.items():
            for name, size in SIZES.items():
                cells = []
                for people in CROWDS:
                    client = connect(server, list(bench.scene(size, people, _PICTURES_SERVED)))
                    started = cpu_seconds(server)
                    client()
                    cells.append(f"{1000 * (cpu_seconds(server) - started) / _PICTURES_SERVED:.1f}")
                yield [route, name, *cells]


PARTS: dict[str, Callable[[Bench], Rows]] = {
    part.__name__: part for part in (python_api, detectors, commands, serve)
}


@click.command(help=__doc__)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, default=list(PARTS))
@click.option("--seconds", default=60, help="The length of a short scene.")
@click.option("--yolo", type=FILE, help="An ONNX file for the `yolo` detector.")
def main(parts: tuple[str, ...], seconds: int, yolo: Path | None) -> None:
    cv2.setNumThreads(1)
    click.echo(f"On {processor()}, at {scenes.FPS} frames a second.")
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), seconds * scenes.FPS, yolo)
        for part in parts:
            rows = PARTS[part](bench)
            print_table([str(heading) for heading in next(rows)], rows)


if __name__ == "__main__":
    main()
