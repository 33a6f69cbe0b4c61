import numpy as np

from nvr_plugin.tracking.appearance import Appearance
from nvr_plugin.tracking.tracker import Tracker
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.labels import LABELS, PERSON

WEIGHTS = TrackWeights(person=TrackEvidence(detection=0.25, history=0.25, verdict=0.7))


class Room:
    """Stands in for the senses."""

    background_is_new = background_is_young = False
    has_verifier = True

    def __init__(self, kind=PERSON):
        self.lit, self.logits, self.class_id = True, None, LABELS.index(kind.labels[0])
        self.tracker, self.now, self.asked = Tracker(Appearance(WEIGHTS), kind), 0.0, 0
        self.moves, self.is_lively, self.verdict, self.filled, self.likeness = True, True, 4, 0.5, 0

    def step(self, *seen, seconds=0.2):
        self.now += seconds
        due = self.tracker.begin(self.now, self)
        self.tracker.update(
            Detections.of([Detection(*each) for each in seen], [self.class_id] * len(seen)),
            due,
            self,
        )
        return {track.id: track.state for track in self.tracker.tracks if track.is_counted}

    def walk(self, start, end, score=0.98, height=100):
        return [self.step((person(x, height), score)) for x in range(start, end, 10)][-1]

    def rest(self, seconds, *seen):
        self.moves = False
        return [self.step(*seen) for _ in range(round(5 * seconds))][-1]

    def has_changed(self, box):
        return self.moves

    def foreground_share(self, box):
        return self.filled

    def own_movement(self, trail, others):
        return 0.2 * self.is_lively, 0

    def view_has_moved(self):
        return not self.is_lively

    def is_at_edge(self, box):
        return box.x > 600

    def look_of(self, box):
        return np.zeros(1)

    def clothes_of(self, box):
        return np.array([box.width])

    def resemblance(self, box, look):
        return self.likeness

    def is_lit(self, box):
        return self.lit

    def name(self, box, kind):
        return self.logits

    def verify(self, box, kind):
        self.asked += 1
        return self.verdict


def person(x, height=100, width=36):
    return Box(x, 200, width, height)
