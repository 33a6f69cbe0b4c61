"""Every MQTT topic, in one place."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from nvr_plugin.config import safe_id
from nvr_plugin.vision.labels import LABELS
from nvr_plugin.vision.lines import DIRECTIONS, Direction
from nvr_plugin.visits import PERSON

ONLINE, OFFLINE = "online", "offline"
ON, OFF = "ON", "OFF"


class CameraTopics:
    def __init__(self, prefix: str, camera_id: str) -> None:
        base = f"{prefix}/{camera_id}"
        self._base = base
        self.available = f"{base}/available"
        self.detections = f"{base}/detections"
        self.detect_set = f"{base}/detect/set"
        self.detect_state = f"{base}/detect/state"
        self.diagnostics = f"{base}/diagnostics"

    def count(self, label: str) -> str:
        return f"{self._base}/{label}"

    def snapshot(self, label: str) -> str:
        return f"{self._base}/{label}/snapshot"

    def zone_count(self, zone: str, label: str) -> str:
        return f"{self._base}/zones/{safe_id(zone)}/{label}"

    def line_total(self, line: str, label: str, direction: Direction) -> str:
        return f"{self._base}/lines/{safe_id(line)}/{label}/{direction}"

    @property
    def prefix(self) -> str:
        return f"{self._base}/"

    def retained(
        self, labels: Collection[str], zones: Collection[str], lines: Collection[str]
    ) -> list[str]:
        own = [self.available, self.detect_state, self.diagnostics]
        for label in labels:
            own += [self.count(label), *(self.zone_count(zone, label) for zone in zones)]
            own += [self.line_total(line, label, way) for line in lines for way in DIRECTIONS]
        return own


def is_count(topic: str) -> bool:
    """Of a camera or a zone."""
    return topic.rpartition("/")[2] in LABELS


@dataclass(frozen=True)
class Topics:
    prefix: str = "nvr_plugin"
    instance: str | None = None

    @property
    def available(self) -> str:
        if self.instance:
            return f"{self.prefix}/instances/{safe_id(self.instance)}/available"
        return f"{self.prefix}/available"

    @property
    def alive(self) -> str:
        return f"{self.available.removesuffix('available')}alive"

    @property
    def events(self) -> str:
        return f"{self.prefix}/events"

    def of_event(self, event: Mapping[str, Any]) -> str:
        """Subscribers take whatever comes on `events` for a person, so other labels go apart."""
        label = event.get("after", {}).get("label", PERSON)
        return self.events if label == PERSON else f"{self.prefix}/{label}/events"

    def camera(self, name: str) -> CameraTopics:
        return CameraTopics(self.prefix, safe_id(name))

    @property
    def any_camera(self) -> CameraTopics:
        """Filters to subscribe to, which hold for cameras that are added later."""
        return CameraTopics(self.prefix, "+")
