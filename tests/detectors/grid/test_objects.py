import json

import numpy as np
import pytest

from nvr_plugin import InputError, open_detector
from nvr_plugin.cli.demo import CLIP
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.evaluation.clips import read_clip
from tests.staging import Camera, walk


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"objects": ["person", "lorry"]}, "'lorry' is not a label; use person, car, dog, cat"),
        ({"objects": []}, "needs a label"),
        (
            {"objects": ["car"], "lens": "fisheye"},
            "cannot give car under a fisheye lens; it gives person",
        ),
        ({"objects": ["dog"], "detector": "motion"}, "motion detector cannot give dog"),
        ({"objects": ["cat"], "model": SHIPPED["perspective"]}, "cannot give cat; it gives person"),
    ],
)
def test_a_label_that_cannot_be_given_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        open_detector(**settings)


@pytest.mark.parametrize("typed", ["Car, person", "car person", ["CAR ", "person", "car"]])
def test_labels_as_they_are_typed(typed):
    assert open_detector(objects=typed).settings.objects == ["person", "car"]


@pytest.mark.parametrize(
    ("objects", "labels"), [("person,car,dog,cat", {"person"}), ("dog", set())]
)
def test_a_walker_is_a_person_or_nothing(objects, labels):
    camera = Camera(objects=objects)
    camera.hold(1)
    results = [camera.show(figure) for figure in walk(100, 500, 220, 110, 4)]
    assert {label for each in results for label in each.label[each.confirmed]} == labels


def test_cars_are_confirmed_with_ids_of_their_own_and_are_saved_apart(footage):
    detector, labels, saved = open_detector(objects=["person", "car"]), {}, set()
    for _, seconds, picture in read_clip(footage / "train" / "ucsdbs-freeway").frames():
        found = detector.detect(picture, seconds)
        labels |= dict(
            zip(found.track_id[found.confirmed], found.label[found.confirmed], strict=True)
        )
        profile = detector.export_profile()
        assert not profile.tracks
        saved |= {track.id for track in profile.objects["car"].tracks}
    assert set(labels.values()) == {"car"}
    assert saved >= set(labels)
    again = open_detector(objects=["person", "car"])
    again.load_profile(profile)
    assert again.export_profile() == profile


def test_a_still_gives_only_people_unless_asked(footage):
    picture = [*read_clip(footage / "train" / "cdnet-highway").frames()][160].picture
    assert not len(StillDetector().detect(picture))
    assert np.unique(StillDetector(objects="car").detect(picture).label).tolist() == ["car"]


def test_detect_keeps_other_labels_out_of_people(cli, footage):
    video = footage / "train" / "ucsdbs-freeway" / "video.mp4"
    lines = [
        json.loads(line)
        for line in cli("detect", video, "--objects", "person,car").stdout.splitlines()
    ]
    assert {row["label"] for line in lines for row in line["objects"]} == {"car"}
    assert all(row["label"] == "person" for line in lines for row in line["people"])
    assert "no labels" in cli("detect", CLIP, "--objects", "person,car", "--format", "mot").output
