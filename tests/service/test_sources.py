import subprocess
import time
from contextlib import contextmanager

import av
import numpy as np
import pytest

from benchmarks.service.programs import (
    LOOPBACK,
    Program,
    free_port,
    play_forever,
    wait_until,
)
from benchmarks.service.scenes import record
from nvr_plugin.decoding import Decoder
from nvr_plugin.service import newest
from nvr_plugin.service.logins import Account
from nvr_plugin.service.retry import LONGEST_SECONDS, Backoff
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from tests.videos import sliding_block


@pytest.fixture
def source(running):
    @contextmanager
    def reading(config):
        source = Source("porch", config, Account())
        source.start()
        yield source
        source.stop()

    return lambda url, **settings: running(reading(CameraConfig(source=str(url), **settings)))


def next_picture(source):
    return wait_until(lambda: source.frames.take(1), "a frame")[0].grey()


@pytest.mark.parametrize(("codec", "transport"), [("libx264", "udp"), ("libx265", "tcp")])
def test_rtsp(source, rtsp_server, running, tmp_path, codec, transport):
    server = rtsp_server()
    running(server.feed("sub", record(tmp_path / "a.mp4", sliding_block(10), 10, codec=codec)))
    picture = next_picture(source(server.url("sub"), transport=transport))
    assert picture.shape == (180, 240)
    assert picture.mean() == pytest.approx(170, abs=3)
    assert f"reading from path 'sub', with {transport.upper()}" in server.output


def test_http_mjpeg_of_an_odd_portrait_size(source, program, running, empty, tmp_path):
    program("ffmpeg")
    url = f"http://{LOOPBACK}:{free_port()}/video"
    output = ["-vf", "scale=91:161", "-f", "mpjpeg", "-listen", 1, url]
    running(Program([*play_forever(empty), *output], tmp_path / "ffmpeg.log"))
    picture = next_picture(source(url))
    assert picture.shape == (161, 91)
    assert picture.mean() == pytest.approx(120, abs=3)


def test_an_encrypted_stream_is_verified(
    source, rtsp_server, running, certificate, empty, caplog, monkeypatch
):
    address, (cert, key) = f"{LOOPBACK}:{free_port()}", map(str, certificate)
    tls = {"rtspsAddress": address, "rtspServerCert": cert, "rtspServerKey": key}
    server = rtsp_server(rtspEncryption="optional", rtspTransports=["tcp"], **tls)
    running(server.feed("sub", empty))
    url = f"rtsps://{address}/sub"
    assert next_picture(source(url, verify_tls=False)).shape == (90, 160)
    strict = source(url)
    wait_until(lambda: "`verify_tls: false`" in caplog.text, "the advice")
    assert strict.decoded == 0
    monkeypatch.setenv("SSL_CERT_FILE", cert)
    assert next_picture(strict).shape == (90, 160)


def test_a_password_with_special_characters_logs_in(source, rtsp_server, running, empty, caplog):
    password = "p#@{}+&"
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "me", "pass": password, "permissions": [{"action": "read"}]},
    ]
    server = rtsp_server(authInternalUsers=users)
    running(server.feed("sub", empty))
    url = server.url("sub")
    source(url, username="me", password="hunter2")
    separate = source(url, username="me", password=password)
    encoded = source(url.replace("//", "//me:p%23%40%7B%7D%2B%26@"))
    assert next_picture(separate).shape == next_picture(encoded).shape == (90, 160)
    wait_until(lambda: "401" in caplog.text, "the refusal")
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(("refused", "offered"), [("udp", "tcp"), ("tcp", "udp")])
def test_a_refused_transport_is_named(
    source, rtsp_server, running, empty, caplog, refused, offered
):
    server = rtsp_server(rtspTransports=[offered])
    running(server.feed("sub", empty, offered))
    source(server.url("sub"), transport=refused)
    wait_until(lambda: f"try `transport: {offered}`" in caplog.text, "the advice")
    assert f"RTSP over {refused.upper()} failed" in caplog.text


def test_reading_and_opening_have_deadlines(source, rtsp_server, running, empty, caplog):
    server = rtsp_server()
    running(server.feed("sub", empty))
    reader = source(server.url("sub"), timeout_seconds=2)
    next_picture(reader)
    caplog.clear()
    server.freeze()
    wait_until(lambda: "no video for 2 s" in caplog.text, "a read to give up")
    wait_until(lambda: "no answer for 2 s" in caplog.text, "an open to give up")
    before = reader.decoded
    server.thaw()
    wait_until(lambda: reader.decoded > before, "the stream to come back")
    assert reader.reconnects >= 1


def test_retries_slow_down_to_a_cap_and_never_end():
    backoff = Backoff()
    pauses = [backoff.next_seconds() for _ in range(5000)]
    assert pauses == sorted(pauses)
    assert pauses[0] < pauses[-1] == LONGEST_SECONDS


def test_a_slow_decoder_drops_the_backlog(source, rtsp_server, running, empty, monkeypatch, caplog):
    decode = Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda *given: time.sleep(0.25) or decode(*given))
    server = rtsp_server()
    running(server.feed("sub", empty))
    reader = source(server.url("sub"))
    wait_until(lambda: "cannot keep up" in caplog.text, "the warning")
    before = reader.decoded
    wait_until(lambda: reader.decoded > before, "frames after the backlog")


def test_a_file_with_a_nonsense_frame_rate_plays_at_the_set_rate(source, program, empty, tmp_path):
    slow = tmp_path / "slow.mkv"  # claims a frame every 100 s
    command = [program("ffmpeg"), "-v", "error", "-itsscale", "1000", "-i", empty, "-c", "copy"]
    subprocess.run([*command, slow], check=True)
    reader = source(slow, fps=20)
    wait_until(lambda: reader.frames.closed, "the end of the file")
    assert reader.decoded == 10


def decoded_numbers(path, codec, spoil):
    """Which of 40 frames come through, with keyframes at 0 and 20, once `spoil` edits packets."""
    texture = np.random.default_rng(0).integers(0, 256, (96, 256, 3), np.uint8)
    record(path, [np.ascontiguousarray(texture[:, n : n + 128]) for n in range(40)], 10, 300, codec)
    with av.open(str(path)) as container:
        decoder = Decoder(container, "it")
        decoder.awaits_keyframe = True
        packets = [packet for packet in container.demux() if packet.size]
        numbers = {packet.pts: number for number, packet in enumerate(packets)}
        frames = [each for packet in spoil(packets) for each in decoder.decode(packet)]
        return [numbers[each.frame.pts] for each in frames if each.is_sound]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_the_grey_frames_before_a_keyframe_are_left_out(tmp_path, codec):
    assert decoded_numbers(tmp_path / "a.ts", codec, lambda all: all[5:]) == [*range(20, 40)]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_frames_built_on_a_broken_one_are_left_out(tmp_path, codec):
    def cut_short(packets):
        broken = av.Packet(bytes(packets[5])[: packets[5].size // 2])
        broken.pts, broken.stream = packets[5].pts, packets[5].stream
        return [*packets[:5], broken, *packets[7:]]

    numbers = decoded_numbers(tmp_path / "a.ts", codec, cut_short)
    assert [n for n in numbers if n != 5] == [*range(5), *range(20, 40)]


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now


@pytest.mark.parametrize(
    ("stream_fps", "expected"), [(30, 50), (15, 50), (7, 50), (5, 50), (2, 20)]
)
def test_detection_keeps_its_own_rate(monkeypatch, stream_fps, expected):
    monkeypatch.setattr(newest, "time", clock := Clock())
    frames, taken = newest.Newest(fps=5), 0
    jitter = np.random.default_rng(0).uniform(0, 0.4, 10 * stream_fps)
    for number, late in enumerate(jitter):
        clock.now = 100 + (number + late) / stream_fps
        frames.put(number)
        taken += frames.take(0) is not None
    assert taken == pytest.approx(expected, abs=1)
    assert frames.skipped == 0


def test_a_slow_detector_gets_the_newest_frame_and_the_rest_count_as_skipped(monkeypatch):
    monkeypatch.setattr(newest, "time", clock := Clock())
    frames = newest.Newest(fps=4)
    for number in range(9):
        clock.now += 0.25
        frames.put(number)
    assert frames.take(0) == (8, clock.now)
    assert frames.take(0) is None
    assert frames.skipped == 8
