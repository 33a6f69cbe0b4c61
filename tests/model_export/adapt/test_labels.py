import math

import cv2
import pytest

from model_export.adapt.asking import ask
from model_export.adapt.folder import Folder
from model_export.adapt.holding import hold_back
from model_export.adapt.labelling import Labeller
from model_export.adapt.recordings import open_recordings
from model_export.adapt.watching import watch
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.boxes import Box, iou, shared_area
from nvr_plugin.vision.lens import Fisheye, Perspective
from tests.model_export.adapt.staged import BLUE, film, paste, red_teacher, walk, yard

LIES_FROM_SECONDS = 10


def mannequin(picture):
    return paste(picture, "standing-0", 165, 98, 42)


def lying(picture):
    return paste(picture, "lying", 20, 112, 50, BLUE)


def scene(picture, index):
    mannequin(picture)
    walk(picture, index)
    if index >= LIES_FROM_SECONDS * 2.5:
        lying(picture)


def labelled(folder, videos, empty=()):
    recordings = open_recordings(videos, empty, DetectorSettings())
    watched = watch(recordings, DetectorSettings(min_score=0.05), 40)
    return recordings, Labeller(
        watched, red_teacher(), Folder(folder / "out", {}).answers
    ).examples()


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    empty = film(folder / "empty.mp4", lambda picture, _: mannequin(picture), 10)
    return labelled(folder, [film(folder / "yard.mp4", scene)], [empty])


@pytest.fixture
def examples(footage):
    return [example for example in footage[1] if not example.moment.recording.empty]


def is_ignored(box, example):
    return any(shared_area(box, each) > 0.6 * box.area for each in example.ignored)


def test_only_the_walker_is_a_person(examples):
    assert len(examples) == 40
    overlaps = [
        iou(person, walk(yard(), example.moment.number - 1))
        for example in examples
        for person in example.people
    ]
    assert len(overlaps) >= 36
    assert min(overlaps) > 0.6


def test_someone_whom_the_teacher_misses_is_ignored_however_long_they_lie(examples):
    later = [each for each in examples if each.moment.seconds >= LIES_FROM_SECONDS]
    assert later[-1].moment.seconds > 50
    assert all(is_ignored(lying(yard()), example) for example in later)


def test_a_figure_that_never_moves_is_ignored_unless_the_user_says_it_is_nobody(footage, examples):
    assert all(is_ignored(mannequin(yard()), example) for example in examples)
    empty = [example for example in footage[1] if example.moment.recording.empty]
    assert empty
    assert not any(example.people or example.ignored for example in empty)


def test_the_rest_of_the_scene_is_nobody(examples):
    assert not any(shared_area(Box(120, 125, 40, 30), box) for e in examples for box in e.ignored)


def test_no_frame_of_the_held_back_stretch_is_taught(footage):
    recordings, examples = footage
    split = hold_back(examples, recordings)
    for recording in recordings:
        taught, held = (
            [each.moment.seconds for each in part if each.moment.recording == recording]
            for part in (split.taught, split.held)
        )
        assert max(taught) + 1 < split.starts[recording] <= min(held)
        assert len(taught) > 2 * len(held)


def test_a_short_visit_in_long_footage_gets_the_teachers_time(tmp_path):
    video = film(tmp_path / "quiet.mp4", lambda p, i: 60 <= i < 90 and walk(p, i - 60), 120)
    recordings, examples = labelled(tmp_path, [video])
    assert sum(bool(example.people) for example in examples) >= 20  # by chance it would be 4
    assert any(example.people for example in hold_back(examples, recordings).held)


def test_a_tiny_person_is_shown_enlarged():
    picture = yard(640, 480)
    person = paste(picture, "standing-0", 600, 30, 22)
    ((box, score),) = ask(red_teacher(least_px=60), picture, Perspective(480), [person])
    assert iou(box, person) > 0.7
    assert score > 0.9


def test_under_a_fisheye_the_teacher_sees_people_upright():
    picture = yard(400, 400)
    upright = paste(picture, "standing-0", 192, 40, 60)
    picture = cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE)
    person = Box(400 - upright.y, upright.x, upright.width, upright.height, math.pi / 2)
    ((box, score),) = ask(red_teacher(least_px=60), picture, Fisheye(200, 200, 200), [person])
    assert iou(person, box) > 0.7
    assert box.angle == pytest.approx(math.pi / 2, abs=0.1)
    assert score > 0.9
