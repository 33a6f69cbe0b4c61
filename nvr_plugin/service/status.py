"""All that the page shows of the running service. No secret is part of it."""

import time
from typing import Any

from nvr_plugin.config import safe_id
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.config_file import ConfigFile
from nvr_plugin.service.editing.edits import SETTINGS, settings_revision, shapes_revision
from nvr_plugin.service.runtime import Runtime
from nvr_plugin.service.settings import CameraDefaults, reveal
from nvr_plugin.vision.labels import LABELS
from nvr_plugin.vision.lines import DIRECTIONS
from nvr_plugin.visits import PERSON


def describe_service(runtime: Runtime, file: ConfigFile) -> dict[str, Any]:
    config, publisher = runtime.config, runtime.publisher
    broker = config.mqtt and {
        "address": f"{config.mqtt.host}:{config.mqtt.effective_port}",
        "connected": publisher.connected,
        "problem": publisher.problem,
        "events_waiting": len(runtime.outbox.waiting_events()),
    }
    return {
        "time": time.time(),
        "cameras": [_describe_camera(camera) for camera in runtime.cameras],
        "labels": LABELS,
        "elsewhere": sorted(runtime.elsewhere),
        "defaults": (config.defaults or CameraDefaults()).model_dump(include={*SETTINGS}),
        "broker": broker,
        "history": config.history.model_dump()
        | {"changes": runtime.history.changes, "is_durable": runtime.history.is_durable},
        "fault": file.fault,
        "awaits_restart": runtime.awaits_restart,
    }


def _describe_camera(camera: Camera) -> dict[str, Any]:
    config, reporter = camera.config, camera.reporter
    visits, online = reporter.visits, reporter.online

    def totals(line: str, label: str) -> dict[str, int]:
        return {way: reporter.totals.of(line, label, way) for way in DIRECTIONS}

    return {
        "id": safe_id(camera.name),
        "name": camera.name,
        "online": online,
        "problem": None if online else camera.problem,
        "offline_since": None if online else reporter.offline_since,
        "detecting": camera.wants_detection,
        "people": visits.count_of(PERSON),
        "counts": {label: visits.count_of(label) for label in config.objects},
        "visits": [visit.description.id for visit in list(visits.by_track.values())],
        "zones": [
            {
                "id": (key := safe_id(name)),
                "name": name,
                "points": points,
                "people": visits.count_in(key, PERSON),
                "counts": {label: visits.count_in(key, label) for label in config.objects},
            }
            for name, points in config.zones.items()
        ],
        "lines": [
            {"id": safe_id(name), "name": name, "points": points}
            | totals(name, PERSON)
            | {"totals": {label: totals(name, label) for label in config.objects}}
            for name, points in config.lines.items()
        ],
        "masks": config.masks,
        "source": config.shown_source,
        "has_login": bool(config.account[1] or reveal(config.password)),
        "settings": config.model_dump(include={*SETTINGS}),
        "settings_revision": settings_revision(config),
        "shapes_revision": shapes_revision(config),
    }
