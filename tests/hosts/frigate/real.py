"""A real Frigate for the tests, from checkouts outside the project. See docs/frigate.md."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.frigate.sandbox import Sandbox

CHECKOUTS = [Path(path) for path in os.environ.get("FRIGATE_CHECKOUTS", "").split(":") if path]
PYTHON = os.environ.get("FRIGATE_PYTHON", "python3")

each_checkout = pytest.mark.parametrize(
    "checkout",
    CHECKOUTS or [pytest.param(None, marks=pytest.mark.skip("FRIGATE_CHECKOUTS is not set"))],
    ids=lambda path: path and path.name,
)

# Frigate is stopped once the file `stop` appears, and the namespaces end with this script.
APP = """
printf 'user root\\nlistener 1883 127.0.0.1\\nallow_anonymous true\\n' >/tmp/mosquitto.conf
PATH=$PATH:/usr/sbin mosquitto -c /tmp/mosquitto.conf 2>/dev/null &
until mosquitto_pub -h 127.0.0.1 -t ready -n 2>/dev/null; do sleep 0.1; done
mosquitto_sub -h 127.0.0.1 -t frigate/events >/config/events.jsonl &
"$0" -u -m frigate &
frigate=$!
until [ -e /config/stop ] || ! kill -0 $frigate; do sleep 0.2; done
kill $frigate
wait $frigate
"""


class Frigate(Sandbox):
    def __init__(self, checkout, folder):
        super().__init__(checkout, PYTHON, folder)

    @contextmanager
    def running(self):
        for name in ("stop", "events.jsonl"):
            (self.config / name).unlink(missing_ok=True)
        with (self.folder / "log").open("w") as log:
            command = self.command("bash", "-c", APP, PYTHON)
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            yield
        finally:
            (self.config / "stop").touch()
            try:
                self._process.wait(60)
            finally:
                self._process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def seen(self):
        """The pairs of camera and label in `frigate/events`."""
        path = self.config / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return {
            (event["after"]["camera"], event["after"]["label"]) for event in map(json.loads, lines)
        }

    def wait_for(self, *pairs):
        deadline = time.monotonic() + 150
        while not self.seen >= set(pairs):
            assert self._process.poll() is None, self.log
            assert time.monotonic() < deadline, f"saw only {self.seen}\n{self.log}"
            time.sleep(0.5)
