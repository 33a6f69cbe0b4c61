"""Where the verifier is sure that something is of another kind, its detections become that kind.

Otherwise a dog that the judge takes for a person would only ever be refused.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nvr_plugin.detectors.verifier import CLASSES
from nvr_plugin.tracking.tracker import Tracker
from nvr_plugin.vision.boxes import Box, best_overlap, iou
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Floats
from nvr_plugin.vision.labels import KIND_OF_CLASS, KINDS, LABELS

_SURE_LEAD = 2.0  # log odds over every other class
_SAME_IOU = 0.4
_KEEP_SECONDS = 1.0


class _Named(NamedTuple):
    box: Box
    class_id: int
    seen_at: float


class Corrections:
    def __init__(self, class_ids: Sequence[int]) -> None:
        self._class_ids = {CLASSES.index(LABELS[each]): each for each in class_ids}
        self._named: list[_Named] = []

    def note(self, answers: Mapping[Box, Floats], now: float) -> None:
        """Each answer replaces what was known of its place."""
        for box, logits in answers.items():
            self._named = [each for each in self._named if iou(each.box, box) < _SAME_IOU]
            second, best = logits.argsort()[-2:].tolist()
            if best in self._class_ids and logits[best] - logits[second] > _SURE_LEAD:
                self._named.append(_Named(box, self._class_ids[best], now))

    def apply(self, detections: Detections, trackers: Sequence[Tracker], now: float) -> Detections:
        """Whatever is counted keeps its kind."""
        self._named = [each for each in self._named if now - each.seen_at < _KEEP_SECONDS]
        if not self._named or not len(detections):
            return detections
        boxes, class_id = [box for box, _ in detections], detections.class_id.copy()
        for index, named in enumerate(self._named):
            overlap, row = max((iou(named.box, box), row) for row, box in enumerate(boxes))
            if overlap > _SAME_IOU:
                self._named[index] = _Named(boxes[row], named.class_id, now)
                kind = KINDS[KIND_OF_CLASS[class_id[row]]]
                own = [
                    t.box
                    for each in trackers
                    if each.kind is kind
                    for t in each.tracks
                    if t.is_counted
                ]
                if (
                    LABELS[named.class_id] not in kind.labels
                    and best_overlap(boxes[row], own) < _SAME_IOU
                ):
                    class_id[row] = named.class_id
        return Detections(detections.boxes, detections.scores, class_id)
