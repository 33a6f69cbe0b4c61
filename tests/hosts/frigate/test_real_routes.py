"""The routes without a plugin, through Frigate's own detector classes and the example configs."""

import subprocess

import numpy as np
import pytest
import yaml

from benchmarks.frigate.sandbox import EXAMPLES
from benchmarks.processes import NVR_PLUGIN
from model_export.frigate_onnx import export_for_frigate
from tests.hosts.frigate.real import PYTHON, Frigate, each_checkout
from tests.hosts.pictures import assert_finds_the_person, person_picture

WITH_SERVER = """
"$0" serve --http 127.0.0.1:32168 --api-key choose-a-key --zmq tcp://127.0.0.1:5555 2>/tmp/log &
until grep -qs Listening /tmp/log || ! kill -0 $!; do sleep 0.1; done
"$1" -c "$2"
"""
CLIENT = """
import numpy as np
from frigate.config import FrigateConfig
from frigate.object_detection.base import LocalObjectDetector

detector = LocalObjectDetector(FrigateConfig.load().detectors["people"])
tables = [detector.detect_raw(np.load("/config/crop.npy")) for _ in range(5)]
np.save("/config/table.npy", max(tables, key=lambda table: table[0, 1]))  # some may time out
"""


@each_checkout
@pytest.mark.parametrize("route", ["zmq", "deepstack", "onnx"])
def test_frigates_own_client_gets_the_person(checkout, tmp_path, footage, route):
    frigate = Frigate(checkout, tmp_path)
    example = (EXAMPLES / f"{route}.yml").read_text().replace("172.17.0.1", "127.0.0.1")
    video = footage / "train" / "ucsdbs-peds" / "video.mp4"
    frigate.configure({"porch": (video, ["person"])}, **yaml.safe_load(example))
    export_for_frigate(frigate.config / "people.onnx")
    np.save(frigate.config / "crop.npy", person_picture()[None, ..., ::-1])
    subprocess.run(
        frigate.command("bash", "-c", WITH_SERVER, NVR_PLUGIN, PYTHON, CLIENT), check=True
    )
    assert_finds_the_person(np.load(frigate.config / "table.npy"))
