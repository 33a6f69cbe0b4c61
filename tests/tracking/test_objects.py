"""Cars and pets in the tracker alone."""

import pytest

from nvr_plugin.tracking.track import State
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import CAR, PET
from tests.tracking.room import Room

PARKED = {1: State.STATIONARY}


def car(x):
    return Box(x, 200, 120, 70), 0.98


@pytest.fixture
def drive():
    room = Room(CAR)
    for x in range(60, 301, 30):
        room.step(car(x))
    for _ in range(5):
        room.step(car(300))
    assert room.rest(4, car(300)) == PARKED
    return room


def test_a_car_that_never_travels_is_not_counted_however_much_moves_on_it():
    room = Room(CAR)
    assert not any(room.step(car(300)) for _ in range(50))


@pytest.mark.parametrize("excuse", [{"lit": False}, {"likeness": 0.6}, {"verdict": 1}])
def test_a_parked_car_stays_unless_its_place_is_plainly_empty(drive, excuse):
    vars(drive).update({"verdict": -4} | excuse)
    assert drive.rest(120) == PARKED
    vars(drive).update(lit=True, likeness=0, verdict=-4)
    assert drive.rest(20) == PARKED
    assert drive.rest(20) == {}


def test_a_car_that_passes_in_front_does_not_take_a_parked_one_s_track(drive):
    drive.moves, drive.verdict = True, 4
    for x in range(0, 560, 25):
        counted = drive.step(car(x))
    assert counted == PARKED | {2: State.CONFIRMED}
    assert drive.tracker.tracks[0].box.x == pytest.approx(300, abs=8)


def test_a_car_that_drives_off_keeps_its_id(drive):
    drive.moves = True
    for x in range(310, 560, 25):
        counted = drive.step(car(x))
    assert counted == {1: State.CONFIRMED}


def test_a_pet_is_named_by_its_looks_together_and_keeps_the_name():
    room, labels = Room(PET), []
    for step, x in enumerate(range(100, 500, 10)):
        room.logits = [3, 0] if step in (2, 3) or step > 20 else [0, 3]
        room.step((Box(x, 200, 70, 50), 0.98))
        labels.append(room.tracker.tracks[0].label)
    assert set(labels) == {None, "cat"}
    assert labels[-1] == "cat"
