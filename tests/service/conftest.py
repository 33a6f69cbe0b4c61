import os
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.service.browser import SCREENS, chromium
from benchmarks.service.listener import Listener
from benchmarks.service.programs import (
    Broker,
    MissingProgramError,
    RtspServer,
    RunningService,
    find_program,
)
from benchmarks.service.scenes import record
from tests.videos import sliding_block


@pytest.fixture
def program():
    """The path of a program. Without it the test is skipped, but never in CI."""

    def find(name):
        try:
            return find_program(name)
        except MissingProgramError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return find


@pytest.fixture
def running():
    """Starts something, and ends it with the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def certificate(program, tmp_path):
    """A self-signed certificate for 127.0.0.1 only, and its key."""
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    return cert, key


@pytest.fixture
def broker(program, running, tmp_path):
    program("mosquitto")
    return running(Broker(tmp_path / "broker"))


@pytest.fixture
def listener(broker, running):
    return running(Listener(broker.port))


@pytest.fixture
def rtsp_server(program, running, tmp_path):
    program("mediamtx"), program("ffmpeg")
    return lambda **settings: running(RtspServer(tmp_path / "rtsp", **settings))


@pytest.fixture
def service(running, tmp_path):
    """Starts `nvr-plugin run`. The `motion` detector keeps these tests apart from the weights."""

    def start(cameras, *options, folder="service", **config):
        defaults = {"detector": "motion", "fps": 10, "hold_seconds": 0.3, "loop": True}
        config = {"defaults": defaults, "cameras": cameras} | config
        return running(RunningService(tmp_path / folder, config, *options))

    return start


@pytest.fixture(scope="session")
def crossing(tmp_path_factory):
    """Five seconds: an empty scene, a block that crosses it, and the empty scene again."""
    frames = sliding_block(40)
    return record(tmp_path_factory.mktemp("videos") / "crossing.mp4", frames + frames[:10], 10)


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    frames = [np.full((90, 160, 3), 120, np.uint8)] * 10
    return record(tmp_path_factory.mktemp("videos") / "empty.mp4", frames, 10)


@pytest.fixture
def open_page(program, running):
    """Opens an address on a laptop or a phone. An error in a script fails the test."""
    program("chromium")
    browser, errors = running(chromium()), []
    expect.set_options(timeout=30_000)

    def open_(url, screen="laptop"):
        page = browser.new_page(**SCREENS[screen])
        page.on("pageerror", errors.append)
        page.goto(url)
        return page

    yield open_
    assert errors == []
