import json
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import nvr_plugin
from nvr_plugin.errors import InputError
from nvr_plugin.video import TruncatedVideoError, VideoFile, write_video
from tests.videos import encode, noise


def read(path, colour=True):
    with VideoFile(path) as video:
        return list(video.frames(colour))


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


@pytest.fixture
def ramp(tmp_path):
    """Black to white, on a width that leaves padding in the decoder's rows."""
    grey = np.tile(np.linspace(0, 255, 150).astype(np.uint8), (60, 1))
    cv2.imwrite(str(tmp_path / "ramp.png"), cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))
    return grey


@pytest.mark.parametrize(
    ("codec", "pixels", "levels"),
    [
        ("libx264", "yuv420p", "tv"),
        ("libx264", "yuv420p", "pc"),
        ("libx264", "yuv420p10le", "tv"),
        ("libx264", "yuv420p10le", "pc"),
        ("libvpx-vp9", "yuv420p", "pc"),
        ("mjpeg", "yuvj422p", "pc"),
        ("rawvideo", "nv12", "tv"),
        ("rawvideo", "yuyv422", "tv"),
        ("ffv1", "gray", "pc"),
        ("png", "rgb24", "pc"),
    ],
)
def test_every_format_gives_full_range_grey_and_colour(tmp_path, ramp, codec, pixels, levels):
    path = tmp_path / "ramp.mkv"
    ffmpeg(
        *("-i", tmp_path / "ramp.png", "-vf", f"scale=out_range={levels}", "-pix_fmt", pixels),
        *("-color_range", levels, "-c:v", codec, path),
    )
    (grey,), (colour,) = read(path, colour=False), read(path)
    assert np.abs(grey.picture.astype(int) - ramp).mean() < 2
    assert np.abs(colour.picture.astype(int) - ramp[..., None]).mean() < 2


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("colour", [True, False])
def test_rotated_files_stand_as_ffmpeg_shows_them(tmp_path, ramp, degrees, colour):
    ffmpeg("-i", tmp_path / "ramp.png", "-pix_fmt", "yuv420p", tmp_path / "plain.mp4")
    with av.open(tmp_path / "plain.mp4") as plain, av.open(tmp_path / "turned.mp4", "w") as turned:
        stream = turned.add_stream_from_template(plain.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in plain.demux():
            if packet.size:
                packet.stream = stream
                turned.mux(packet)
    ffmpeg("-i", tmp_path / "turned.mp4", tmp_path / "shown.png")
    shown = cv2.imread(str(tmp_path / "shown.png"), int(colour))
    (frame,) = read(tmp_path / "turned.mp4", colour)
    assert np.abs(frame.picture.astype(int) - shown).mean() < 3
    assert shown.shape[:2] == ((60, 150) if degrees == 180 else (150, 60))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "12:30 é %d.mp4"])
def test_frames_are_numbered_and_timed_from_the_start(tmp_path, name):
    frames = read(encode(tmp_path / name, noise(12)))
    assert [frame.number for frame in frames] == list(range(1, 13))
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(12) / 10)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi", "cut.flv"])
def test_a_truncated_file_gives_its_frames_and_then_says_where_it_broke(tmp_path, name):
    path = encode(tmp_path / name, noise(60), movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = []
    with VideoFile(path) as video, pytest.raises(TruncatedVideoError) as caught:
        frames.extend(video.frames())
    assert 20 < len(frames) < 40
    assert f"after frame {len(frames)}, at {frames[-1].seconds:.1f} s" in str(caught.value)


def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path):
    sources = ("-f", "lavfi", "-i", "testsrc=d=1:r=5", "-f", "lavfi", "-i", "sine=d=6")
    ffmpeg(*sources, tmp_path / "talk.mkv")
    assert len(read(tmp_path / "talk.mkv")) == 5


def test_damage_in_the_middle_is_skipped_with_a_warning(tmp_path, caplog):
    path = encode(tmp_path / "holed.mp4", noise(60))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 20_000] = b"\xff" * 20_000
    path.write_bytes(data)
    assert read(path)[-1].seconds == pytest.approx(5.9)
    assert "damaged frames" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.mp4", b"", "is empty"),
        ("page.mp4", b"<html>404</html>", "is not a video"),
        ("notes.txt", b"Remember the milk.\n" * 200, "not a video"),
    ],
)
def test_what_is_not_a_video_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "tone.wav")
    with pytest.raises(InputError, match="holds no video"):
        read(tmp_path / "tone.wav")


def test_oversized_frames_are_refused_on_opening(tmp_path):
    path = encode(tmp_path / "wide.mkv", [np.zeros((16, 8200, 3), np.uint8)], codec="ffv1")
    with pytest.raises(InputError, match="8200x16"):
        VideoFile(path)


def test_the_writer_takes_odd_and_changing_sizes_and_times_that_repeat_or_go_back(tmp_path):
    shots = [(0, 101, 75), (0.2, 101, 75), (0.2, 50, 200), (-3, 101, 75), (9, 33, 33)]
    with write_video(tmp_path / "out.mp4", fps=5) as video:
        for seconds, height, width in shots:
            video.write(np.full((height, width, 3), (200, 100, 30), np.uint8), seconds)
    frames = read(tmp_path / "out.mp4")
    assert [frame.seconds for frame in frames] == pytest.approx([0, 0.2, 0.4, 0.6, 9], abs=0.01)
    assert {frame.picture.shape for frame in frames} == {(102, 76, 3)}
    assert frames[-1].picture.mean(axis=(0, 1)) == pytest.approx((200, 100, 30), abs=4)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.mp4"
    path.write_bytes(b"old")
    with pytest.raises(KeyError), write_video(path, fps=5) as video:
        video.write(noise(1)[0], 0)
        raise KeyError
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_b_frames_in_an_avi_file_get_rising_times(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=4:r=5", "-c:v", "libx264", "-bf", 3, tmp_path / "a.avi")
    assert [frame.seconds for frame in read(tmp_path / "a.avi")] == pytest.approx(np.arange(20) / 5)


def test_timestamps_that_wrap_are_no_break(tmp_path, caplog):
    offset = ("-output_ts_offset", 2**33 / 90_000 - 5)
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=8:r=5", "-c:v", "libx264", *offset, tmp_path / "a.ts")
    assert [frame.seconds for frame in read(tmp_path / "a.ts")] == pytest.approx(np.arange(40) / 5)
    assert not caplog.text


def test_a_hole_that_the_demuxer_skips_is_reported(tmp_path, caplog):
    path = tmp_path / "hole.mkv"
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=20:r=5", "-g", 25, "-cluster_time_limit", 4000, path)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 2000] = bytes(2000)
    path.write_bytes(data)
    assert len(read(path)) < 100
    assert "frames missing from" in caplog.text


def test_a_squeezed_file_keeps_its_pixels_shape_through_detect(cli, tmp_path):
    source, drawn = tmp_path / "a.mp4", tmp_path / "b.mp4"
    demo = Path(nvr_plugin.__file__).parent / "assets" / "demo.mp4"
    ffmpeg("-i", demo, "-vf", "scale=iw/2:ih,setsar=2", source)
    boxes = [
        [
            person["box"]
            for line in output.splitlines()[-20:]
            for person in json.loads(line)["people"]
        ]
        for output in (
            cli("detect", demo).stdout,
            cli("detect", source, "--annotate", drawn).stdout,
        )
    ]
    assert np.mean(boxes[1], axis=0) * (2, 1, 2, 1) == pytest.approx(
        np.mean(boxes[0], axis=0), abs=8
    )
    assert read(drawn)[0].picture.shape == read(demo)[0].picture.shape
