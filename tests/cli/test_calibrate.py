import cv2
import numpy as np
import pytest

from nvr_plugin import open_detector
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.vision.scale_map import ScaleMap
from tests.staging import FPS, Camera, Figure, walk
from tests.videos import encode

SIZE = (480, 270)
LANES = {50: 110, 110: 200}  # a size of person, and the row of their middle


def film(path, scenes, size=SIZE, lit=255):
    camera = Camera(size, detector="motion")
    frames = [camera.frame(*figures) & lit for figures in [()] * FPS + scenes]
    return encode(path, [cv2.cvtColor(each, cv2.COLOR_GRAY2BGR) for each in frames], fps=FPS)


def bands_of(path, height):
    return ScaleMap(np.array(read_profile(path).votes)).bands(20, 400, height, 1.4)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """A small person far away, a large one near, and a poster of one that never moves."""
    path, poster = tmp_path_factory.mktemp("street") / "a.mp4", Figure("standing-0", 440, 50, 80)
    walks = [walk(50, 400, row, size, 6) for size, row in LANES.items()]
    return film(path, [(*pair, poster) for pair in zip(*walks, strict=True)])


def test_each_size_gets_the_band_where_its_feet_are(cli, street, tmp_path):
    result = cli("calibrate", *[street] * 4, "-o", tmp_path / "p.json")
    assert result.exit_code == 0, result.output
    assert "too few" not in result.output
    bands = bands_of(tmp_path / "p.json", SIZE[1])
    for size, row in LANES.items():
        feet = (row + size / 2) / SIZE[1]
        assert any(
            band.typical == pytest.approx(size, rel=0.3)
            and band.start < feet <= band.end < band.start + 0.5
            for band in bands
        )
    assert not np.array(read_profile(tmp_path / "p.json").votes)[:, :10].any()  # the poster
    scene = cv2.imread(str(tmp_path / "p.png"))[:600, :1000].astype(int)
    assert np.ptp(scene[560], axis=1).max() > 20  # a band tints the grey scene at the near feet


def test_a_thin_profile_is_flagged_and_serves_another_frame_size(cli, street, tmp_path):
    result = cli("calibrate", street, "-o", tmp_path / "p.json")
    assert "too few people" in result.output
    camera = Camera((960, 540), profile=tmp_path / "p.json")
    camera.hold(1)
    assert np.mean(camera.follow(walk(200, 500, 400, 220, 2))) > 0.7
    assert camera.detector.export_profile().frame_size == (960, 540)


def test_under_a_fisheye_the_axis_is_the_radius(cli, tmp_path):
    lit = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 195, 255, cv2.FILLED)
    steps = walk(150, 250, 320, 70, 3)  # below the centre, so upside down
    video = film(tmp_path / "a.mp4", [(s._replace(degrees=180),) for s in steps], (400, 400), lit)
    result = cli("calibrate", video, "--lens", "fisheye", "-o", tmp_path / "p.json")
    assert "of the radius" in result.output
    by_position = np.sum(read_profile(tmp_path / "p.json").votes, axis=0)
    assert (by_position.argmax() + 0.5) / len(by_position) == pytest.approx(0.47, abs=0.1)
    open_detector(lens="fisheye", profile=tmp_path / "p.json")


def test_footage_of_nobody_leaves_the_old_profile(cli, tmp_path):
    (tmp_path / "p.json").write_text("old")
    result = cli("calibrate", film(tmp_path / "a.mp4", []), "-o", tmp_path / "p.json")
    assert (result.exit_code, (tmp_path / "p.json").read_text()) == (1, "old")
    assert "saw nobody" in result.output


def test_recordings_of_different_shapes_are_refused(cli, street, tmp_path):
    tall = film(tmp_path / "tall.mp4", [], (270, 480))
    assert "not of one view" in cli("calibrate", tall, street, "-o", tmp_path / "p.json").output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.mp4"], "does not exist"),
        (["--detector", "motion"], "uses no scale map"),
        (["--picture", "map.gif"], "must end in .png"),
        (["-o", "p.png"], "would overwrite"),
        (["-o", "."], "is a folder"),
        (["--circle", 0.5, 0.5, 9], "circle.radius"),
        (["--seconds", "nan"], "--seconds"),
        (["ftp://me:hunter2@camera.invalid/a"], "rtsp"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(
    cli, street, tmp_path, monkeypatch, words, cause
):
    monkeypatch.chdir(tmp_path)
    result = cli("calibrate", street, "-o", "p.json", *words)
    assert result.exit_code and not any(tmp_path.iterdir())
    assert cause in result.output and "hunter2" not in result.output
