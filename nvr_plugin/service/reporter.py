"""Everything that one camera publishes, in the order that subscribers rely on."""

from collections.abc import Callable
from typing import Any

from nvr_plugin.config import safe_id
from nvr_plugin.detectors.results import People
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.snapshots import Snapshots
from nvr_plugin.service.topics import OFF, OFFLINE, ON, ONLINE, CameraTopics
from nvr_plugin.vision.frames import Picture, Size
from nvr_plugin.vision.orientation import Orientation
from nvr_plugin.visits import Change, Moment, Visits


class Reporter:
    def __init__(
        self, name: str, config: CameraConfig, topics: CameraTopics, outbox: Outbox
    ) -> None:
        self.visits = Visits(name, config.zones, config.hold_seconds, config.snapshots)
        self.online = False
        self.events = 0
        self._topics = topics
        self._outbox = outbox
        self._zone_topics = {safe_id(zone): topics.zone_person(zone) for zone in config.zones}
        self._snapshots = Snapshots() if config.snapshots else None

    def starting(self) -> None:
        """Offline until a frame comes. Counts wait only while earlier visits are rechecked."""
        self._outbox.set_state(self._topics.available, OFFLINE)
        self._publish_counts()

    def frame(
        self,
        people: People,
        orientation: Orientation,
        moment: Moment,
        colour: Callable[[], Picture],
    ) -> None:
        size, rechecking = orientation.frame_size, self.visits.awaits_recheck
        changes = self.visits.update(people, size, moment)
        if len(people):
            self._outbox.send(self._topics.detections, _detections(people, size, moment))
        if self._snapshots:
            for visit in self.visits.by_track.values():
                if visit.missing_since is None:
                    self._snapshots.offer(visit.description, orientation, colour)
        if changes or rechecking or people.departed:
            self._publish_counts()
        self._publish_events(changes, moment.monotonic)
        self.alive()

    def alive(self) -> None:
        if not self.online and not self.visits.awaits_recheck:
            self.online = True
            self._outbox.set_state(self._topics.available, ONLINE)

    def lost(self, now: float) -> None:
        self.online = False
        self._outbox.set_state(self._topics.available, OFFLINE)
        self.end_visits(now)

    def end_visits(self, now: float) -> None:
        changes = self.visits.end_all()
        self._publish_counts()
        self._publish_events(changes, now)

    def switched(self, detecting: bool) -> None:
        self._outbox.set_state(self._topics.detect_state, ON if detecting else OFF)

    def diagnostics(self, figures: dict[str, Any]) -> None:
        self._outbox.set_state(self._topics.diagnostics, figures)

    def _publish_counts(self) -> None:
        if self.visits.awaits_recheck:
            return
        self._outbox.set_state(self._topics.person, self.visits.count)
        for zone_id, topic in self._zone_topics.items():
            self._outbox.set_state(topic, self.visits.count_in(zone_id))

    def _publish_events(self, changes: list[Change], now: float) -> None:
        """Pictures first: a notification that an event triggers fetches the picture at once."""
        if self._snapshots:
            ended = [change.after.id for change in changes if change.type == "end"]
            for jpeg in self._snapshots.due(now, ended):
                self._outbox.set_picture(self._topics.snapshot, jpeg)
        for change in changes:
            self.events += 1
            self._outbox.add_event(change.as_event())


def _detections(people: People, size: Size, moment: Moment) -> dict[str, Any]:
    columns = (people.xyxy, people.confidence, people.track_id, people.confirmed)
    return {
        "time": moment.unix,
        "width": size[0],
        "height": size[1],
        "people": [
            {
                "box": [round(edge) for edge in box],
                "score": round(score, 3),
                "track_id": track_id,
                "confirmed": confirmed,
            }
            for box, score, track_id, confirmed in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ],
    }
