import numpy as np

from nvr_plugin.detectors.corrections import Corrections
from nvr_plugin.detectors.verifier import CLASSES
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.labels import LABELS, class_ids_of
from tests.tracking.room import Room, person


def sure_of(name, lead=5):
    return np.array([lead * (each == name) for each in CLASSES], float)


def labels(corrections, places, now, trackers=()):
    people = Detections.of([Detection(person(x), 0.9) for x in places])
    return [LABELS[each] for each in corrections.apply(people, trackers, now).class_id]


def told(answer, x=100):
    corrections = Corrections(class_ids_of(["person", "dog"]))
    corrections.note({person(x): answer}, 0)
    return corrections


def test_a_dog_that_was_taken_for_a_person_stays_a_dog_as_it_walks():
    corrections = told(sure_of("dog"))
    for step in range(1, 20):
        assert labels(corrections, [100 + 8 * step, 500], step / 5) == ["dog", "person"]


def test_doubt_and_labels_that_nobody_asked_for_change_nothing():
    assert labels(told(sure_of("dog", lead=1)), [100], 0.2) == ["person"]
    assert labels(told(sure_of("car")), [100], 0.2) == ["person"]


def test_a_later_answer_or_an_absence_ends_it():
    corrections = told(sure_of("dog"))
    corrections.note({person(102): sure_of("nothing")}, 0.2)
    assert labels(corrections, [100], 0.4) == ["person"]
    assert labels(told(sure_of("dog")), [100], 2) == ["person"]


def test_someone_who_is_counted_stays_a_person():
    room = Room()
    assert room.walk(100, 200)
    assert labels(told(sure_of("dog"), x=190), [190], 0.2, [room.tracker]) == ["person"]
