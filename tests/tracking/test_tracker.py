"""The tracker alone, on detections and measurements that the tests write."""

import pytest

from nvr_plugin.tracking.track import State
from nvr_plugin.vision.boxes import Box
from tests.tracking.room import Room, person


@pytest.mark.parametrize(
    ("score", "verdict", "is_lively", "step_px", "is_counted"),
    [
        (0.98, 4, True, 0, True),  # clear, and only fidgets
        (0.98, 4, False, 0, False),  # a statue
        (0.98, 4, False, 10, False),  # carried across the view by the camera
        (0.6, 1.2, True, 0, False),  # doubtful
        (0.6, 1.2, True, 10, True),  # doubtful, but travels
        (0.98, -4, True, 10, False),  # a dog that fools the detector
    ],
)
def test_confirming_takes_appearance_and_life(score, verdict, is_lively, step_px, is_counted):
    room = Room()
    room.verdict, room.is_lively = verdict, is_lively
    for step in range(25):
        counted = room.step((person(100 + step * step_px), score))
    assert bool(counted) == is_counted


def test_a_refused_mover_is_asked_about_ever_more_rarely():
    room = Room()
    room.verdict = -4
    for _ in range(300):
        room.step((person(100), 0.9))
    assert 5 < room.asked < 40


def test_a_stationary_person_is_held_unseen_while_their_place_looks_the_same():
    room = Room()
    room.walk(100, 200)
    assert room.rest(3, (person(190), 0.9)) == {1: State.STATIONARY}
    room.likeness, asked = 0.95, room.asked
    assert room.rest(600) == {1: State.STATIONARY}
    assert room.asked == asked
    room.likeness, room.verdict, room.moves = 0, -4, True
    assert [room.step() for _ in range(5)][-1] == {}


@pytest.mark.parametrize("fault", [{"verdict": -6}, {"filled": 0}], ids=["a coat", "scenery"])
def test_the_recheck_on_settling_can_fail(fault):
    room = Room()
    room.walk(100, 200)
    vars(room).update(fault)
    assert room.rest(3, (person(190), 0.3)) == {}


@pytest.mark.parametrize("filled", [0.1, 0.5])
@pytest.mark.parametrize(("verdict", "is_kept"), [(0, True), (-6, False)])
def test_someone_who_falls_and_is_hardly_detected_is_kept_unless_refused(verdict, is_kept, filled):
    room = Room()
    room.walk(100, 200)
    room.verdict, room.filled = verdict, filled
    assert bool([room.step((person(190), 0.04)) for _ in range(25)][-1]) == is_kept


def test_someone_lost_in_view_gets_their_id_back_and_someone_who_left_does_not():
    room = Room()
    room.walk(100, 200)
    room.filled = 0
    assert [room.step() for _ in range(15)][-1] == {}
    room.filled = 0.5
    assert room.walk(300, 620) == {1: State.CONFIRMED}
    room.filled, departed = 0, []
    for _ in range(4):
        room.step()
        departed += room.tracker.departed
    room.filled = 0.5
    assert departed == [1]
    assert 1 not in room.walk(560, 600)


def test_a_box_that_grows_from_the_torso_to_the_whole_body_keeps_its_track():
    room = Room()
    room.walk(100, 200)
    room.step((Box(200, 177, 36, 54), 0.9))
    assert room.step((person(210), 0.98)) == {1: State.CONFIRMED}


def test_a_walker_whose_head_alone_shows_over_a_sign_keeps_their_size_and_their_track():
    room = Room()
    room.walk(100, 200)
    room.step((Box(200, 175, 25, 50), 0.9))
    assert room.tracker.tracks[0].box.height > 65
    room.step((Box(210, 172, 20, 44), 0.9))
    assert room.step((person(235), 0.98)) == {1: State.CONFIRMED}
    assert len(room.tracker.tracks) == 1


def test_someone_who_comes_back_into_view_succeeds_the_last_to_vanish_there():
    room = Room()
    for _ in range(5):
        room.step((person(300), 0.98), (person(100), 0.98))
    room.filled = 0
    for _ in range(15):
        room.step((person(100), 0.98))
    for _ in range(15):
        room.step()
    room.filled = 0.5
    assert room.walk(230, 280) == {2: State.CONFIRMED}


def test_of_two_who_arrive_side_by_side_neither_is_the_others_double():
    room = Room()
    for x in 100, 110, 120:
        both = room.step((person(x, 170, 90), 0.98), (person(x + 60 - (x - 100)), 0.98))
    assert len(both) == 2
    assert room.step((person(130, 170, 90), 0.98)) == both


def test_half_a_box_beside_the_whole_one_does_not_take_a_confirmed_track():
    room = Room()
    room.walk(100, 200)
    torso = Box(200, 175, 40, 50)
    room.step((torso, 0.9))
    assert room.step((person(205), 0.98), (torso, 0.25)) == {1: State.CONFIRMED}
    assert room.tracker.tracks[0].box.height > 85


@pytest.mark.parametrize(("front_x", "is_kept"), [(405, True), (600, False)])
def test_someone_who_walks_behind_another_is_still_reported(front_x, is_kept):
    room = Room()
    for step in range(15):
        room.step((person(100 + 10 * step), 0.98), (person(front_x - 10 * step, 170, 90), 0.98))
    room.verdict = -4
    room.step((person(front_x - 150, 170, 90), 0.98))
    assert (room.tracker.tracks[0].score > 0.5) == is_kept


def test_two_who_meet_and_turn_back_are_told_apart_by_their_clothes():
    room = Room()
    for apart in [*range(100, 0, -5), *range(5, 100, 5)]:
        room.step((person(300 - apart, width=36), 0.98), (person(300 + apart, width=37), 0.98))
    assert {track.id: track.box.x < 300 for track in room.tracker.tracks} == {1: True, 2: False}
