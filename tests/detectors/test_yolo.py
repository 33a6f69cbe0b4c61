import os

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvr_plugin import InputError, open_detector
from nvr_plugin.detectors.yolo.model import MAX_VIEWS, views_of
from nvr_plugin.detectors.yolo.network import YoloNetwork
from nvr_plugin.evaluation.clips import find_clips
from nvr_plugin.evaluation.scoring import score_clips
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.regions import Region

WIDTH, HEIGHT, CELLS = 320, 256, 1680

# A network that calls the red pixels one person, if they come in the channel and range it expects.
RED_FINDER = """
<ir_version: 9, opset_import: ["": 18]>
red ({kind}[1, 3, 256, 320] images) => (float[1, rows, columns] output)
<float half = {{0.5}}, float one = {{1}}, float eight = {{8}}, float[1] faint = {{0.01}},
 float low = {{{low}}}, float high = {{{high}}}, int64 channel = {{{channel}}},
 int64[2] down = {{0, 1}}, int64[2] across = {{0, 2}}, int64[1] first = {{0}},
 int64[3] shape = {{{shape}}}, int64[6] pads = {{{pads}}}>
{{
    pixels = Cast <to = 1> (images)
    plane = Gather <axis = 1> (pixels, channel)
    above = Greater(plane, low)
    below = Less(plane, high)
    within = And(above, below)
    red = Cast <to = 1> (within)
    in_columns = ReduceMax <keepdims = 0> (red, down)
    in_rows = ReduceMax <keepdims = 0> (red, across)
    score = ReduceMax(in_rows, first)
    {spans}
    {row}
    shaped = Reshape(row, shape)
    output = Pad(shaped, pads)
}}
"""
SPAN = """
    {0}_index = ArgMax({1})
    {0}_start = Cast <to = 1> ({0}_index)
    {0}_count = ReduceSum({1})
    {0}_size = Max({0}_count, one)
    {0}_half = Mul({0}_size, half)
    {0} = Add({0}_start, {0}_half)
    {0}_cell = Div({0}, eight)
    {0}_cells = Div({0}_size, eight)
    {0}_log = Log({0}_cells)
"""
ULTRALYTICS = {
    "low": 0.9,
    "high": 1.1,
    "channel": 0,
    "row": "row = Concat <axis = 0> (x, y, x_size, y_size, faint, score)",
    "shape": "1, 6, 1",
    "pads": f"0, 0, 0, 0, 0, {CELLS - 1}",
}
YOLOX = {
    "low": 230,
    "high": 256,
    "channel": 2,
    "row": "row = Concat <axis = 0> (x_cell, y_cell, x_log, y_log, score, score)",
    "shape": "1, 1, 6",
    "pads": f"0, 0, 0, 0, {CELLS - 1}, 0",
}


def write_model(path, layout, names="{0: 'cat', 1: 'person'}", kind="float", last_x=316):
    """`last_x` is the centre of the last, empty cell, which tells pixels from fractions."""
    spans = SPAN.format("x", "in_columns") + SPAN.format("y", "in_rows")
    text = RED_FINDER.format(kind=kind, spans=spans, **layout)
    model = onnx.parser.parse_model(text)
    corner = np.zeros((1, 6, CELLS) if layout["shape"] == "1, 6, 1" else (1, 1, 1), np.float32)
    corner[0, 0, -1] = last_x if corner.size > 1 else 0
    model.graph.node[-1].output[0] = "padded"
    model.graph.initializer.append(onnx.numpy_helper.from_array(corner, "corner"))
    model.graph.node.append(onnx.helper.make_node("Add", ["padded", "corner"], ["output"]))
    onnx.helper.set_model_props(model, {"names": names})
    onnx.save(model, path)
    return path


def frame(box=None):
    picture = np.full((720, 1280, 3), 170, np.uint8)
    return cv2.rectangle(picture, box, (0, 0, 255), -1) if box else picture


@pytest.mark.parametrize("layout", [ULTRALYTICS, YOLOX], ids=["ultralytics", "yolox"])
@pytest.mark.parametrize("height", [40, 400])
def test_a_walker_is_boxed_in_frame_pixels(tmp_path, layout, height):
    detector = open_detector("yolo", model=write_model(tmp_path / "model.onnx", layout))
    for index in range(30):
        left, top, width = 700 + index * height // 40, 250, height // 2
        people = detector.detect(
            frame((left, top, width, height) if index > 19 else None), index / 5
        )
        assert len(detector.inspect().regions) <= MAX_VIEWS
    expected = left, top, left + width, top + height
    assert people.xyxy.tolist() == [pytest.approx(expected, abs=2 + height / 50)]


@pytest.mark.parametrize(("name", "label"), [("truck", "car"), ("Cat", "cat")])
def test_listed_labels_are_reported_by_the_file_s_names(tmp_path, name, label):
    model = write_model(tmp_path / "model.onnx", ULTRALYTICS, f"{{0: 'person', 1: '{name}'}}")
    for objects, expected in (["person", label], [label]), (["person"], []):
        detector = open_detector("yolo", model=model, objects=objects)
        for index in range(40):
            box = (300 + index * 20, 250, 160, 80) if index > 19 else None
            found = detector.detect(frame(box), index / 5)
        assert found.label[found.confirmed].tolist() == expected


def write_constant(path, output):
    """A model that gives the same output for any picture."""
    text = f"""<ir_version: 9, opset_import: ["" : 18]>
        fixed (float[1, 3, 320, 320] images) => (float{list(output.shape)} output) {{
            output = Identity(rows)
        }}"""
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(output, "rows"))
    onnx.save(model, path)
    return YoloNetwork(path, "onnxruntime")


def test_a_list_of_corners_as_yolo26_gives_it(tmp_path):
    rows = np.zeros((1, 300, 6), np.float32)
    rows[0, :2] = (10, 20, 50, 120, 0.9, 0), (100, 20, 200, 70, 0.8, 2)
    network = write_constant(tmp_path / "model.onnx", rows)
    assert list(network.find(network.blank())) == [((30, 70, 40, 100, 0), pytest.approx(0.9))]


def test_scores_a_hair_below_zero_as_on_arm(tmp_path):
    cells = np.full((1, 5, 2100), -6e-8, np.float32)
    cells[0, :, -1] = 300, 200, 30, 90, 0.9
    network = write_constant(tmp_path / "model.onnx", cells)
    assert len(network.find(network.blank())) == 1


def test_the_gate_spares_the_model_on_a_quiet_scene(tmp_path):
    detector = open_detector("yolo", model=write_model(tmp_path / "model.onnx", YOLOX))
    runs = []
    for index in range(200):
        detector.detect(frame()[:360, :640, 0], index / 5)
        runs.append(len(detector.inspect().regions))
    assert 0 < sum(runs[100:]) < 40


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"names": "{0: 'cat', 1: 'dog'}"}, "cannot give person; it gives dog, cat"),
        ({"kind": "uint8"}, "not float32 NCHW colour"),
        ({"last_x": 0.99}, "in no known layout"),
        ({"layout": YOLOX | {"pads": "0, 0, 0, 0, 1999, 0"}}, r"\[2000, 6\] is in no known layout"),
    ],
)
def test_other_models_are_refused(tmp_path, changes, words):
    path = write_model(tmp_path / "model.onnx", **{"layout": ULTRALYTICS} | changes)
    with pytest.raises(InputError, match=words):
        open_detector("yolo", model=path)


def test_it_needs_a_readable_model(tmp_path):
    with pytest.raises(InputError, match="needs `model`"):
        open_detector("yolo")
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(InputError, match=r"model\.onnx is not a model"):
        open_detector("yolo", model=tmp_path / "model.onnx")


places = st.floats(0, 1000)
scales = st.floats(0.05, 2)


@given(st.lists(st.tuples(places, places, st.floats(20, HEIGHT), scales), max_size=12))
def test_views_hold_every_region_and_fit_the_model(wishes):
    size = (1500, 1000)
    regions = [Region(Box(x, y, px / s, px / s).clipped(size), s) for x, y, px, s in wishes]
    views = views_of(regions, (WIDTH, HEIGHT), size)
    for window, scale in regions:
        assert any(
            shared_area(view.window, window) > 0.999 * window.area and view.scale > 0.499 * scale
            for view in views
        )
    for window, scale in views:
        assert window.clipped(size) == pytest.approx(window)
        assert window.width * scale < WIDTH + 0.1 and window.height * scale < HEIGHT + 0.1


@pytest.mark.skipif("YOLOX_NANO" not in os.environ, reason="YOLOX_NANO is not set")
def test_a_real_yolox_finds_real_people(footage):
    clips = find_clips(footage / "train", ["ucsdbs-peds"])
    report = score_clips(clips, lambda lens: open_detector("yolo", model=os.environ["YOLOX_NANO"]))
    assert report.groups["people"].f1 > 0.8
