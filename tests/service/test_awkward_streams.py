"""Cameras that lock accounts, freeze, rarely send a keyframe, or speak HLS and RTMP."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from benchmarks.service.programs import LOOPBACK, Program, free_port, wait_until
from nvr_plugin.service import freezing, logins, retry
from nvr_plugin.service.logins import Account
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source


@pytest.fixture
def source(running):
    @contextmanager
    def reading(name, config, account):
        source = Source(name, config, account or Account())
        source.start()
        yield source
        source.stop()

    return lambda url, name="porch", account=None, **settings: running(
        reading(name, CameraConfig(source=url, **settings), account)
    )


@pytest.fixture
def camera(program, rtsp_server, running, tmp_path):
    """Encodes one of FFmpeg's test pictures live, and returns the server."""

    def start(picture, keyframe_every, **settings):
        server = rtsp_server(**settings)
        words = f"-v error -re -f lavfi -i {picture} -c:v libx264 -preset ultrafast -qp 20"
        words += f" -pix_fmt yuv420p -g {keyframe_every} -f rtsp -rtsp_transport tcp"
        command = [program("ffmpeg"), *words.split(), server.url("sub")]
        running(Program(command, tmp_path / "camera.log"))
        wait_until(lambda: "is publishing" in server.output or "available" in server.output, "it")
        return server

    return start


def test_cameras_that_share_a_wrong_password_try_it_three_times_in_all(source, monkeypatch, caplog):
    tries = []

    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            tries.extend(self.headers.get_all("Authorization", []))
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

    monkeypatch.setattr(retry, "FIRST_SECONDS", 0.01)
    with ThreadingHTTPServer((LOOPBACK, 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        account, url = Account(), f"http://me:wrong@{LOOPBACK}:{server.server_port}/"
        for channel in range(8):
            source(f"{url}{channel}", f"channel {channel}", account)
        wait_until(lambda: "one every 15 minutes" in caplog.text, "the cause")
        time.sleep(1.5)
        assert len(tries) == 3
        monkeypatch.setattr(logins, "PAUSE_SECONDS", 1)
        wait_until(lambda: len(tries) > 3, "a later try")
        assert len(tries) == 4
        server.shutdown()


def test_one_cameras_typo_keeps_no_other_out_but_a_changed_password_stops_all():
    account = Account()

    def attempt(camera, password, accepted):
        if allowed := account.begin(camera):
            account.end(camera, password, accepted)
        return allowed

    assert all(attempt(camera, "right", True) for camera in "abcde")
    assert [attempt("typo", "wrong", False) for _ in range(5)] == [True] * 3 + [False] * 2
    assert attempt("a", "right", None) and attempt("a", "right", True)
    assert [attempt(camera, "right", False) for camera in "abcde"] == [True] + [False] * 4


def test_cameras_do_not_queue_behind_a_password_that_has_just_got_in(monkeypatch):
    def admitted(password):
        account = Account()
        account.begin("first", "right")
        account.end("first", "right", True)
        return sum(account.begin(f"channel {number}", password) for number in range(100))

    assert [admitted("right"), admitted("other"), admitted(None)] == [100, 3, 3]
    monkeypatch.setattr(logins, "PROVEN_SECONDS", 0)
    assert admitted("right") == 3


def test_a_rare_keyframe_is_waited_for_and_named(source, camera, caplog):
    server = camera("testsrc=s=160x90:r=10", keyframe_every=80)
    time.sleep(1)
    reader = source(server.url("sub"), timeout_seconds=1)
    wait_until(lambda: "smart codec" in (reader.problem or ""), "the cause for the page")
    wait_until(lambda: reader.decoded and not reader.problem, "a picture")
    assert "smart codec" in caplog.text and "trying again" not in caplog.text


@pytest.mark.parametrize(
    ("picture", "is_frozen"),
    [
        ("smptebars=s=160x90:r=10", True),
        ("smptebars=s=160x90:r=10,noise=alls=3:allf=t", False),
        ("color=black:s=160x90:r=10", False),
    ],
    ids=["frozen", "still", "dark"],
)
def test_a_frozen_picture_is_reported_and_left_out(
    source, camera, monkeypatch, caplog, picture, is_frozen
):
    monkeypatch.setattr(freezing, "FROZEN_SECONDS", 2)
    reader = source(camera(picture, keyframe_every=6).url("sub"))
    wait_until(lambda: reader.decoded > 70, "seven seconds of it")
    assert ("has been frozen" in caplog.text, reader.reconnects > 0) == (is_frozen, is_frozen)
    assert ("frozen" in (reader.problem or "")) == is_frozen
    reader.frames.take(0)
    assert (reader.frames.take(1.5) is None) == is_frozen


@pytest.mark.parametrize("protocol", ["hls", "rtmp"])
def test_frames_come_at_the_set_rate(source, camera, protocol):
    address = f"{LOOPBACK}:{free_port()}"
    settings = {protocol: True, f"{protocol}Address": address}
    camera("testsrc=s=160x90:r=15", 30, hlsVariant="mpegts", hlsAlwaysRemux=True, **settings)
    reader = source(
        f"rtmp://{address}/sub" if protocol == "rtmp" else f"http://{address}/sub/index.m3u8"
    )
    taken = [wait_until(lambda: reader.frames.take(1), "a frame")[0].seconds for _ in range(30)]
    assert np.median(np.diff(taken)) == pytest.approx(0.2, abs=0.08)
