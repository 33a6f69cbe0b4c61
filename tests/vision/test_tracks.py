import numpy as np
import pytest
from nvr_plugin.vision.tracks import Tracker

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection


class Room:
    """A dark block on a plain wall, and whatever a detector says about it."""

    def __init__(self):
        self.tracker, self.now = Tracker(), 0.0
        self._background = Background(np.full((144, 192), 200, np.uint8), (192, 144), 0, None)

    def step(self, body, score, seen=None, also=()):
        self.now += 0.2
        frame = np.full((144, 192), 200, np.uint8)
        for box in body, *(each.box for each in also):
            left, top, right, bottom = map(round, box.corners())
            frame[top:bottom, left:right] = 40
        self._background.observe(frame, self.now, [body])
        due = self.tracker.due(self.now, self._background)
        detections = [Detection(seen or body, score), *also]
        self.tracker.update(detections, due, self.now, self._background)
        return [(track.id, track.confirmed) for track in self.tracker.tracks]


@pytest.mark.parametrize(
    ("scores", "confirmed"), [([0.98] * 10, True), ([0.7] * 10, False), ([0.95, 0.4] * 5, False)]
)
def test_only_a_mover_that_scores_clearly_frame_after_frame_is_confirmed(scores, confirmed):
    room = Room()
    for index, score in enumerate(scores):
        tracks = room.step(Box(30 + 6 * index, 72, 24, 80), score)
    assert tracks == [(1, confirmed)]


def test_a_box_that_grows_from_the_torso_to_the_whole_body_keeps_its_track():
    room = Room()
    for x in range(30, 100, 6):
        body = Box(x, 72, 24, 100)
        room.step(body, 0.98)
    room.step(body, 0.9, seen=Box(body.x, 49, 24, 54))
    assert room.step(body, 0.98) == [(1, True)]


def test_half_a_box_beside_the_whole_one_does_not_strand_a_confirmed_track():
    room = Room()
    for x in range(30, 100, 6):
        body = Box(x, 72, 30, 100)
        room.step(body, 0.98)
    torso = Box(body.x, 47, 34, 50)
    room.step(body, 0.9, seen=torso)
    assert room.step(body, 0.98, also=[Detection(torso, 0.25)])[0] == (1, True)
    assert room.tracker.tracks[0].box == body


@pytest.mark.parametrize(("front_x", "is_kept"), [(146, True), (200, False)])
def test_someone_who_walks_behind_another_is_still_reported(front_x, is_kept):
    room = Room()
    for step in range(10):
        behind, front = Box(30 + 6 * step, 72, 20, 60), Box(front_x - 6 * step, 72, 50, 120)
        room.step(behind, 0.98, also=[Detection(front, 0.98)])
    behind = behind._replace(x=behind.x + 6)
    room.step(behind, 0.98, seen=front._replace(x=front.x - 6))
    assert (room.tracker.tracks[0].score > 0.5) == is_kept
