import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from model_export.cascade.exporters import TOLERANCE, as_json, as_onnx
from model_export.cascade.trainer import MAX_DEPTH, TREES
from nvr_plugin.detectors.cascade.chain import STAGES
from nvr_plugin.detectors.cascade.forest import read_forest, read_forest_file
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from tests.staging import Camera, walk


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**31),
    feature_count=st.sampled_from([1, 27, 256]),
    levels=st.sampled_from([1, 3, 256]),  # with one level, each tree is a lone leaf
    trees=st.integers(1, 9),
    depth=st.integers(1, MAX_DEPTH),
)
def test_both_exports_match_scikit_learn(
    tmp_path_factory, seed, feature_count, levels, trees, depth
):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("forest")
    known = (255 - random.integers(0, levels, (300, feature_count)) * (256 // levels)).astype("B")
    forest = RandomForestClassifier(trees, max_depth=depth, random_state=seed)
    stored = as_json(forest.fit(known, known[:, -1] + random.normal(0, 90, 300) > 200))
    (folder / "forest.json").write_text(stored.model_dump_json())
    (folder / "forest.onnx").write_bytes(as_onnx(stored).SerializeToString())
    rows = np.vstack([known, random.integers(0, 256, (300, feature_count), np.uint8)])
    for name in "forest.json", "forest.onnx":
        found = read_forest(folder / name, feature_count).probabilities(rows)
        np.testing.assert_allclose(found, forest.predict_proba(rows)[:, 1], 0, TOLERANCE)


def depth_of(tree):
    deepest, waiting = 0, [0]
    for code in tree:
        depth = waiting.pop()
        deepest = max(deepest, depth)
        waiting += [depth + 1] * 2 * (code >= 0)
    return deepest


def test_the_shipped_forests_are_the_paper_s_size():
    paths = [SHIPPED_MODELS / "cascade" / f"{name}.json" for name in STAGES]
    forests = [read_forest_file(path) for path in paths]
    assert tuple(len(forest.trees) for forest in forests) == TREES == (80, 100)
    assert max(depth_of(tree) for forest in forests for tree in forest.trees) <= 20
    assert sum(path.stat().st_size for path in paths) < 4_000_000


@pytest.fixture(scope="module")
def training(data_sets, tmp_path_factory):
    """The words of a short run."""
    data, run = (data_sets / "yolo", data_sets / "cutouts"), tmp_path_factory.mktemp("run")
    return "train", *data, "--detector", "cascade", "--minutes", 0.03, "--workers", 0, "-o", run


@pytest.fixture(scope="module")
def run(model_export, training):
    result = model_export(*training)
    assert result.exit_code == 0, result.output
    return training[-1]


@pytest.mark.parametrize(("name", "suffix"), [("model", ".json"), ("model.onnx", ".onnx")])
def test_trained_forests_find_a_walker(model_export, run, tmp_path, name, suffix):
    model_export("export", run, "--detector", "cascade", "-o", tmp_path / name)
    assert {path.suffix for path in (tmp_path / name).iterdir()} == {suffix}
    camera = Camera(detector="cascade", model=tmp_path / name, min_score=0.2)
    camera.hold(1)
    assert np.mean(camera.follow(walk(200, 400, 230, 90, 3))) > 0.6


def test_a_finished_round_is_not_cut_again(model_export, training, run):
    before = (run / "haar.json").read_bytes()
    (run / "haar.json").unlink()
    assert "round" not in model_export(*training).output
    assert (run / "haar.json").read_bytes() == before


def test_damaged_windows_are_named(model_export, training, run, tmp_path):
    (tmp_path / "windows.npz").write_bytes((run / "windows.npz").read_bytes()[:500])
    result = model_export("train", run / "corpus", "--detector", "cascade", "-o", tmp_path)
    assert result.exit_code == 1
    assert "windows.npz is damaged" in result.output
