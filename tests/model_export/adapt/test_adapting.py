"""Whole runs. Training goes by a clock that counts steps, so they do not depend on the load."""

import hashlib
import itertools
import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import onnx
import pytest
import yaml

from model_export import training
from model_export.adapt import job, labelling
from model_export.adapt.comparison import Result, objections
from model_export.adapt.replay import RENDERS, replayed
from model_export.data.corpus import read_corpus
from nvr_plugin import open_detector
from nvr_plugin.detectors.grid.files import MANIFEST, SHIPPED
from nvr_plugin.vision.boxes import Box, iou
from tests.model_export.adapt.staged import BLUE, film, paste, walk, yard

STEPS = 90


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def counting_clock():
    return SimpleNamespace(monotonic=itertools.count().__next__)


def interrupting(function, calls):
    count = itertools.count()

    def call(*arguments):
        if next(count) == calls:
            raise KeyboardInterrupt
        return function(*arguments)

    return call


@pytest.fixture(scope="module")
def timid(tmp_path_factory):
    """The shipped model with a judge that doubts everyone."""
    folder = shutil.copytree(SHIPPED["perspective"], tmp_path_factory.mktemp("timid") / "model")
    manifest = json.loads((folder / MANIFEST).read_text())
    for path in folder.glob("judge*.onnx"):
        model = onnx.load(path)
        (bias,) = (each for each in model.graph.initializer if each.name == "head.bias")
        lowered = onnx.numpy_helper.to_array(bias) - [7, 0, 0, 0, 0]
        bias.CopyFrom(onnx.numpy_helper.from_array(lowered.astype("f"), bias.name))
        onnx.save(model, path)
        manifest["sha256"][path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return folder


@pytest.fixture(scope="module")
def run(adapt, walking, timid, tmp_path_factory):
    """Interrupted while labelling, then while training, and then left to finish."""
    folder = tmp_path_factory.mktemp("run") / 'porch: "new" #1'
    empty = film(folder.with_name("empty.mp4"), lambda *_: None, 10)
    words = walking, "--empty", empty, "--model", timid, "--minutes", STEPS / 60, "-o", folder
    old, asked, stepped, stops = contents(timid), [], [], []
    ask, losses = labelling.ask, training.nn.utils.clip_grad_norm_
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "time", counting_clock())
        patch.setattr(labelling, "ask", interrupting(lambda *a: asked.append(1) or ask(*a), 25))
        step = interrupting(lambda *a: stepped.append(1) or losses(*a), 32)
        patch.setattr(training.nn.utils, "clip_grad_norm_", step)
        for _ in range(2):
            stops.append((adapt(*words).exit_code, (folder / "model").exists()))
        result = adapt(*words)
    assert result.exit_code == 0
    return SimpleNamespace(**locals())


def test_the_printed_line_gives_a_model_that_finds_more(run, timid):
    line = yaml.safe_load(run.result.stdout.splitlines()[-1])
    assert line == {"model": str(run.folder / "model")}

    def hits(**settings):
        detector, count = open_detector("grid", **settings), 0
        detector.detect(yard(), 0)
        for index in range(1, 16):
            person = walk(picture := yard(), index)
            found = detector.detect(picture, index / 5).xyxy.tolist()
            count += any(iou(person, Box.from_corners(*each)) > 0.5 for each in found)
        return count

    assert hits(**line) >= hits(model=timid) + 5


def test_an_interrupted_run_resumes_and_harms_no_model(run, timid):
    assert run.stops == [(1, False), (1, False)]
    assert len(run.asked) == 40
    assert len(run.stepped) == STEPS + 2  # those since the last checkpoint are taken again
    assert contents(timid) == run.old


def test_the_report_has_the_figures_and_pictures_and_keeps_names_as_text(run):
    page = (run.folder / "report.html").read_text()
    assert page.count("data:image/jpeg") == 30
    assert "&lt;b&gt;walking &amp; co.mp4" in page
    for row in run.result.stdout.splitlines()[1:6]:
        assert "<td>".join(row.rsplit(maxsplit=2)) in page


def test_a_kept_model_is_never_written_again(run, adapt):
    def times():
        return [path.stat().st_mtime_ns for path in (run.folder / "model").iterdir()]

    before = times()
    assert adapt(*run.words).stdout == run.result.stdout
    assert "differs in --frames" in adapt(*run.words, "--frames", 50).stderr
    assert times() == before


def test_empty_footage_cures_a_false_alarm(adapt, walking, tmp_path, monkeypatch):
    def scarecrow(picture, index):
        paste(picture, "standing-1", 120 + 3 * abs(index % 4 - 2), 70, 56, BLUE)

    monkeypatch.setattr(training, "time", counting_clock())
    empty = film(tmp_path / "scarecrow.mp4", scarecrow, 20)
    result = adapt(walking, "--empty", empty, "--minutes", 2, "-o", tmp_path / "out")
    (row,) = (line for line in result.stdout.splitlines() if "in empty footage" in line)
    old, new = map(float, row.split()[-2:])
    assert old > 0.5 > new


def test_a_worse_model_is_not_kept(adapt, walking, timid, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "tune", lambda *given: shutil.copytree(timid, given[-1]))
    result = adapt(walking, "-o", tmp_path)
    assert "fewer lying people" in result.stdout
    assert "model:" not in result.stdout
    assert "Keep the old model" in (tmp_path / "report.html").read_text()
    assert not list(tmp_path.rglob("*.onnx"))


@pytest.mark.parametrize(
    ("changes", "objection"),
    [
        ({"ap50": 0.9}, None),
        ({"false_in_empty": 0.0}, None),
        ({}, "no better"),
        ({"ap50": 0.81, "f1": 0.6}, "no better"),
        ({"ap50": 0.5, "false_in_empty": 0.0}, "no better"),
        ({"ap50": 0.9, "false_in_empty": 0.3}, "empty footage"),
        ({"ap50": 0.9, "recall": {"lying": 0.595, "small": 0.9}}, "fewer lying"),
        ({"ap50": 0.9, "recall": {"lying": 0.9, "small": 0.595}}, "fewer small"),
    ],
)
def test_the_rule_for_keeping(changes, objection):
    old = Result(0.8, 0.8, 0.2, {"lying": 0.6, "small": 0.6}, {})
    reasons = objections(old, replace(old, **changes))
    assert [objection in reason for reason in reasons] == [True] * bool(objection)


def test_nothing_of_the_fixed_set_is_replayed():
    def pictures(sets):
        return {sample.picture.tobytes() for samples in sets.values() for sample in samples}

    fixed = pictures(read_corpus(RENDERS, wanted=lambda name: name.startswith("fixed")))
    assert len(fixed) > 200
    assert not fixed & pictures(replayed())
