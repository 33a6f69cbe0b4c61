import json

import numpy as np
import pytest

from nvr_plugin.detectors.cascade.chain import HAAR_LEAST, STRIDE, Chain
from nvr_plugin.detectors.cascade.features import HEIGHT, WIDTH, Patch
from nvr_plugin.detectors.cascade.forest import read_forest
from nvr_plugin.detectors.cascade.grouping import group
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import difference_plane
from tests.staging import Camera, Figure

STUMP = {"format_version": 1, "feature_count": 2, "trees": [[256 + 9, -21, -101]]}


@pytest.fixture(scope="module")
def planes():
    camera = Camera((320, 180), detector="motion")
    frame = camera.frame(Figure("walk-00", 100, 100, 56), Figure("standing-0", 220, 90, 56))
    return frame, difference_plane(frame, camera.backdrop)


def test_a_window_s_features_do_not_depend_on_its_region(planes):
    whole, corners = Patch(*planes), np.array([[5, 100], [85, 66], [280, 3]], np.uint32)
    alone = Patch(*(np.ascontiguousarray(p[65 : 67 + HEIGHT, 84 : 86 + WIDTH]) for p in planes))
    inner = np.ones((1, 2), np.uint32)
    assert whole.haar(corners).shape == (3, 27)
    np.testing.assert_array_equal(whole.haar(corners)[1], alone.haar(inner)[0])
    np.testing.assert_array_equal(whole.ocs_lbp(corners)[1], alone.ocs_lbp(inner)[0])


def test_ocs_lbp_is_its_definition(planes):
    grey = planes[0][65 : 67 + HEIGHT, 84 : 86 + WIDTH].astype(int)
    bins = np.zeros((4, 4, 8))
    for y, x in np.ndindex(HEIGHT, WIDTH):
        cell = bins[np.digitize(y, (17, 34, 52)), np.digitize(x, (8, 15, 22))]
        for pair, (right, down) in enumerate([(1, 0), (1, 1), (0, 1), (-1, 1)]):
            step = grey[y + 1 + down, x + 1 + right] - grey[y + 1 - down, x + 1 - right]
            cell[pair + 4 * (step < 0)] += abs(step) * (abs(step) > 3)
    expected = 100 * np.sqrt(128 * bins.ravel() / (bins.sum() + 2 * WIDTH * HEIGHT))
    found = Patch(*planes).ocs_lbp(np.array([[85, 66]], np.uint32))[0, :128]
    np.testing.assert_allclose(found, expected.clip(0, 255), atol=1.01)


def test_leaving_early_drops_the_hopeless_and_changes_no_clear_window(planes):
    forest, patch = Chain.read(SHIPPED_MODELS / "cascade").haar, Patch(*planes)
    features = patch.haar(patch.windows(STRIDE))
    full, early = forest.probabilities(features), forest.probabilities(features, HAAR_LEAST)
    clear = full > HAAR_LEAST + 0.3
    assert clear.any()
    hopeless = (full > 0) & (full < HAAR_LEAST / 2)
    assert hopeless.any() and not early[hopeless].any()
    np.testing.assert_array_equal(early[clear], full[clear])


def test_windows_around_a_person_become_one_box_between_them():
    boxes = np.array([[98, 50, 21, 56], [102, 50, 21, 56], [100, 65, 10, 26], [130, 50, 21, 56]])
    found = group(boxes.astype(float), np.array([0.8, 0.8, 0.7, 0.6], np.float32))
    np.testing.assert_allclose([box[:4] for box, _ in found], [[100, 50, 21, 56], boxes[3]], 1e-6)


def test_a_forest_file_may_be_saved_by_an_editor(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps(STUMP, indent=1), "utf-8-sig", newline="\r\n")
    rows = np.array([[200, 9], [0, 10]], np.uint8)
    assert read_forest(tmp_path / "f.json", 2).probabilities(rows) == pytest.approx([0.2, 1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"trees": [[265, -21]]}, "a tree is not whole"),
        ({"trees": [[-21, 265, -21]]}, "a tree is not whole"),
        ({"trees": [[512, -1, -1]]}, "a feature that does not exist"),
        ({"trees": [[-102]]}, "trees.0.0"),
        ({"trees": []}, "trees"),
        ({"format_version": 2}, "format_version"),
        ({"feature_count": 3}, "not a forest over 2 features"),
    ],
)
def test_a_damaged_forest_is_refused(tmp_path, change, cause):
    (tmp_path / "f.json").write_text(json.dumps(STUMP | change))
    with pytest.raises(InputError, match=cause):
        read_forest(tmp_path / "f.json", 2)
