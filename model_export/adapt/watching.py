"""One pass over the recordings with the old model, to choose the frames worth a teacher's time."""

import heapq
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from model_export.adapt.recordings import Recording, check_length
from model_export.adapt.steadiness import Steadiness, small_of
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.background import NEUTRAL, Background
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import PERSON_SCORE, Detection
from nvr_plugin.vision.frames import Picture, smallest_person_px
from nvr_plugin.vision.lens import Lens

_EMPTY_FRAMES = 80
_APART_SECONDS = 0.39
_PLATE_FRAMES = 7
_PLATE_STEP_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Moment:
    """A chosen frame, with what the old model and the background model made of it."""

    recording: Recording
    number: int
    seconds: float
    picture: Picture  # BGR
    difference: Picture  # as a corpus stores it
    lens: Lens
    seen: list[Detection]
    interest: float


@dataclass(frozen=True)
class Watched:
    moments: list[Moment]  # in the order of the recordings, and of time
    plates: dict[Recording, tuple[Picture, Picture]]  # its start and end, without what moved


def watch(recordings: Sequence[Recording], settings: DetectorSettings, frames: int) -> Watched:
    """Draws `frames` moments by their interest, and some more from the empty recordings."""
    dice, plates, lasted = random.Random(0), {}, 0.0
    drawn: dict[bool, list[tuple[float, int, int, Moment]]] = {False: [], True: []}
    for index, recording in enumerate(tqdm(recordings, "watching", unit="video", disable=None)):
        heap, room = drawn[recording.empty], _EMPTY_FRAMES if recording.empty else frames
        ends, offered_at = _Ends(), -math.inf
        for moment in _moments(recording, settings):
            ends.add(moment)
            if abs(moment.seconds - offered_at) >= _APART_SECONDS:
                offered_at = moment.seconds
                # A weighted draw that needs one pass and no more memory than its result.
                entry = dice.random() ** (1 / moment.interest), index, moment.number, moment
                (heapq.heappushpop if len(heap) == room else heapq.heappush)(heap, entry)
        plates[recording] = ends.plates()
        lasted += moment.seconds + _PLATE_STEP_SECONDS / 2
    check_length(lasted)  # a file that breaks off is shorter than its header says
    entries = sorted(drawn[False] + drawn[True], key=lambda entry: entry[1:3])
    return Watched([entry[3] for entry in entries], plates)


def _moments(recording: Recording, settings: DetectorSettings) -> Iterator[Moment]:
    detector, steadiness = build_detector(settings), Steadiness(recording)
    background, held = None, list[Box]()
    least_px = smallest_person_px(recording.size) / 2
    for number, seconds, picture in recording.frames():
        small = small_of(picture)
        steadiness.observe(small, seconds)
        if background is None:
            background = Background(small, recording.size, seconds, None)
        else:
            background.observe(small, seconds, held)
        people = detector.detect(picture, seconds)
        seen = [
            Detection(Box(x, y, width, height, math.radians(degrees)), score)
            for (x, y, width, height, degrees), score in zip(
                people.rotated.tolist(), people.confidence.tolist(), strict=True
            )
        ]
        held = [box for box, score in seen if score >= PERSON_SCORE]
        movers = sum(blob.size > least_px for blob in background.moving_blobs([]))
        # Where someone stands still, one frame tells as much as many.
        scores = [s for box, s in seen if recording.empty or background.changed_share(box) > 0]
        difference = cv2.addWeighted(small, 1, background.picture, -1, NEUTRAL)
        interest = _interest(movers, scores)
        yield Moment(recording, number, seconds, picture, difference, detector.lens, seen, interest)


def _interest(movers: int, scores: Sequence[float]) -> float:
    """Movement counts, people count more, and those that the old model is unsure of the most."""
    people = sum(score + 4 * score * (1 - score) for score in scores)
    return 0.002 + 0.1 * min(movers, 3) + math.sqrt(people)


class _Ends:
    """Frames from the first and the latest seconds of a recording."""

    def __init__(self) -> None:
        self._first: list[Picture] = []
        self._last: list[Picture] = []
        self._taken_at = -math.inf

    def add(self, moment: Moment) -> None:
        if abs(moment.seconds - self._taken_at) >= _PLATE_STEP_SECONDS:
            self._taken_at = moment.seconds
            self._first = [*self._first, moment.picture][:_PLATE_FRAMES]
            self._last = [*self._last, moment.picture][-_PLATE_FRAMES:]

    def plates(self) -> tuple[Picture, Picture]:
        first, last = (np.median(each, 0).astype(np.uint8) for each in (self._first, self._last))
        return first, last
