"""Turns confirmed tracks into visits, and the changes of visits into events."""

import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from nvr_plugin.config import safe_id
from nvr_plugin.detectors.results import People
from nvr_plugin.steps import Moment, Seen, Steps, seen_by_track
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.labels import KINDS, LABELS
from nvr_plugin.vision.lines import Direction, Line, Passage
from nvr_plugin.vision.zones import Membership, Point, Zones

PERSON = "person"
PARKING_LABELS = {label for kind in KINDS if kind.parks for label in kind.labels}
HOLD_SECONDS = 5.0
STATIONARY_SECONDS = 10.0
_RECHECK_SECONDS = 3.0
_SCORE_STEP = 0.05
_MOVED_HEIGHTS = 0.25
_PATH_POINTS = 40
_CROSSINGS_KEPT = 50


class Crossing(BaseModel):
    line: str
    direction: Direction
    time: float


class Description(BaseModel):
    """A visit as events show it, under Frigate's field names where it has them."""

    id: str
    camera: str
    camera_name: str
    label: str = PERSON
    frame_time: float
    start_time: float
    end_time: float | None = None
    score: float = 0.0
    top_score: float = 0.0
    box: tuple[int, int, int, int] = (0, 0, 0, 0)
    area: int = 0
    ratio: float = 0.0
    current_zones: list[str] = []
    entered_zones: list[str] = []
    crossings: list[Crossing] = []
    stationary: bool = False
    false_positive: bool = False
    has_snapshot: bool = False

    def ended(self) -> "Description":
        end_time = max(self.frame_time, self.start_time)
        return self.model_copy(update={"end_time": end_time, "current_zones": []})


class Change(NamedTuple):
    type: Literal["new", "update", "end"]
    before: Description
    after: Description
    path: Sequence[Point] = ()  # where they have stood, in fractions of the frame
    crossed: Sequence[Crossing] = ()  # since `before`

    def as_event(self) -> dict[str, Any]:
        before, after = self.before.model_dump(), self.after.model_dump()
        return {"type": self.type, "before": before, "after": after}


class Visit:
    """One stay of a person or an object, from its track's confirmation until the hold after it."""

    def __init__(
        self, description: Description, zones: Zones, lines: Mapping[str, Line], announced: bool
    ) -> None:
        self.description = description
        self.announced = description.model_copy() if announced else None
        self.awaits_recheck = announced
        self.missing_since: float | None = None
        self.has_departed = False  # was seen to leave, and is only being held
        self.path: list[Point] = []
        self._passage = Passage()
        self._crossed: list[Crossing] = []  # not announced yet
        self._rested_at: tuple[list[float], float] | None = None
        self.use(zones, lines)

    @property
    def is_parked(self) -> bool:
        """A car may stand for days, so nothing is published or stored for it meanwhile."""
        return self.description.stationary and self.description.label in PARKING_LABELS

    @property
    def outlasts_outage(self) -> bool:
        """Or each break in a stream would announce every parked car again."""
        return self.is_parked and not self.awaits_recheck

    def use(self, zones: Zones, lines: Mapping[str, Line]) -> None:
        self._zones, self._lines = zones, lines
        self._membership = Membership(zones, self.description.current_zones)

    def catch_up(self, announced: Description) -> None:
        """After a crash, the last event can be newer than what was saved of the visit."""
        self.announced = announced
        if announced.frame_time > self.description.frame_time:
            self.description = announced.model_copy()
            self.use(self._zones, self._lines)

    def walk(self, seen: Seen, moment: Moment) -> None:
        self._note(
            self._passage.update(self._lines, seen.anchor, seen.height, seen.size), moment.unix
        )
        point = round(seen.anchor[0], 3), round(seen.anchor[1], 3)
        if [point] != self.path[-1:] and not self.is_parked:
            self.path = _thinned([*self.path, point])

    def see(self, seen: Seen, moment: Moment) -> Change | None:
        self.missing_since, self.awaits_recheck = None, False
        left, top, right, bottom = (round(edge) for edge in seen.box)
        now = self.description
        now.frame_time = max(moment.unix, now.frame_time)  # the system's clock may be set back
        now.box = left, top, right, bottom
        now.score = round(seen.score, 3)
        now.top_score = max(now.top_score, now.score)
        now.area = (right - left) * (bottom - top)
        now.ratio = round((right - left) / max(1, bottom - top), 3)
        now.current_zones = self._membership.update(seen.anchor, moment.monotonic)
        now.entered_zones = list(dict.fromkeys(now.entered_zones + now.current_zones))
        self.walk(seen, moment)
        self._note_rest(seen.box, moment.monotonic)
        return self._announce()

    def end(self) -> Change:
        before = self.announced or self.description
        self._note(self._passage.finish(self._lines), self.description.frame_time)
        return Change("end", before, self.description.ended(), self.path, self._crossed)

    def _note(self, crossed: list[tuple[str, Direction]], time: float) -> None:
        new = [Crossing(line=line, direction=direction, time=time) for line, direction in crossed]
        self._crossed += new
        self.description.crossings = (self.description.crossings + new)[-_CROSSINGS_KEPT:]

    def _note_rest(self, box: list[float], now: float) -> None:
        if self._rested_at is None:
            self._rested_at = (box, now)
        elif _heights_apart(self._rested_at[0], box) > _MOVED_HEIGHTS:
            self._rested_at, self.description.stationary = (box, now), False
        elif now - self._rested_at[1] >= STATIONARY_SECONDS:
            self.description.stationary = True

    def _announce(self) -> Change | None:
        before, now = self.announced, self.description
        if before and not (
            self._crossed
            or now.current_zones != before.current_zones
            or now.stationary != before.stationary
            or (now.top_score >= before.top_score + _SCORE_STEP and not self.is_parked)
        ):
            return None
        self.announced = after = now.model_copy()
        crossed, self._crossed = self._crossed, []
        return Change("update" if before else "new", before or after, after, self.path, crossed)


def _thinned(path: list[Point]) -> list[Point]:
    """A path that has grown too long loses the point that is the least detour."""
    if len(path) <= _PATH_POINTS:
        return path
    steps = zip(path, path[1:], path[2:], strict=False)
    detours = [math.dist(a, b) + math.dist(b, c) - math.dist(a, c) for a, b, c in steps]
    least = 1 + detours.index(min(detours))
    return path[:least] + path[least + 1 :]


def _heights_apart(first: list[float], second: list[float]) -> float:
    across = (first[0] + first[2] - second[0] - second[2]) / 2
    down = (first[1] + first[3] - second[1] - second[3]) / 2
    return math.hypot(across, down) / max(first[2] - first[0], first[3] - first[1], 1)


class Visits:
    """One camera's visits. Only a confirmed track begins or prolongs one."""

    def __init__(
        self,
        name: str,
        zones: Mapping[str, Sequence[Point]] | None = None,
        hold_seconds: float = HOLD_SECONDS,
        has_snapshots: bool = False,
        lines: Mapping[str, Line] | None = None,
    ) -> None:
        self.by_track: dict[int, Visit] = {}
        self._name = name
        self._steps = Steps()
        self.configure(zones or {}, hold_seconds, has_snapshots, lines or {})

    def configure(
        self,
        zones: Mapping[str, Sequence[Point]],
        hold_seconds: float,
        has_snapshots: bool,
        lines: Mapping[str, Line],
    ) -> None:
        """Open visits go on under the new settings."""
        self._hold_seconds, self._has_snapshots = hold_seconds, has_snapshots
        self._zones = Zones({safe_id(zone): points for zone, points in zones.items()})
        self._lines = {safe_id(name): line for name, line in lines.items()}
        for visit in self.by_track.values():
            visit.use(self._zones, self._lines)

    def restore(
        self, descriptions: dict[int, Description], paths: Mapping[int, list[Point]] | None = None
    ) -> None:
        """Take up the visits of an earlier run. Each goes on only if its track is seen again."""
        for track_id, description in descriptions.items():
            self.by_track[track_id] = Visit(description, self._zones, self._lines, announced=True)
            self.by_track[track_id].path = (paths or {}).get(track_id, [])

    def follow(self, earlier: "Visits") -> None:
        """Restored visits go on from the last events of the camera that this one replaces."""
        for track_id, visit in self.by_track.items():
            if (same := earlier.by_track.get(track_id)) and same.announced:
                visit.catch_up(same.announced)

    @property
    def awaits_recheck(self) -> bool:
        # Over a copy, because other threads ask too.
        return any(visit.awaits_recheck for visit in list(self.by_track.values()))

    @property
    def counted(self) -> Sequence[Visit]:
        return [visit for label in LABELS for visit in _counted(self._of(label))]

    @property
    def count(self) -> int:
        """Of all labels together."""
        return len(self.counted)

    def count_of(self, label: str) -> int:
        return len(_counted(self._of(label)))

    def count_in(self, zone_id: str, label: str = PERSON) -> int:
        visits = self._of(label)
        return len(_counted([each for each in visits if zone_id in each.description.current_zones]))

    def _of(self, label: str) -> list[Visit]:
        return [each for each in list(self.by_track.values()) if each.description.label == label]

    def update(self, people: People, size: Size, moment: Moment) -> list[Change]:
        boxed = seen_by_track(people, size)
        present = {track_id: seen for track_id, seen in boxed.items() if seen.is_confirmed}
        self._steps.note(boxed if self._lines else {}, moment)
        changes = []
        for track_id, seen in present.items():
            # A detector that was started afresh may give a visit's track id to something else.
            if (visit := self.by_track.get(track_id)) and visit.description.label != seen.label:
                changes.append(self.by_track.pop(track_id).end())
            if track_id not in self.by_track:
                self.by_track[track_id] = self._begin(track_id, seen.label, moment)
            if change := self.by_track[track_id].see(seen, moment):
                changes.append(change)
        for track_id in [each for each in self.by_track if each not in present]:
            self.by_track[track_id].has_departed |= track_id in people.departed
            if self._is_over(self.by_track[track_id], moment.monotonic):
                changes.append(self.by_track.pop(track_id).end())
        return changes

    def end_all(self, but: Callable[[Visit], bool] = lambda visit: False) -> list[Change]:
        ending = [key for key, each in self.by_track.items() if not but(each)]
        return [self.by_track.pop(track_id).end() for track_id in ending]

    def _is_over(self, visit: Visit, now: float) -> bool:
        # Counted from the first frame without them, so that a pause in the stream ends nothing.
        if visit.missing_since is None:
            visit.missing_since = now
        patience = _RECHECK_SECONDS if visit.awaits_recheck else self._hold_seconds
        return now - visit.missing_since >= patience

    def _begin(self, track_id: int, label: str, moment: Moment) -> Visit:
        description = Description(
            id=f"{moment.unix:.6f}-{secrets.token_hex(3)}",
            camera=safe_id(self._name),
            camera_name=self._name,
            label=label,
            frame_time=moment.unix,
            start_time=moment.unix,
            has_snapshot=self._has_snapshots,
        )
        visit = Visit(description, self._zones, self._lines, announced=False)
        for step in self._steps.approach_of(track_id):
            visit.walk(*step)
        return visit


def _counted(visits: Sequence[Visit]) -> Sequence[Visit]:
    """Whoever has left keeps a place occupied through the hold, but is never one more."""
    return [visit for visit in visits if not visit.has_departed] or visits[-1:]
