"""Prometheus metrics, read from the service's own counters only when they are scraped."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from nvr_plugin.config import safe_id
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.runtime import Runtime
from nvr_plugin.visits import PERSON

_PER_CAMERA: list[tuple[type[Counter | Gauge], str, str, Callable[[Camera], float]]] = [
    (Gauge, "camera_online", "1 while frames arrive.", lambda c: c.reporter.online),
    (Gauge, "people", "Confirmed people.", lambda c: c.reporter.visits.count_of(PERSON)),
    (Counter, "frames_decoded", "Sound frames decoded.", lambda c: c.source.decoded),
    (Counter, "frames_damaged", "Frames that the decoder flagged.", lambda c: c.source.damaged),
    (Counter, "frames_detected", "Frames given to the detector.", lambda c: c.detected),
    (Counter, "frames_skipped", "Detections missed under load.", lambda c: c.source.frames.skipped),
    (Counter, "detection_seconds", "Wall time spent detecting.", lambda c: c.detection_seconds),
    (Counter, "reconnects", "Times that a working stream broke.", lambda c: c.source.reconnects),
    (Counter, "events", "Events raised.", lambda c: c.reporter.events),
]


class ServiceMetrics(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def collect(self) -> Iterator[Metric]:
        for kind, name, meaning, read in _PER_CAMERA:
            family = kind(f"nvr_plugin_{name}", meaning, labels=["camera"])
            for camera in self._runtime.cameras:
                family.add_metric([safe_id(camera.name)], read(camera))
            yield family
        yield self._objects()
        outbox, publisher = self._runtime.outbox, self._runtime.publisher
        waiting, dropped = len(outbox.waiting_events()), outbox.events_dropped
        yield Gauge("nvr_plugin_broker_connected", "1 if connected.", publisher.connected)
        yield Gauge("nvr_plugin_events_waiting", "Events not yet acknowledged.", waiting)
        yield Counter("nvr_plugin_events_dropped", "Events lost to a full queue.", dropped)

    def _objects(self) -> Metric:
        family = Gauge("nvr_plugin_objects", "Confirmed cars and pets.", labels=["camera", "label"])
        for camera in self._runtime.cameras:
            for label in camera.config.objects:
                if label != PERSON:
                    count = camera.reporter.visits.count_of(label)
                    family.add_metric([safe_id(camera.name), label], count)
        return family
