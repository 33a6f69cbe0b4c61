"""Everyone's last steps, since someone may cross a line before they are counted."""

import math
from collections import deque
from typing import NamedTuple

from nvr_plugin.detectors.results import People
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.zones import Point

_KEPT_SECONDS = 5.0
_HIDDEN_SECONDS = 2.0  # raising it finds more companions' crossings, and counts more twice
_ALONG_HEIGHTS = 0.05


class Moment(NamedTuple):
    """When a frame arrived. Durations use the monotonic clock; messages carry the other."""

    monotonic: float
    unix: float


class Seen(NamedTuple):
    box: list[float]
    score: float
    anchor: Point  # in fractions of the frame
    size: Size  # of the frame
    label: str
    is_confirmed: bool

    @property
    def height(self) -> float:
        """The longer side, since a camera may be turned or look down."""
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])


Step = tuple[Seen, Moment]


def seen_by_track(people: People, size: Size) -> dict[int, Seen]:
    if not len(people):
        return {}
    columns = (people.track_id, people.xyxy, people.confidence, people.anchor, people.label)
    return {
        track_id: Seen(box, score, (x / size[0], y / size[1]), size, label, is_confirmed)
        for track_id, box, score, (x, y), label, is_confirmed in zip(
            *(column.tolist() for column in (*columns, people.confirmed)), strict=True
        )
    }


class Steps:
    def __init__(self) -> None:
        self._frames: deque[tuple[dict[int, Seen], Moment]] = deque()

    def note(self, seen: dict[int, Seen], moment: Moment) -> None:
        self._frames.append((seen, moment))
        while moment.monotonic - self._frames[0][1].monotonic > _KEPT_SECONDS:
            self._frames.popleft()

    def approach_of(self, track_id: int) -> list[Step]:
        """How a track that has just been confirmed came to where it is."""
        boxed = [each for each in list(self._frames)[:-1] if track_id in each[0]]
        own: list[Step] = []
        for frame, moment in reversed(boxed):
            if frame[track_id].is_confirmed:  # so an earlier visit has its steps up to here
                return own
            own.insert(0, (frame[track_id], moment))
        return self._beside_companion(track_id, *boxed[0]) + own if boxed else []

    def _beside_companion(self, track_id: int, first: dict[int, Seen], since: Moment) -> list[Step]:
        """Two who walk together share a box until they part, so one's steps are the other's."""
        last, own = self._frames[-1][0], first[track_id]
        for other_id in first.keys() & last.keys() - {track_id}:
            other = first[other_id]
            if _walk_together((own, last[track_id]), (other, last[other_id])):
                return [
                    (own._replace(anchor=_moved(own.anchor, other, frame[other_id])), moment)
                    for frame, moment in self._frames
                    if other_id in frame
                    and 0 < since.monotonic - moment.monotonic <= _HIDDEN_SECONDS
                ]
        return []


def _moved(point: Point, start: Seen, end: Seen) -> Point:
    return point[0] + end.anchor[0] - start.anchor[0], point[1] + end.anchor[1] - start.anchor[1]


def _walk_together(own: tuple[Seen, Seen], other: tuple[Seen, Seen]) -> bool:
    """Each is given where they first and last were."""
    if not other[0].is_confirmed or own[1].label != other[1].label:
        return False
    if not shared_area(Box.from_corners(*own[0].box), Box.from_corners(*other[0].box)):
        return False
    width, height = own[0].size
    (right, down), (across, along) = (
        (x * width, y * height) for x, y in (_moved((0, 0), *own), _moved((0, 0), *other))
    )
    least = _ALONG_HEIGHTS * own[0].height
    length = math.hypot(across, along)
    return length > least and (right * across + down * along) / length > least
