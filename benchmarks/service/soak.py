"""Runs the service while its broker and streams are killed, frozen and resized."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.service import scenes
from benchmarks.service.listener import Listener
from benchmarks.service.programs import Broker, Program, RtspServer, RunningService, wait_until
from benchmarks.tables import print_table, processor

_SIZES = ((640, 360), (1280, 720), (358, 482))
_OUTAGE_SECONDS = (25, 4, 13, 18)
# What a broker needs to keep, through its own crash, the events that it has acknowledged.
_DURABLE = ("persistence true", "autosave_on_changes true", "autosave_interval 1")
_STREAMS = {"tcp": ("libx264", "tcp"), "udp": ("libx264", "udp"), "h265": ("libx265", "tcp")}


class Soak:
    """Three cameras suffer in turn. A fourth, on its own server, must never notice."""

    def __init__(self, footage: Path, folder: Path, stack: ExitStack, detector: str) -> None:
        self._videos = {
            codec: [_record(footage, folder, size, codec) for size in _SIZES]
            for codec in ("libx264", "libx265")
        }
        self._stack = stack
        self._broker = stack.enter_context(Broker(folder / "broker", *_DURABLE))
        self.listener = stack.enter_context(Listener(self._broker.port))
        self._server = stack.enter_context(RtspServer(folder / "rtsp"))
        steady = stack.enter_context(RtspServer(folder / "steady"))
        stack.enter_context(steady.feed("sub", self._videos["libx264"][0]))
        self._resizes = dict.fromkeys(_STREAMS, 0)
        self._feeds = {name: self._feed(name) for name in _STREAMS}
        cameras = {
            name: {"source": self._server.url(name), "transport": transport}
            for name, (_, transport) in _STREAMS.items()
        } | {"steady": {"source": steady.url("sub")}}
        defaults = {"detector": detector, "snapshots": True, "hold_seconds": 1}
        config = {"mqtt": self._broker.settings, "defaults": defaults, "cameras": cameras}
        self.service = stack.enter_context(RunningService(folder, config))
        self.service.wait_for_cameras()

    def faults(self) -> dict[str, Callable[[str, float], float]]:
        """Each takes a camera and an outage's length, and gives the seconds until recovery."""
        return {
            "Stream killed": self._kill_stream,
            "Broker killed": self._kill_broker,
            "Stream resized": self._resize_stream,
            "RTSP server frozen": self._freeze_server,
            "Broker frozen": self._freeze_broker,
            "Stream frozen": self._freeze_stream,
            "RTSP server killed": self._kill_server,
        }

    def _feed(self, name: str) -> Program:
        video = self._videos[_STREAMS[name][0]][self._resizes[name] % len(_SIZES)]
        return self._stack.enter_context(self._server.feed(name, video))

    def _kill_stream(self, name: str, seconds: float) -> float:
        self._feeds[name].kill()
        time.sleep(seconds)
        self._feeds[name] = self._feed(name)
        return self._cameras_recover()

    def _resize_stream(self, name: str, _: float) -> float:
        """Through every size and back, so that memory is always read at the same sizes."""
        recoveries = []
        for _size in _SIZES:
            self._resizes[name] += 1
            recoveries.append(self._kill_stream(name, 0))
            time.sleep(8)
        return max(recoveries)

    def _freeze_stream(self, name: str, seconds: float) -> float:
        self._feeds[name].freeze()
        time.sleep(seconds)
        return self._kill_stream(name, 0)  # a camera that hangs is restarted by its watchdog

    def _freeze_server(self, _: str, seconds: float) -> float:
        self._server.freeze()
        time.sleep(seconds)
        self._server.thaw()
        return self._cameras_recover()

    def _kill_server(self, _: str, seconds: float) -> float:
        self._server.kill()
        time.sleep(seconds)
        self._server.start()
        return self._cameras_recover()

    def _kill_broker(self, _: str, seconds: float) -> float:
        self._broker.kill()
        time.sleep(seconds)
        self._broker.start()
        return self._broker_recovers()

    def _freeze_broker(self, _: str, seconds: float) -> float:
        self._broker.freeze()
        time.sleep(seconds)
        self._broker.thaw()
        return self._broker_recovers()

    def _cameras_recover(self) -> float:
        """Until every camera is online and has detected on ten more frames."""
        began, before = time.monotonic(), self.service.metrics()["frames_detected"]

        def recovered() -> bool:
            for feed in self._feeds.values():
                if feed.has_exited():  # FFmpeg gives up with its server
                    feed.start()
            time.sleep(0.2)
            now = self.service.metrics()
            gained = min(now["frames_detected"][name] - before[name] for name in before)
            return gained >= 10 and all(now["camera_online"].values())

        wait_until(recovered, "the cameras", 120)
        return time.monotonic() - began

    def _broker_recovers(self) -> float:
        began = time.monotonic()
        wait_until(self.has_sent_all, "the queue to empty", 120)
        return time.monotonic() - began

    def has_sent_all(self) -> bool:
        time.sleep(0.2)
        now = self.service.metrics()
        return bool(now["broker_connected"][""] and not now["events_waiting"][""])

    def count_events(self) -> tuple[int, int, int]:
        """Raised, lost and repeated. Detection is turned off first, so that the totals rest."""
        for name in (*_STREAMS, "steady"):
            self.listener.publish(f"nvr_plugin/{name}/detect/set", "OFF")
            self.listener.wait_for(f"{name}/detect/state", "OFF")
        wait_until(self.has_sent_all, "the queue to empty")
        time.sleep(2)
        raised = round(sum(self.service.metrics()["events"].values()))
        heard = self.listener.texts("events")
        return raised, raised - len(set(heard)), len(heard) - len(set(heard))


def _record(footage: Path, folder: Path, size: tuple[int, int], codec: str) -> Path:
    backdrop = scenes.lobby(footage, size)
    frames = [backdrop] * 30 + [*scenes.walk_across(backdrop, 0.45 * size[1], 5)]
    path = folder / f"{codec}-{size[0]}.mp4"
    return scenes.record(path, scenes.with_noise(frames), 5, codec=codec)


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--minutes", default=20.0)
def main(footage: Path, detector: str, minutes: float) -> None:
    recoveries, memory = defaultdict(list), []
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        soak = Soak(footage, Path(temporary), stack, detector)
        began, faults = time.monotonic(), cycle(soak.faults().items())
        names, outages = cycle(_STREAMS), cycle(_OUTAGE_SECONDS)
        while time.monotonic() - began < 60 * minutes:
            (fault, inflict), name = next(faults), next(names)
            recoveries[fault].append(inflict(name, next(outages)))
            time.sleep(5)
            memory.append(soak.service.memory_mb())
        raised, lost, repeated = soak.count_events()
        reconnects = soak.service.metrics()["reconnects"]["steady"]
        tracebacks = soak.service.output.count("Traceback")
    click.echo(f"{processor()}; {minutes:g} minutes")
    rows = [[fault, len(times), f"{max(times):.1f}"] for fault, times in recoveries.items()]
    print_table(["Fault", "Times", "Slowest recovery, s"], rows)
    quarters = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(memory), 4))
    results = {
        "Events raised, lost, repeated": f"{raised}, {lost}, {repeated}",
        "Most memory in each quarter, MB": quarters,
        "Reconnects of the undisturbed camera": round(reconnects),
        "Tracebacks": tracebacks,
    }
    print_table(["Over the whole run", ""], results.items())


if __name__ == "__main__":
    main()
