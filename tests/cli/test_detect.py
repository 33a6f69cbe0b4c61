import json
import os
import stat

import numpy as np
import pytest

from nvr_plugin.video import VideoFile
from tests.videos import block_box, encode, noise, sliding_block


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "yard.mp4", sliding_block(), fps=5)


@pytest.fixture
def detect(cli):
    return lambda *words: cli("detect", "--detector", "motion", *words)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def pictures(path):
    with VideoFile(path) as video:
        return [frame.picture for frame in video.frames()]


def test_json_lines_and_mot_text_hold_the_same_boxes(detect, video):
    lines = records(detect(video).stdout)
    assert [(line["frame"], line["time"]) for line in lines] == [(n + 1, n / 5) for n in range(40)]
    (person,) = lines[20]["people"]
    left, top, width, height = block_box(20)
    assert person["box"] == pytest.approx([left, top, left + width, top + height], abs=8)
    mot = np.loadtxt(detect(video, "--format", "mot").stdout.splitlines(), delimiter=",")
    (row,) = mot[mot[:, 0] == 21]
    assert row[1] == person["track_id"]
    assert [*row[2:4], *(row[2:4] + row[4:6])] == pytest.approx(person["box"], abs=0.11)


def test_annotating_draws_the_boxes_and_changes_no_result(detect, video, tmp_path):
    result = detect(video, "-o", tmp_path / "out.jsonl", "--annotate", tmp_path / "out.mp4")
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / "out.jsonl").read_text() == detect(video).stdout
    colourful = [np.ptp(picture, axis=2).max() > 80 for picture in pictures(tmp_path / "out.mp4")]
    assert (len(colourful), colourful[5], colourful[20]) == (40, False, True)


@pytest.mark.parametrize(
    ("rate", "fps", "numbers"), [(30, 5, range(1, 41, 6)), (5, 9, range(1, 41))]
)
def test_fps_thins_a_video_and_keeps_the_frames_numbers(detect, tmp_path, rate, fps, numbers):
    video = encode(tmp_path / "yard.mkv", sliding_block(), fps=rate)  # its times are rounded
    result = detect(video, "--fps", fps, "--annotate", tmp_path / "out.mp4")
    assert [line["frame"] for line in records(result.stdout)] == list(numbers)
    assert len(pictures(tmp_path / "out.mp4")) == len(numbers)


@pytest.mark.parametrize("fps", ["0", "-1", "nan", "five"])
def test_a_rate_must_be_a_number_above_zero(detect, video, fps):
    result = detect(video, "--fps", fps)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--fps" in result.stderr


def test_a_mask_hides_those_who_stand_in_it(detect, video):
    lines = records(detect(video, "--mask", "0,0,0.5,0,0.5,1,0,1").stdout)
    assert not lines[15]["people"]
    assert lines[35]["people"]


def test_a_truncated_video_keeps_the_results_so_far(detect, tmp_path):
    video = encode(tmp_path / "cut.mkv", noise(60))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    result = detect(video, "-o", tmp_path / "out.jsonl", "--annotate", tmp_path / "out.mp4")
    kept = len(records((tmp_path / "out.jsonl").read_text()))
    assert result.exit_code == 1
    assert f"breaks off after frame {kept}" in result.stderr
    assert 20 < kept == len(pictures(tmp_path / "out.mp4"))


def test_a_change_of_size_and_a_jump_back_in_time(cli, tmp_path):
    wide = encode(tmp_path / "wide.ts", noise(8, 96, 128))
    tall = encode(tmp_path / "tall.ts", noise(8, 201, 75), pixels="yuv444p")
    (tmp_path / "both.ts").write_bytes(wide.read_bytes() + tall.read_bytes())
    result = cli("detect", tmp_path / "both.ts", "--annotate", tmp_path / "out.mp4")
    assert result.exit_code == 0
    sizes = [(line["width"], line["height"]) for line in records(result.stdout)]
    assert sizes == [(128, 96)] * 8 + [(75, 201)] * 8
    assert len(pictures(tmp_path / "out.mp4")) == 16


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gone.mp4"], "gone.mp4 does not exist"),
        (["."], "is a folder"),
        (["old.jsonl"], "not a video"),
        (["yard.mp4", "--annotate", "./yard.mp4"], "would overwrite"),
        (["yard.mp4", "-o", "link.mp4"], "would overwrite"),
        (["yard.mp4", "-o", "new.mp4", "--annotate", "new.mp4"], "would overwrite"),
        (["yard.mp4", "-o", "gone/out.jsonl"], "folder gone does not exist"),
        (["yard.mp4", "--annotate", "out.avi"], "must end in .mp4"),
        (["yard.mp4", "-o", "old.jsonl", "--detector", "gird"], "'gird' is not a detector"),
        (["yard.mp4", "-o", "old.jsonl", "--min-score", "50"], "min_score"),
        (["yard.mp4", "--model", "old.jsonl"], "old.jsonl"),
        (["yard.mp4", "--profile", "old.jsonl"], "is damaged"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(cli, video, monkeypatch, words, message):
    monkeypatch.chdir(video.parent)
    (video.parent / "old.jsonl").write_text("{}\n")
    (video.parent / "link.mp4").symlink_to(video)
    before = {path: path.read_bytes() for path in video.parent.iterdir()}
    result = cli("detect", *words)
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in video.parent.iterdir()} == before


def test_a_pipe_is_written_to_and_not_replaced(detect, video, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert detect(video, "-o", tmp_path / "pipe").exit_code == 0
        assert len(records(pipe.read())) == 40
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)
