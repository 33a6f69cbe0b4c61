import json
import os

import pytest
import yaml

from benchmarks.frigate.sandbox import PLUGIN_ENTRY
from nvr_plugin.detectors.profile import read_profile
from tests.hosts.frigate.real import Frigate, each_checkout

pytestmark = each_checkout


@pytest.fixture
def frigate(checkout, tmp_path, cli):
    frigate = Frigate(checkout, tmp_path)
    frigate.follow(cli("frigate", frigate.config, "--camera", "porch").stdout)
    return frigate


@pytest.fixture
def campus(footage):
    """People, and parked cars."""
    return footage / "val" / "pets09-s2l1" / "video.mp4"


@pytest.fixture
def yolox():
    return os.environ.get("YOLOX_NANO") or pytest.skip("YOLOX_NANO is not set")


def choose(frigate, **cameras):
    (frigate.config / "nvr-plugin.yml").write_text(yaml.safe_dump({"cameras": cameras}))


def test_stock_chosen_and_mixed_cameras_side_by_side(frigate, campus, footage, yolox):
    road = footage / "train" / "cdnet-highway" / "video.mp4"
    frigate.configure(
        {
            "stock": (road, ["person", "car"]),
            "porch": (campus, ["person"]),
            "road": (road, ["person"]),
            "own_model": (campus, ["person"]),
            "forests": (campus, ["person"]),
            "mixed": (campus, ["person", "car"]),
            "broken": (campus, ["person"]),
        },
        detectors={"onnx": {"type": "onnx", "device": "CPU"}},
        model={
            "path": yolox,
            "model_type": "yolox",
            "width": 416,
            "height": 416,
            "input_tensor": "nchw",
            "input_dtype": "float_denorm",
            "input_pixel_format": "bgr",
        },
    )
    choose(
        frigate,
        porch={},
        road={"detector": "motion"},  # calls cars people, as Frigate's detector would not
        own_model={"detector": "yolo", "model": yolox},
        forests={"detector": "cascade"},  # numba, with the package mounted read-only
        mixed={},
        broken={"model": "config.yml"},
        stokc={},
    )
    names = ("porch", "road", "own_model", "forests", "mixed", "broken")
    people = [(name, "person") for name in names]
    with frigate.running():
        frigate.wait_for(("stock", "car"), ("mixed", "car"), *people)
    log = frigate.log
    assert "porch: people come from nvr_plugin's grid detector\n" in log
    assert "own_model: people come from nvr_plugin's yolo detector\n" in log
    assert "mixed: people come from nvr_plugin's grid detector, and car from Frigate's" in log
    assert log.count("nvr_plugin is off") == log.count("broken: nvr_plugin is off") == 1
    assert log.count("Frigate has no camera 'stokc'; did you mean 'stock'?") == 1
    assert "answers Frigate's crops" not in log


def test_as_the_only_detector_it_answers_crops_and_remembers_across_a_restart(frigate, campus):
    frigate.configure(
        {"porch": (campus, ["person"]), "crops": (campus, ["person"])}, detectors=PLUGIN_ENTRY
    )
    profile = frigate.config / "nvr-plugin-state" / "porch.profile"
    with frigate.running():
        frigate.wait_for(("porch", "person"), ("crops", "person"))
    assert "answers Frigate's crops, and finds people only" in frigate.log
    learned = read_profile(profile)
    assert sum(map(sum, learned.votes)) > 0
    learned.votes[-1][0] = 1000  # a size that this clip never votes for
    profile.write_text(learned.model_dump_json())
    with frigate.running():
        frigate.wait_for(("porch", "person"))
    assert 990 < read_profile(profile).votes[-1][0] < 1000


def test_as_the_only_detector_it_refuses_to_lose_other_labels(frigate, campus):
    frigate.configure({"porch": (campus, ["person", "dog"])}, detectors=PLUGIN_ENTRY)
    output = frigate.run_python("-m", "frigate", "--validate-config").stdout
    assert "Your config file is not valid" in output
    assert "porch tracks dog. To keep those, put your other detector" in output


def test_an_untried_version_is_hooked_with_a_warning(frigate, campus):
    (frigate.folder / "app" / "frigate" / "version.py").write_text('VERSION = "0.99.0-abc"')
    frigate.configure({"porch": (campus, ["person"])}, detectors=PLUGIN_ENTRY)
    with frigate.running():
        frigate.wait_for(("porch", "person"))
    assert frigate.log.count("was not tried with Frigate 0.99.0-abc") == 1
    assert "porch: people come from" in frigate.log


LABELS = """
from frigate.config import FrigateConfig
config = FrigateConfig.load()
print("RESULT", list(config.detectors), sorted(config.cameras["porch"].objects.track))
"""


@pytest.mark.parametrize("name", ["a_first", "z_last"])
def test_an_old_entry_costs_a_frigate_plus_user_no_label(frigate, campus, name):
    cache, labels = frigate.config / "model_cache", ["face", "package", "person"]
    cache.mkdir()
    (cache / "abc").touch()
    described = {"width": 320, "height": 320, "inputShape": "nhwc", "pixelFormat": "rgb"}
    described |= {"type": "ssd", "supportedDetectors": ["cpu"], "inputDataType": "int"}
    (cache / "abc.json").write_text(json.dumps(described | {"labelMap": dict(enumerate(labels))}))
    detectors = {"cpu": {"type": "cpu"}, name: PLUGIN_ENTRY["nvr_plugin"]}
    frigate.configure(
        {"porch": (campus, labels)}, detectors=detectors, model={"path": "plus://abc"}
    )
    output = frigate.run_python("-c", LABELS).stdout
    assert f"RESULT ['cpu'] {labels}" in output
    assert "remove it from `detectors`" in output


SAME_MATCHES = """
import re
import numpy as np
import frigate.config
from frigate.track import norfair_tracker as tracking
from nvr_plugin.hosts.frigate.internals import hook_frame_loop

source = open(tracking.__file__).read()
limit = max(map(float, re.findall(r'"distance_threshold": ([0-9.]+)', source)))
random = np.random.default_rng(0)
pairs = np.cumsum(random.uniform((0, 0), (300, 40), (3000, 2, 2, 2)) * [[1, 1], [0.2, 2]], axis=2)
stock = np.array([tracking.distance(*pair) for pair in pairs])
hook_frame_loop(None)
hooked = np.array([tracking.distance(*pair) for pair in pairs])
assert (stock < limit).sum() > 300 and (stock != hooked).sum() > 300
assert (stock.clip(0, limit) == hooked.clip(0, limit)).all()
"""


def test_skipping_far_pairs_changes_no_match_in_frigates_tracker(frigate):
    run = frigate.run_python("-c", SAME_MATCHES)
    assert run.returncode == 0, run.stdout
