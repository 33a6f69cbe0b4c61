"""From the teacher's answers to labels: who is a person, and where nobody can say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from model_export.adapt.asking import ask, survey
from model_export.adapt.changes import Changes, Compared, compare
from model_export.adapt.folder import Answers
from model_export.adapt.recordings import Recording
from model_export.adapt.steadiness import small_of
from model_export.adapt.teachers import Teacher
from model_export.adapt.watching import Moment, Watched
from nvr_plugin.errors import InputError
from nvr_plugin.vision.boxes import Box, iou
from nvr_plugin.vision.detections import PERSON_SCORE, Detection, nms
from nvr_plugin.vision.frames import Picture

_FIRST_LOOKS = 16
_OTHER_PLATES = 8
_PLATES_SHOWN = 3
_SUBJECT_SCORE = 0.25

Item = TypeVar("Item")


@dataclass(frozen=True)
class Example:
    """A model-labelled frame. All that is in none of its boxes is nobody."""

    moment: Moment
    people: list[Box]
    ignored: list[Box]


class Labeller:
    def __init__(self, watched: Watched, teacher: Teacher, answers: Answers) -> None:
        self._watched, self._teacher, self._answers = watched, teacher, answers
        self._plates = {key: [*map(small_of, ends)] for key, ends in watched.plates.items()}

    def check_for_people(self) -> None:
        """Shows the teacher only the likeliest frames."""
        peopled = [each for each in self._watched.moments if not each.recording.empty]
        likeliest = sorted(peopled, key=lambda each: -each.interest)[:_FIRST_LOOKS]
        if not any(self._example(moment, []).people for moment in likeliest):
            raise InputError(
                f"the footage has no people: the teacher saw nobody who moves in its "
                f"{len(likeliest)} likeliest frames. Add recordings with people, and give those "
                "without with --empty"
            )

    def examples(self) -> list[Example]:
        scenery = self._scenery()
        moments = tqdm(self._watched.moments, "labelling", unit="frame", mininterval=2)
        return [self._example(moment, scenery) for moment in moments]

    def _scenery(self) -> list[Box]:
        """Mannequins, and people asleep from first to last: the footage cannot tell which."""
        lenses = {each.recording: each.lens for each in self._watched.moments}
        scenery = []
        for recording in spread([each for each in lenses if not each.empty], _PLATES_SHOWN):
            plate, key = self._watched.plates[recording][0], self._key(recording, "plate")
            if key not in self._answers:
                self._answers[key] = survey(self._teacher, plate, lenses[recording])
            arrived = self._compare(plate, recording).arrived
            scenery += [
                box
                for box, score in self._answers[key]
                if score >= self._teacher.sure and not arrived.touch(box)
            ]
        return scenery

    def _example(self, moment: Moment, scenery: Sequence[Box]) -> Example:
        if moment.recording.empty:
            return Example(moment, [], [])
        arrived, unsettled = self._compare(moment.picture, moment.recording)
        key = self._key(moment.recording, moment.number)
        if key not in self._answers:
            subjects = _subjects(moment, arrived)
            self._answers[key] = ask(self._teacher, moment.picture, moment.lens, subjects)
        believed = [each for each in self._answers[key] if self._is_believed(each, moment)]
        moved = nms((each for each in believed if arrived.touch(each.box)), 0.5, max_inside=0.85)
        people = [box for box, _ in moved]
        rest = unsettled.without(people)
        doubts = [box for box, _ in believed]
        doubts += [box for box, _ in self._answers[key] if arrived.touch(box)]
        doubts += [box for box, score in moment.seen if score > _SUBJECT_SCORE and rest.touch(box)]
        doubts = [box for box in doubts if not any(iou(box, each) > 0.45 for each in people)]
        movers = [blob.grown(min(blob.width, blob.height) / 4) for blob in rest.blobs()]
        largest_first = [Detection(box, box.area) for box in (*doubts, *movers, *scenery)]
        return Example(moment, people, [box for box, _ in nms(largest_first, 1, max_inside=0.9)])

    def _is_believed(self, detection: Detection, moment: Moment) -> bool:
        """The teacher is sure, or the old model sees the same."""
        return detection.score >= self._teacher.sure or (
            detection.score > self._teacher.unsure
            and any(s >= PERSON_SCORE and iou(box, detection.box) > 0.6 for box, s in moment.seen)
        )

    def _key(self, recording: Recording, frame: int | str) -> str:
        return f"{list(self._plates).index(recording)}/{frame}"

    def _compare(self, picture: Picture, recording: Recording) -> Compared:
        others = [plate for key, ends in self._plates.items() if key != recording for plate in ends]
        return compare(picture, self._plates[recording], spread(others, _OTHER_PLATES))


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly from first to last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]


def _subjects(moment: Moment, arrived: Changes) -> list[Box]:
    """Newcomers whom the old model sees, other newcomers, and what else it takes for people."""
    seen = [box for box, score in moment.seen if score >= _SUBJECT_SCORE and arrived.touch(box)]
    still = [box for box, score in moment.seen if score >= PERSON_SCORE and box not in seen]
    # The closer look that a small person needs often shows the larger ones too.
    return sorted(seen, key=lambda box: box.size) + arrived.without(seen).blobs() + still
