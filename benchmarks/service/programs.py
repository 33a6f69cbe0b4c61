"""Mosquitto, MediaMTX, FFmpeg and the service itself, as child processes on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from prometheus_client.parser import text_string_to_metric_families

LOOPBACK = "127.0.0.1"
Result = TypeVar("Result")


class MissingProgramError(Exception):
    pass


def find_program(name: str) -> str:
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    raise MissingProgramError(f"{name} is not on PATH")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def free_rtp_port() -> int:
    """RTP takes an even UDP port, and RTCP the next."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((LOOPBACK, 0))
            if (port := int(probe.getsockname()[1])) % 2 == 0:
                return port


def wait_until(condition: Callable[[], Result], what: str, seconds: float = 40) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.03)
    return result


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Program:
    """Can be killed, frozen and started again. All its output goes to one file."""

    def __init__(self, command: Sequence[object], log: Path, port: int | None = None) -> None:
        self.command, self._log, self._port = [str(word) for word in command], log, port
        self.process: subprocess.Popen[bytes] | None = None
        log.parent.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> Self:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self._log.parent
            )
        if port := self._port:
            wait_until(lambda: self.has_exited() or is_listening(port), f"port {port}")
            if self.has_exited():
                raise RuntimeError(f"{self.command[0]} did not start: {self.output}")
        return self

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def stop(self, number: int = signal.SIGTERM) -> int | None:
        self._signal(number)
        return self.process.wait(30) if self.process else None

    def hang_up(self) -> None:
        self._signal(signal.SIGHUP)

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def cpu_seconds(self) -> float:
        return float(sum(self._usage().cpu_times()[:2]))

    def memory_mb(self) -> float:
        return float(self._usage().memory_info().rss / 1e6)

    def _usage(self) -> psutil.Process:
        assert self.process
        return psutil.Process(self.process.pid)

    def has_exited(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def _signal(self, number: int) -> None:
        if self.process:
            self.process.send_signal(number)


class Broker(Program):
    """Mosquitto. `settings` are lines of its configuration."""

    def __init__(self, folder: Path, *settings: str) -> None:
        self.port = free_port()
        config = folder / "mosquitto.conf"
        command = [find_program("mosquitto"), "-c", config]
        super().__init__(command, folder / "mosquitto.log", self.port)
        lines = [f"listener {self.port} {LOOPBACK}", "set_tcp_nodelay true", *settings]
        if not any(line.startswith("password_file") for line in settings):
            lines.append("allow_anonymous true")
        if os.geteuid() == 0:
            lines.append("user root")  # or it becomes a user who cannot read this folder
        config.write_text("\n".join(lines) + "\n")

    @property
    def settings(self) -> dict[str, Any]:
        return {"host": LOOPBACK, "port": self.port}


class RtspServer(Program):
    """MediaMTX with nothing but RTSP. `settings` replace keys of its configuration."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        self.port, rtp = free_port(), free_rtp_port()
        self._folder, config = folder, folder / "mediamtx.yml"
        super().__init__([find_program("mediamtx"), config], folder / "mediamtx.log", self.port)
        defaults = {
            "rtspAddress": f"{LOOPBACK}:{self.port}",
            "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"{LOOPBACK}:{rtp}",
            "rtcpAddress": f"{LOOPBACK}:{rtp + 1}",
            "paths": {"all_others": {}},
        } | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        config.write_text(json.dumps(defaults | settings))

    def url(self, path: str) -> str:
        return f"rtsp://{LOOPBACK}:{self.port}/{path}"

    def feed(self, path: str, video: Path, transport: str = "tcp") -> Program:
        """An FFmpeg that plays a video to `path` for ever, once it is started."""
        output = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", transport, self.url(path)]
        return Program([*play_forever(video), *output], self._folder / f"feed-{path}.log")


def play_forever(video: Path) -> list[object]:
    return [find_program("ffmpeg"), "-v", "error", "-re", "-stream_loop", "-1", "-i", video]


class RunningService(Program):
    """`nvr-plugin run`, with the live page on a free port."""

    ENTRY = "from nvr_plugin.cli.main import main; main()"

    def __init__(self, folder: Path, config: dict[str, Any], *options: str) -> None:
        self.port = free_port()
        self.config_file = folder / "config.yaml"
        command = [sys.executable, "-c", self.ENTRY, "run", self.config_file, *options]
        super().__init__(command, folder / "service.log", self.port)
        self.configure(config)

    def configure(self, config: dict[str, Any]) -> None:
        web = {"port": self.port} | config.get("web", {})
        text = json.dumps(config | {"web": web}, default=str, ensure_ascii=False)
        self.config_file.write_text(text)

    def reload(self) -> None:
        """Returns once the service has taken the file, or refused it."""
        before = self.output.count(" reloaded\n")
        self.hang_up()
        wait_until(lambda: self.output.count(" reloaded\n") > before, "the reload")

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def get(self, path: str) -> bytes:
        with urllib.request.urlopen(self.url + path, timeout=20) as response:
            return bytes(response.read())

    def status(self) -> Any:
        return json.loads(self.get("/cameras"))

    def camera(self, name: str) -> Any:
        return next(camera for camera in self.status()["cameras"] if camera["name"] == name)

    def visits(self, **query: object) -> list[Any]:
        """Every page of the history."""
        page = json.loads(self.get(f"/visits?{urllib.parse.urlencode(query)}"))
        if not page["has_more"]:
            return list(page["visits"])
        last = page["visits"][-1]
        older = query | {"before": last["start_time"], "before_id": last["id"]}
        return [*page["visits"], *self.visits(**older)]

    def send(self, path: str, body: object = None, method: str = "POST") -> tuple[int, bytes]:
        """As the page does. Gives the status and the body, of a refusal too."""
        headers = {"X-Nvr-Plugin": "1"}
        request = urllib.request.Request(
            self.url + path, json.dumps(body).encode(), headers, method=method
        )
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def save_shapes(self, name: str, **shapes: list[Any]) -> tuple[int, bytes]:
        """The camera keeps no shape that is not given."""
        edit = {"camera": name, "shapes_revision": self.camera(name)["shapes_revision"]}
        return self.send("/save/shapes", edit | {"zones": [], "lines": [], "masks": []} | shapes)

    def metrics(self) -> dict[str, dict[str, float]]:
        """Values by metric, without its prefix, and then by camera."""
        return {
            family.name.removeprefix("nvr_plugin_"): {
                sample.labels.get("camera", ""): sample.value for sample in family.samples
            }
            for family in text_string_to_metric_families(self.get("/metrics").decode())
        }

    def wait_for_cameras(self) -> None:
        wait_until(lambda: all(self.metrics()["camera_online"].values()), "every camera", 90)
