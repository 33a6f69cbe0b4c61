"""The time from a person walking into view to their messages reaching an MQTT subscriber."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import av
import click
import numpy as np

from benchmarks.service import scenes, streams
from benchmarks.service.listener import Listener
from benchmarks.tables import print_table, processor
from nvr_plugin.vision.frames import Picture

_FPS = 15
_LEAD_IN_SECONDS = 22
_WALK_SECONDS = 3
_GAP_SECONDS = 5


def _script(backdrop: Picture, walks: int, entries: list[int]) -> Iterator[Picture]:
    """People of many sizes enter from either side. Notes the frame where each is half in view."""
    random, count = np.random.default_rng(0), _LEAD_IN_SECONDS * _FPS
    yield from [backdrop] * count
    for walk in range(walks):
        height, side = random.uniform(60, 260), slice(None, None, -1 if walk % 2 else 1)
        outside = scenes.OFFSTAGE_HEIGHTS / scenes.WALK_HEIGHTS_A_SECOND
        entries.append(count + math.ceil(outside * _FPS))
        crossing = scenes.walk_across(backdrop[:, side], height, _FPS)
        frames = [frame[:, side].copy() for frame in islice(crossing, _WALK_SECONDS * _FPS)]
        frames += [backdrop] * (_GAP_SECONDS * _FPS + int(random.integers(3)))
        count += len(frames)
        yield from frames


def _send(video: Path, url: str, sent_at: list[float]) -> None:
    """Play in real time from this process, so that each frame's moment is known."""
    with (
        av.open(str(video)) as source,
        av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as camera,
    ):
        stream, began = camera.add_stream_from_template(source.streams.video[0]), time.monotonic()
        for number, packet in enumerate(each for each in source.demux() if each.size):
            sent_at.append(began + number / _FPS)
            time.sleep(max(0, sent_at[-1] - time.monotonic()))
            packet.stream = stream
            camera.mux(packet)


def _row(name: str, heard_at: list[float], entered_at: list[float]) -> list[object]:
    """A walk with no message counts as an endless delay."""
    delays = [
        min((at - entry for at in heard_at if -0.5 < at - entry < _WALK_SECONDS), default=math.inf)
        for entry in entered_at
    ]
    ranks = np.percentile(delays, [50, 95, 100], method="inverted_cdf")
    return [name, *(f"{delay:.2f}" for delay in ranks), delays.count(math.inf)]


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--walks", default=40, help="Each takes eight seconds.")
def main(footage: Path, detector: str, walks: int) -> None:
    entries: list[int] = []
    sent_at: list[float] = []
    with TemporaryDirectory() as temporary, streams.site(Path(temporary), {}) as (broker, server):
        folder, url = Path(temporary), server.url("sub")
        frames = scenes.with_noise(_script(scenes.lobby(footage, (640, 360)), walks, entries))
        video = scenes.record(folder / "walks.mp4", frames, _FPS)
        camera = Thread(target=_send, args=(video, url, sent_at), daemon=True)
        camera.start()
        with (
            Listener(broker.port) as listener,
            streams.watching(folder, broker, [url], detector=detector, hold_seconds=1),
        ):
            camera.join()
    entered_at = [sent_at[frame] for frame in entries]
    boxes = [m.at for m in listener.on("camera_0/detections")]
    counts = [m.at for m in listener.on("camera_0/person") if m.payload != b"0"]
    click.echo(f"{processor()}; {walks} walks; seconds from half of the body being in view")
    print_table(
        ["Message", "Median", "95th percentile", "Worst", "Missed"],
        [_row("First box", boxes, entered_at), _row("Count and event", counts, entered_at)],
    )


if __name__ == "__main__":
    main()
