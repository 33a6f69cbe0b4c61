"""Every MQTT topic, in one place."""

from collections.abc import Iterable
from dataclasses import dataclass

from nvr_plugin.config import safe_id
from nvr_plugin.vision.lines import DIRECTIONS, Direction
from nvr_plugin.visits import PERSON

ONLINE, OFFLINE = "online", "offline"
ON, OFF = "ON", "OFF"


class CameraTopics:
    def __init__(self, prefix: str, camera_id: str) -> None:
        base = f"{prefix}/{camera_id}"
        self._base = base
        self.available = f"{base}/available"
        self.person = f"{base}/person"
        self.snapshot = f"{base}/person/snapshot"
        self.detections = f"{base}/detections"
        self.detect_set = f"{base}/detect/set"
        self.detect_state = f"{base}/detect/state"
        self.diagnostics = f"{base}/diagnostics"

    def zone_person(self, zone: str) -> str:
        return f"{self._base}/zones/{safe_id(zone)}/person"

    def line_total(self, line: str, label: str, direction: Direction) -> str:
        return f"{self._base}/lines/{safe_id(line)}/{label}/{direction}"

    @property
    def prefix(self) -> str:
        return f"{self._base}/"

    def retained(self, zones: Iterable[str], lines: Iterable[str]) -> list[str]:
        own = [self.available, self.person, self.detect_state, self.diagnostics]
        own += [self.line_total(line, PERSON, way) for line in lines for way in DIRECTIONS]
        return own + [self.zone_person(zone) for zone in zones]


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

    def camera(self, name: str) -> CameraTopics:
        return CameraTopics(self.prefix, safe_id(name))

    @property
    def any_camera(self) -> CameraTopics:
        """Filters to subscribe to, which hold for cameras that are added later."""
        return CameraTopics(self.prefix, "+")
