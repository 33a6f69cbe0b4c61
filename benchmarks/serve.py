"""How fast `nvr-plugin serve` answers 320x320 crops, and how well it finds people in pictures."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import click
import cv2
import numpy as np
import psutil

from benchmarks.peers import FILE, LiteRtYolo
from benchmarks.serving import HttpClient, Server, ZmqClient, form, serving
from benchmarks.tables import print_table, processor, share_of
from nvr_plugin.evaluation.clips import Clip, find_clips
from nvr_plugin.evaluation.metrics import LOWEST_SCORE
from nvr_plugin.evaluation.scoring import FindsPeople, score_clips
from nvr_plugin.hosts.crops import MIN_SCORE
from nvr_plugin.vision.frames import Picture

CLIENTS = 8
_SIDE_PX = 320
_CROPS = 300


def crops_of(clip: Clip) -> list[Picture]:
    """Squares around the first labelled person of each frame, as Frigate would cut them."""
    labels, crops = clip.read_labels(), []
    for number, _, picture in islice(clip.frames(), _CROPS):
        if number in labels and len(people := labels[number].people):
            room = np.subtract(picture.shape[1::-1], _SIDE_PX).clip(0)
            left, top = ((people[0, :2] + people[0, 2:] - _SIDE_PX) / 2).clip(0, room).astype(int)
            crop = picture[top : top + _SIDE_PX, left : left + _SIDE_PX]
            crops.append(cv2.resize(crop, (_SIDE_PX, _SIDE_PX)))
    return crops


def _times_ms(ask: Callable[[Any], object], requests: Sequence[Any]) -> list[float]:
    times = []
    for request in requests:
        started = time.perf_counter()
        ask(request)
        times.append(1000 * (time.perf_counter() - started))
    return times


def over_zmq(server: Server, pictures: Sequence[Picture]) -> Callable[[], list[float]]:
    """One client that sends every picture, and gives the time that each answer took."""
    tensors = [np.ascontiguousarray(picture[None, ..., ::-1]) for picture in pictures]

    def run() -> list[float]:
        with closing(ZmqClient(server.zmq_endpoint)) as client:
            return _times_ms(client.detect, tensors)

    return run


def over_http(server: Server, pictures: Sequence[Picture]) -> Callable[[], list[float]]:
    quality = (cv2.IMWRITE_JPEG_QUALITY, 75)  # Frigate's
    bodies = [form(image=cv2.imencode(".jpg", each, quality)[1].tobytes()) for each in pictures]

    def run() -> list[float]:
        with closing(HttpClient(server)) as client:
            return _times_ms(client.predictions, bodies)

    return run


ROUTES = {"ZMQ": over_zmq, "HTTP": over_http}


def cpu_seconds(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def _speed(server: Server, crops: list[Picture], yolo: LiteRtYolo) -> Iterator[list[object]]:
    started = time.process_time()
    yolo_ms = median(_times_ms(yolo.find, crops))
    yolo_cpu = 1000 * (time.process_time() - started) / len(crops)
    yield ["YOLOv9-t, in process", f"{yolo_cpu:.2f}", f"{yolo_ms:.2f}", None]
    for name, route in ROUTES.items():
        client, started = route(server, crops), cpu_seconds(server)
        alone = median(client())
        cpu = 1000 * (cpu_seconds(server) - started) / len(crops)
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = [pool.submit(client) for _ in range(CLIENTS)]
        yield [
            name,
            f"{cpu:.2f} ({share_of(cpu, yolo_cpu)})",
            f"{alone:.2f} ({share_of(alone, yolo_ms)})",
            f"{max(max(run.result()) for run in runs):.0f}",
        ]


def _whole_frame(server: Server, frame: Picture, timestamp: float) -> SimpleNamespace:
    body = form(image=cv2.imencode(".jpg", frame)[1].tobytes(), min_confidence=b"%f" % LOWEST_SCORE)
    names = ("x_min", "y_min", "x_max", "y_max", "confidence")
    with closing(HttpClient(server)) as client:
        rows = np.reshape([[each[n] for n in names] for each in client.predictions(body)], (-1, 5))
    return SimpleNamespace(xyxy=rows[:, :4], confidence=rows[:, 4])


def _accuracy(clips: list[Clip], name: str, detector: FindsPeople) -> list[object]:
    groups = score_clips(clips, lambda lens: detector).groups
    return [name, groups["people"].ap50, groups["people"].f1, groups["empty"].fppi]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--yolov9t", type=FILE, required=True, help="Scrypted's int8 model for 320x320.")
@click.option("--accuracy/--no-accuracy", default=True, help="Also send every clip's frames.")
def main(folder: Path, yolov9t: Path, accuracy: bool) -> None:
    cv2.setNumThreads(1)
    clips = find_clips(folder)
    crops = crops_of(max(clips, key=lambda clip: clip.frame_count))
    with TemporaryDirectory() as scratch, serving(Path(scratch)) as server:
        click.echo(f"{len(crops)} crops on {processor()}. Times are ms a crop.")
        headings = ["Route", "CPU", "Median answer", f"Slowest answer, {CLIENTS} clients"]
        print_table(headings, _speed(server, crops, LiteRtYolo(yolov9t, MIN_SCORE)))
        if accuracy:
            served = SimpleNamespace(detect=partial(_whole_frame, server))
            detectors: dict[str, FindsPeople] = {"HTTP": served, "YOLOv9-t": LiteRtYolo(yolov9t)}
            print_table(
                ["Whole frames", "People AP50", "People F1", "Empty FPPI"],
                (_accuracy(clips, name, detector) for name, detector in detectors.items()),
            )


if __name__ == "__main__":
    main()
