import json
import logging
import pickle
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.frigate.sandbox import EXAMPLES, PLUGIN_ENTRY
from nvr_plugin.config import read_config
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.hosts.frigate import startup
from nvr_plugin.hosts.frigate.installing import Installation
from nvr_plugin.hosts.frigate.luma import FrameReader
from nvr_plugin.hosts.frigate.settings import PluginSettings
from nvr_plugin.hosts.frigate.sparing import unexplained
from tests.hosts.pictures import assert_finds_the_person, person_picture
from tests.videos import block_box, sliding_block

FRAMES = [cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420) for picture in sliding_block()]
MODULES = (
    "video",
    "version",
    "track.norfair_tracker",
    "detectors.detection_api",
    "detectors.detector_config",
)


def load(name, path):
    spec = spec_from_file_location(name, path)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Host:
    def __init__(self, frigate, installation):
        self.frigate, self.installation = frigate, installation
        self.plugin = load("plugin", installation.plugin)

    def configure(
        self,
        settings="cameras: {porch: {detector: motion}}",
        others=("cpu",),
        has_entry=None,
        **labels,
    ):
        self.installation.settings.write_text(settings)
        entry = PLUGIN_ENTRY["nvr_plugin"] | {"settings": str(self.installation.settings)}
        if not (has_entry or not others):
            entry, self.plugin._settings_path = None, str(self.installation.settings)
        labels = {"porch": ["person"]} | labels
        cameras = {"cameras": {name: {"ffmpeg": {}} for name in labels}}
        (self.installation.config_folder / "config.yml").write_text(json.dumps(cameras))
        startup._read_settings.cache_clear()
        self.config = self.frigate.FrigateConfig(self.plugin.NvrPluginConfig, entry, labels, others)
        return self.config.cameras["porch"]

    def play(self, name="porch"):
        """The camera's process after its last frame. It is pickled, as for a fork server."""
        process = self.frigate.CameraTracker(self.config.cameras[name], FRAMES)
        process.start()
        process = pickle.loads(pickle.dumps(process))
        process.run()
        return process

    def assert_stock(self, process):
        assert process.crops == len(FRAMES)
        assert process.tracker.received == [[self.frigate.STOCK_PERSON]] * len(FRAMES)


@pytest.fixture
def host(monkeypatch, tmp_path):
    frigate = load("frigate.video", Path(__file__).with_name("standin.py"))
    for name in ("frigate", *(f"frigate.{name}" for name in MODULES)):
        monkeypatch.setitem(sys.modules, name, frigate)
    monkeypatch.setattr(BaseProcess, "start", lambda process: None)  # `play` runs it here
    monkeypatch.setenv("CONFIG_FILE", str(tmp_path / "config.yml"))
    installation = Installation(tmp_path)
    installation.write_code()
    return Host(frigate, installation)


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR]


def test_a_chosen_camera_feeds_the_tracker_and_asks_for_no_crops(host):
    host.configure()
    process = host.play()
    ((label, score, box, area, ratio, region),) = process.tracker.received[-1]
    left, top, width, height = block_box(len(FRAMES) - 1)
    assert label == "person" and score > 0.7
    assert box == pytest.approx((left, top, left + width, top + height), abs=8)
    assert (area, ratio) == pytest.approx((width * height, width / height), rel=0.3)
    assert region == (0, 0, 320, 320)
    assert process.crops == 1  # before the first frame has opened our detector


def test_only_pairs_too_far_apart_to_match_skip_frigates_measure(host):
    host.configure()
    host.play()
    track = np.array([[100, 0], [110, 30]])
    distances = [
        host.frigate.distance(track + np.array([step, 0]), track) for step in (-41, 39, 41)
    ]
    assert distances == [4, 0.5, 4]


def test_other_cameras_are_untouched(host):
    host.configure(drive=["person"])
    host.assert_stock(host.play("drive"))


def test_a_chosen_camera_keeps_its_cars(host):
    host.configure(porch=["person", "car"])
    received = host.play().tracker.received
    assert all(host.frigate.STOCK_CAR in each for each in received)
    assert not any(host.frigate.STOCK_PERSON in each for each in received)
    assert [each[0] for each in received[-1]] == ["car", "person"]


def test_listed_labels_come_from_us_and_then_need_no_crops(host):
    host.configure("cameras: {porch: {objects: [person, car]}}", porch=["person", "car"])
    process = host.play()
    assert process.crops == 1
    assert not any(host.frigate.STOCK_CAR in each for each in process.tracker.received)


def test_as_the_only_detector_it_takes_the_labels_that_are_listed(host):
    host.configure("cameras: {porch: {objects: [car]}}", others=(), porch=["person", "car"])
    with pytest.raises(ValueError, match="porch tracks dog\\."):
        host.configure("cameras: {porch: {objects: [car]}}", others=(), porch=["car", "dog"])


@pytest.mark.parametrize(
    ("others", "kept"), [(["car"], [1]), (["car", "face"], [0, 1]), (["package"], [0, 1]), ([], [])]
)
def test_a_box_that_is_only_our_track_gets_no_crop_unless_a_label_may_belong_to_it(others, kept):
    assert (
        unexplained([(110, 100, 150, 200), (90, 90, 330, 220)], [(100, 100, 140, 200)], others)
        == kept
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda camera: camera.objects.filters.update(min_area=10_000),
        lambda camera: setattr(camera.detect, "enabled", False),
        lambda camera: camera.objects.track.clear(),
    ],
    ids=["filter", "detection off", "people not tracked"],
)
def test_frigates_own_settings_apply_to_our_people(host, change):
    change(host.configure())
    assert not any(host.play().tracker.received)


def test_what_was_learned_survives_a_restart(host):
    profile = host.installation.config_folder / "nvr-plugin-state" / "porch.profile"
    host.configure()
    host.play()
    first = np.sum(read_profile(profile).votes)
    host.configure()
    host.play()
    assert np.sum(read_profile(profile).votes) > 1.5 * first > 0


def test_after_a_fault_the_camera_goes_on_through_crops(host, monkeypatch, caplog):
    stock_detect = Pipeline.detect_decoded

    def fails_late(detector, frame, timestamp, **options):
        return stock_detect(detector, frame if timestamp < 1e9 + 5 else None, timestamp, **options)

    monkeypatch.setattr(Pipeline, "detect_decoded", fails_late)
    host.configure()
    assert host.play().tracker.received[26:] == [[host.frigate.STOCK_PERSON]] * 14
    (line,) = errors(caplog)
    assert line.startswith("porch: nvr_plugin is off; detecting through crops")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("cameras: {prch: {}}", "Frigate has no camera 'prch'; did you mean 'porch'?"),
        ("cameras: {porch: {lense: fisheye}}", "did you mean 'lens'?"),
        ("cameras: {porch: {model: nowhere}}", "nowhere"),
        ("cameras: [", "nvr-plugin.yml"),
    ],
)
def test_bad_settings_cost_one_line_and_no_camera(host, caplog, settings, words):
    host.configure(settings)
    host.assert_stock(host.play())
    (line,) = errors(caplog)
    assert words in line


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        (
            "get_cluster_candidates",
            lambda shape, size, boxes: [[0]],
            "`get_cluster_candidates` has",
        ),
        ("is_object_filtered", lambda obj, camera: False, "`is_object_filtered` has changed"),
    ],
)
def test_an_unknown_frigate_is_not_hooked(host, caplog, name, value, words):
    setattr(host.frigate, name, value)
    host.configure()
    host.assert_stock(host.play())
    (line,) = errors(caplog)
    assert words in line


def test_an_untried_version_whose_hooks_fit_works_with_a_warning(host, caplog):
    host.frigate.VERSION = "0.19.0-abc"
    host.configure()
    assert host.play().crops == 1
    assert "not tried with Frigate 0.19.0-abc" in caplog.text and not errors(caplog)


def test_a_camera_with_other_fields_is_not_hooked(host, caplog):
    del host.configure().onvif
    host.assert_stock(host.play())
    assert "no `onvif.autotracking.enabled_in_config`" in errors(caplog)[0]


def test_an_entry_beside_another_detector_costs_no_label_and_is_withdrawn(host, caplog):
    host.configure(others=("edgetpu",), has_entry=True)
    assert (list(host.config.detectors), host.config.labels_from) == (["edgetpu"], "/edgetpu")
    assert type(pickle.loads(pickle.dumps(host.config.detectors))) is dict
    assert f"remove it from `detectors`, after moving {host.installation.settings}" in caplog.text
    assert host.play().crops == 1


@pytest.mark.parametrize(
    ("devices", "is_refused"), [(["nvr_plugin"], True), (["nvr_plugin", "cpu"], False)]
)
def test_the_models_of_frigate_0_19_are_understood(host, devices, is_refused):
    host.configure(drive=["person", "car"])

    class FrigateConfig(SimpleNamespace):
        def parse_device(self):
            entry_class = host.plugin.NvrPluginConfig
            return entry_class(type="nvr_plugin", **{entry_class.device_spec_field: "/a.yml"})

    models = [SimpleNamespace(devices=[device]) for device in devices]
    config = FrigateConfig(models=models, cameras=host.config.cameras)
    if is_refused:
        with pytest.raises(ValueError, match="drive tracks car"):
            config.parse_device()
    else:
        assert config.parse_device().settings == "/a.yml"


@pytest.mark.parametrize("is_full_range", [False, True])
def test_either_range_of_luma_gives_the_same_grey(is_full_range):
    grey = np.tile(np.linspace(0, 255, 240).astype(np.uint8), (180, 1))
    i420 = cv2.cvtColor(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), cv2.COLOR_BGR2YUV_I420)
    if is_full_range:
        i420[:180] = grey
    reader = FrameReader()
    for _ in range(5):
        assert np.abs(reader.read(i420).luma().grey().astype(int) - grey).max() <= 2
        assert np.abs(reader.read(i420).bgr().astype(int) - grey[..., None]).max() <= 2


def test_a_camera_that_turns_keeps_its_stock_detector(host, caplog):
    host.configure().onvif.autotracking.enabled_in_config = True
    host.assert_stock(host.play())
    assert "we need a fixed view" in errors(caplog)[0]


def test_as_the_only_detector_it_refuses_to_lose_labels(host):
    with pytest.raises(ValueError, match=r"drive tracks car, dog\. To keep those, put your"):
        host.configure(others=(), drive=["person", "car", "dog"])


def test_crops_are_answered_and_a_bad_one_never_raises(host, caplog):
    host.configure(others=())
    host.config.entry.model = SimpleNamespace(
        merged_labelmap={0: "background", 1: "person"},
        input_pixel_format=SimpleNamespace(value="bgr"),
    )
    api = host.plugin.NvrPluginApi(host.config.entry)
    for _ in range(2):
        assert not api.detect_raw(np.zeros(7)).any()
    assert len(errors(caplog)) == 1
    assert_finds_the_person(api.detect_raw(person_picture()[None]), person_class=1)


def test_it_imports_only_what_frigates_image_has():
    code = """if True:
        import sys
        for absent in ("tqdm", "onnx", "torch", "sklearn", "model_export"):
            sys.modules[absent] = None
        import nvr_plugin.hosts.frigate.crop_answers, nvr_plugin.hosts.frigate.startup
        from nvr_plugin.detectors.settings import MODEL_CLASSES
        for name in MODEL_CLASSES.values():
            __import__(name.partition(":")[0])
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_example_settings_are_valid():
    cameras = read_config(EXAMPLES / "nvr-plugin.yml", PluginSettings).cameras
    assert cameras["garage"].model == EXAMPLES / "model_cache" / "yolov9-t-320.onnx"
