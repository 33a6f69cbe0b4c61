"""Runs the service while it, its broker and its streams are killed, frozen and changed."""

import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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
        self._cameras: dict[str, dict[str, Any]] = {
            name: camera | {"lines": {"gate": [[0.5, 1], [0.5, 0]]}}
            for name, camera in cameras.items()
        }
        self._config = {
            "mqtt": self._broker.settings,
            "history": {"pictures": True},
            "defaults": {"detector": detector, "snapshots": True, "hold_seconds": 1},
            "cameras": self._cameras,
        }
        self._ended_runs: Counter[str] = Counter()
        self.service = stack.enter_context(RunningService(folder, self._config))
        self.service.wait_for_cameras()

    def faults(self) -> dict[str, Callable[[str, float], float]]:
        """Each takes a camera and an outage's length, and gives the seconds until recovery."""
        return {
            "Stream killed": self._kill_stream,
            "Broker killed": self._kill_broker,
            "Reloaded": self._reload,
            "Stream resized": self._resize_stream,
            "RTSP server frozen": self._freeze_server,
            "Broker frozen": self._freeze_broker,
            "Service killed": self._kill_service,
            "Stream frozen": self._freeze_stream,
            "RTSP server killed": self._kill_server,
            "Saved from the page": self._save_from_the_page,
        }

    def _feed(self, name: str) -> Program:
        video = self._videos[_STREAMS[name][0]][self._resizes[name] % len(_SIZES)]
        return self._stack.enter_context(self._server.feed(name, video))

    def _reload(self, name: str, _: float) -> float:
        """One more camera and another rate, then a file with a fault, then the first again."""
        changed = {name: self._cameras[name] | {"fps": 4}, "extra": self._cameras["steady"]}
        recoveries = []
        for cameras in (self._cameras | changed, {name: {"sorce": "slip"}}, self._cameras):
            self.service.configure(self._config | {"cameras": cameras})
            self.service.reload()
            recoveries.append(self._cameras_recover())
        return max(recoveries)

    def _save_from_the_page(self, name: str, seconds: float) -> float:
        gate = {"was": "gate", "name": "gate", "points": self._cameras[name]["lines"]["gate"]}
        corner = {"points": [[0, 0], [seconds / 100, 0], [0, 0.1]]}
        shapes = {"lines": [gate], "masks": [corner], "zones": [corner | {"name": "corner"}]}
        status, answer = self.service.save_shapes(name, **shapes)
        assert status == 200, answer
        return self._cameras_recover()

    def _kill_service(self, _: str, seconds: float) -> float:
        self._ended_runs = self.steady_losses()
        self.service.kill()
        time.sleep(seconds)
        began = time.monotonic()
        self.service.start()
        self._cameras_recover()
        return time.monotonic() - began

    def steady_losses(self) -> Counter[str]:
        """Over every run of the service."""
        now = self.service.metrics()
        losses = {key: round(now[key]["steady"]) for key in ("reconnects", "frames_skipped")}
        return self._ended_runs + Counter(losses)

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

    def audit(self) -> dict[str, object]:
        """Detection is turned off first, so that every visit has ended.

        A killed service forgets how many events it raised. But an event's `before` is the `after`
        of the one before it, so a loss shows as a break in that chain.
        """
        for name in self._cameras:
            self.listener.publish(f"nvr_plugin/{name}/detect/set", "OFF")
            self.listener.wait_for(f"{name}/detect/state", "OFF")
        wait_until(self.has_sent_all, "the queue to empty")
        time.sleep(2)
        heard, visits = self.listener.texts("events"), defaultdict(list)
        for event in map(json.loads, dict.fromkeys(heard)):
            visits[event["after"]["id"]].append(event)
        whole = [v for v in visits.values() if (v[0]["type"], v[-1]["type"]) == ("new", "end")]
        breaks = sum(a["after"] != b["before"] for v in whole for a, b in pairwise(v))
        recorded = {visit["id"] for visit in self.service.visits()}
        lines = [f"{name}/lines/gate/person/in" for name in self._cameras]
        totals = [[*map(int, self.listener.texts(topic))] for topic in lines]
        falls = sum(a > b for total in totals for a, b in pairwise(total))
        return {
            "Events heard, and repeated": f"{len(set(heard))}, {len(heard) - len(set(heard))}",
            "Visits, and those without new or end": f"{len(visits)}, {len(visits) - len(whole)}",
            "Breaks in a visit's chain of events": breaks,
            "Visits only in the events, only in the history": (
                f"{len(visits.keys() - recorded)}, {len(recorded - visits.keys())}"
            ),
            "Crossings, and times that a total fell": f"{sum(t[-1] for t in totals)}, {falls}",
        }


def _record(footage: Path, folder: Path, size: tuple[int, int], codec: str) -> Path:
    backdrop = scenes.lobby(footage, size)
    frames = [backdrop] * 30 + [*scenes.walk_across(backdrop, 0.45 * size[1], 5)]
    path = folder / f"{codec}-{size[0]}.mp4"
    return scenes.record(path, scenes.with_noise(frames), 5, codec=codec)


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--minutes", default=20.0)
@click.option(
    "--only", default="", help="A pattern for the faults' names, such as 'Reload|Service'."
)
def main(footage: Path, detector: str, minutes: float, only: str) -> None:
    recoveries, memory = defaultdict(list), []
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        soak = Soak(footage, Path(temporary), stack, detector)
        faults = cycle([fault for fault in soak.faults().items() if re.search(only, fault[0])])
        began = time.monotonic()
        names, outages = cycle(_STREAMS), cycle(_OUTAGE_SECONDS)
        while time.monotonic() - began < 60 * minutes:
            (fault, inflict), name = next(faults), next(names)
            recoveries[fault].append(inflict(name, next(outages)))
            time.sleep(5)
            memory.append(soak.service.memory_mb())
        audit, steady = soak.audit(), soak.steady_losses()
        tracebacks = soak.service.output.count("Traceback")
    click.echo(f"{processor()}; {minutes:g} minutes")
    rows = [[fault, len(times), f"{max(times):.1f}"] for fault, times in recoveries.items()]
    print_table(["Fault", "Times", "Slowest recovery, s"], rows)
    quarters = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(memory), 4))
    results = audit | {
        "Most memory in each quarter, MB": quarters,
        "Reconnects of the undisturbed camera": steady["reconnects"],
        "Frames that it skipped": steady["frames_skipped"],
        "Tracebacks": tracebacks,
    }
    print_table(["Over the whole run", ""], results.items())


if __name__ == "__main__":
    main()
