import shutil

import cv2
import numpy as np
import pytest

from nvr_plugin import InputError, open_detector
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.vision.frames import full_range
from tests.staging import Camera, Figure, walk

PERSON = Figure("standing-0", 300, 220, 120)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((9, 9), np.float32), "uint8"),
        (np.zeros((9, 9, 4), np.uint8), "grey or BGR"),
        (np.zeros((0, 9), np.uint8), "grey or BGR"),
        (np.zeros((2, 8193), np.uint8), "8192"),
    ],
)
def test_a_bad_frame_is_refused_and_the_next_one_works(frame, cause):
    camera = Camera()
    with pytest.raises(InputError, match=cause):
        camera.detector.detect(frame, 0)
    assert PERSON.is_in(camera.hold(1, PERSON)[-1])


@pytest.mark.parametrize("lens", ["perspective", "fisheye"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 8192), (8192, 3), (17, 23, 3), (90, 50, 1)])
def test_odd_shapes_work(shape, lens):
    detector, random = open_detector(lens=lens), np.random.default_rng(0)
    for seconds in range(3):
        people = detector.detect(random.integers(0, 256, shape, np.uint8), seconds)
        assert people.xyxy.shape == (len(people), 4)
        assert people.xyxy.dtype == people.confidence.dtype == np.float32


@pytest.mark.parametrize("times", [[5] * 20, range(20, 0, -1), [n**5 for n in range(20)]])
def test_timestamps_may_repeat_go_back_or_jump(times):
    camera = Camera()
    camera.hold(2)
    steps = walk(100, 400, 220, 110, 4)
    found = [
        figure.is_in(camera.detector.detect(camera.frame(figure), seconds))
        for figure, seconds in zip(steps, times, strict=True)
    ]
    assert np.mean(found) > 0.8


@pytest.mark.parametrize("timestamp", [None, "3", float("nan")])
def test_a_timestamp_must_be_a_number(timestamp):
    with pytest.raises(InputError, match="timestamp"):
        open_detector().detect(np.zeros((9, 9), np.uint8), timestamp)


def test_a_confirmed_person_survives_a_change_of_size():
    camera = Camera()
    camera.hold(2)
    camera.follow(walk(100, 300, 220, 120, 3))
    camera.hold(2, PERSON)
    after = camera.detector.detect(cv2.resize(camera.frame(PERSON), (1280, 720)), 9)
    assert after.confirmed.tolist() == [True]
    doubled = Figure(PERSON.pose, 2 * PERSON.x, 2 * PERSON.y, 2 * PERSON.size_px)
    assert doubled.index_in(after, min_iou=0.7) == 0


def test_the_caller_may_reuse_its_frame_buffer():
    results = []
    for reuse in False, True:
        camera, buffer = Camera((180, 140)), np.empty((140, 180), np.uint8)
        for index, figure in enumerate([None] * 5 + walk(40, 140, 80, 60, 2)):
            buffer[:] = camera.frame(*[figure] * bool(figure))
            people = camera.detector.detect(buffer if reuse else buffer.copy(), index / 5)
        results.append((people.xyxy.tolist(), people.confirmed.tolist()))
    assert results[0] == results[1]
    assert results[0][1] == [True]


@pytest.mark.parametrize("route", ["bgr", "luma", "opencv"])
def test_every_route_gives_the_same_box(route):
    frame = Camera().frame(PERSON)
    bgr = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    luma = full_range(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)[:360])
    detector = open_detector(backend="opencv" if route == "opencv" else "onnxruntime")
    people = detector.detect({"bgr": bgr, "luma": luma, "opencv": frame}[route], 0)
    assert len(people) == 1
    assert people.xyxy == pytest.approx(open_detector().detect(frame, 0).xyxy, abs=3)


def test_min_score_only_filters():
    strict, lax = Camera(), Camera(min_score=0.05)
    for figure in walk(100, 400, 180, 30, 4):
        few, many = strict.show(figure), lax.show(figure)
        assert few.xyxy.tolist() == many.xyxy[many.confidence >= 0.5].tolist()
    assert len(few) == 1


def test_reset_forgets_everything():
    camera = Camera()
    frame = camera.frame(PERSON)
    camera.follow(walk(100, 300, 220, 120, 3))
    camera.detector.reset()
    again, fresh = camera.detector.detect(frame, 0), open_detector().detect(frame, 0)
    assert again.xyxy.tolist() == fresh.xyxy.tolist() != []
    assert not again.confirmed.any()


def test_a_still_picture_is_searched_at_every_size():
    figures = [PERSON, Figure("standing-1", 100, 200, 40), Figure("standing-2", 500, 190, 300)]
    people = StillDetector().detect(Camera().frame(*figures))
    assert len(people) == 3
    assert all(figure.is_in(people) for figure in figures)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("judge.int8.onnx", lambda data: data[:5000] + b"xx" + data[5002:], "checksum"),
        ("finder.int8.onnx", lambda data: data[:100], "checksum"),
        ("model.json", lambda data: b"", "damaged"),
        ("model.json", lambda data: data.replace(b": 2,", b": 3,"), "newer release"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, name, damage, cause):
    model = shutil.copytree(SHIPPED["perspective"], tmp_path / "model")
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        open_detector(model=model)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": SHIPPED["perspective"] / "judge.onnx"}, "is a folder"),
        ({"detector": "gird"}, "not a detector"),
        ({"min_score": 50}, "min_score"),
        ({"lense": "fisheye"}, "lense"),
        ({"profile": SHIPPED["perspective"] / "model.json"}, "damaged"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        open_detector(**settings)


@pytest.mark.parametrize("lens", SHIPPED)
def test_each_shipped_model_is_under_3_mb(lens):
    assert 1e5 < sum(path.stat().st_size for path in SHIPPED[lens].iterdir()) < 3e6
