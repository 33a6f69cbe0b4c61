"""Everything that one camera publishes, in the order that subscribers rely on."""

import time
from collections.abc import Callable
from typing import Any

from nvr_plugin.config import safe_id
from nvr_plugin.detectors.results import People
from nvr_plugin.service.history import PICTURE_SIDE, History
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.snapshots import Shot, Snapshots, encode_jpeg, unsqueezed
from nvr_plugin.service.topics import OFF, OFFLINE, ON, ONLINE, CameraTopics
from nvr_plugin.service.totals import LineTotals
from nvr_plugin.steps import Moment
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.lines import DIRECTIONS
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.visits import PARKING_LABELS, PERSON, Change, Visit, Visits


class Reporter:
    def __init__(
        self,
        name: str,
        config: CameraConfig,
        topics: CameraTopics,
        outbox: Outbox,
        totals: LineTotals,
        history: History,
    ) -> None:
        self.visits, self.totals = Visits(name), totals
        self.online = False
        self.offline_since = time.time()
        self.events = 0
        self._topics, self._outbox, self._history = topics, outbox, history
        self._snapshots = Snapshots()
        self._use(config)

    def reconfigure(self, config: CameraConfig) -> None:
        self._use(config)
        self.end_visits(time.monotonic(), but=self._is_listed)

    def _is_listed(self, visit: Visit) -> bool:
        return visit.description.label in self._config.objects

    def _use(self, config: CameraConfig) -> None:
        self._config = config
        self.visits.configure(config.zones, config.hold_seconds, config.snapshots, config.lines)

    def starting(self) -> None:
        """Offline until a frame comes. Counts wait only while earlier visits are rechecked."""
        self._outbox.set_state(self._topics.available, OFFLINE)
        self.end_visits(time.monotonic(), but=self._is_listed)

    def frame(
        self,
        people: People,
        orientation: Orientation,
        moment: Moment,
        colour: Callable[[], Picture],
    ) -> None:
        size, rechecking = orientation.frame_size, self.visits.awaits_recheck
        changes = self.visits.update(people, size, moment)
        if self._shows_activity(people):
            self._outbox.send(self._topics.detections, _detections(people, size, moment))
        if self._config.snapshots or self._history.keeps_pictures:
            for visit in self.visits.by_track.values():
                if visit.missing_since is None and not visit.is_parked:
                    self._snapshots.offer(visit.description, orientation, colour)
        self.totals.add(changes)
        if changes or rechecking or people.departed:
            self._publish_counts()
        self._publish_events(changes, moment.monotonic)
        self.alive()

    def _shows_activity(self, people: People) -> bool:
        """Cars that have parked, or were always there, would fill every frame for days."""
        driving = {key for key, visit in self.visits.by_track.items() if not visit.is_parked}
        return any(
            label not in PARKING_LABELS or track_id in driving
            for label, track_id in zip(people.label.tolist(), people.track_id.tolist(), strict=True)
        )

    def alive(self) -> None:
        if not self.online and not self.visits.awaits_recheck:
            self.online = True
            self._outbox.set_state(self._topics.available, ONLINE)

    def lost(self, now: float, may_return: bool = False) -> None:
        if self.online:
            self.offline_since = time.time()
        self.online = False
        self._outbox.set_state(self._topics.available, OFFLINE)
        self.end_visits(now, but=lambda visit: may_return and visit.outlasts_outage)

    def end_visits(self, now: float, but: Callable[[Visit], bool] = lambda visit: False) -> None:
        changes = self.visits.end_all(but)
        self.totals.add(changes)
        self._publish_counts()
        self._publish_events(changes, now)

    def record_progress(self) -> None:
        """So that after a crash, the history knows about how long a quiet visit lasted."""
        for visit in self.visits.by_track.values():
            if not visit.is_parked:
                self._history.update(visit.description, visit.path)

    def switched(self, detecting: bool) -> None:
        self._outbox.set_state(self._topics.detect_state, ON if detecting else OFF)

    def diagnostics(self, figures: dict[str, Any]) -> None:
        self._outbox.set_state(self._topics.diagnostics, figures)

    def _publish_counts(self) -> None:
        for label in self._config.objects:
            self._publish_counts_of(label)

    def _publish_counts_of(self, label: str) -> None:
        for line in self._config.lines:
            for direction in DIRECTIONS:
                topic = self._topics.line_total(line, label, direction)
                self._outbox.set_state(topic, self.totals.of(line, label, direction))
        if self.visits.awaits_recheck:
            return
        self._outbox.set_state(self._topics.count(label), self.visits.count_of(label))
        for zone in self._config.zones:
            count = self.visits.count_in(safe_id(zone), label)
            self._outbox.set_state(self._topics.zone_count(zone, label), count)

    def _publish_events(self, changes: list[Change], now: float) -> None:
        """Events go last: a notification that one triggers fetches the picture at once."""
        for change in changes:
            record = self._history.begin if change.type == "new" else self._history.update
            record(change.after, change.path)
        ended = [change.after.id for change in changes if change.type == "end"]
        for shot in self._snapshots.due(now, ended):
            self._publish_picture(shot)
        for change in changes:
            self.events += 1
            self._outbox.add_event(change.as_event())

    def _publish_picture(self, shot: Shot) -> None:
        if self._config.snapshots:
            jpeg = encode_jpeg(shot.orientation.upright(shot.picture))
            self._outbox.set_picture(self._topics.snapshot(shot.label), jpeg)
        if self._history.keeps_pictures:
            jpeg = encode_jpeg(unsqueezed(shot.picture, shot.orientation), PICTURE_SIDE)
            self._history.set_picture(shot.visit_id, jpeg)


def _detections(people: People, size: Size, moment: Moment) -> dict[str, Any]:
    columns = (people.xyxy, people.confidence, people.track_id, people.confirmed, people.label)
    rows = [
        {
            "box": [round(edge) for edge in box],
            "score": round(score, 3),
            "track_id": track_id,
            "confirmed": confirmed,
            "label": label,
        }
        for box, score, track_id, confirmed, label in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    return {
        "time": moment.unix,
        "width": size[0],
        "height": size[1],
        "people": [row for row in rows if row["label"] == PERSON],
        "objects": [row for row in rows if row["label"] != PERSON],
    }
