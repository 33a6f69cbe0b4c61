"""What happens in Frigate's main process while it validates its configuration."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from nvr_plugin.config import read_config
from nvr_plugin.hosts.frigate import internals
from nvr_plugin.hosts.frigate.camera import CameraFeed
from nvr_plugin.hosts.frigate.settings import PluginSettings

logger = logging.getLogger(__name__)


def start(settings_path: str, unknown_keys: Sequence[str] = ()) -> str | None:
    """Hooks into the chosen cameras, or returns why Frigate's configuration must be refused."""
    config = internals.config_being_validated()
    if refusal := _why_labels_would_vanish(config):
        return refusal
    if unknown_keys:
        logger.error(
            "nvr_plugin ignores `%s` in Frigate's configuration: its settings go in %s",
            "`, `".join(unknown_keys),
            settings_path,
        )
    internals.check_host()
    settings = read_config(Path(settings_path), PluginSettings)
    internals.hook_cameras(
        {
            name: CameraFeed(name, camera, settings.state_folder)
            for name, camera in settings.cameras.items()
            if _is_known(name, list(config.cameras), settings_path)
        }
    )
    return None


def _why_labels_would_vanish(config: Any) -> str | None:
    if any(detector.type != "nvr_plugin" for detector in config.detectors.values()):
        return None
    lost = [
        f"{name} tracks {', '.join(others)}"
        for name, camera in config.cameras.items()
        if (others := [label for label in _labels(camera, config) if label != "person"])
    ]
    if not lost:
        return None
    return (
        f"nvr_plugin finds people only and is the only detector, but {'; '.join(lost)}. "
        "To keep those, keep your other detector (or add `cpu: {type: cpu}`) under `detectors` "
        "beside nvr_plugin. To give them up, take them out of `objects.track`"
    )


def _labels(camera: Any, config: Any) -> list[str]:
    """At this point Frigate has not yet merged its global settings into the cameras'."""
    return (camera if "track" in camera.objects.model_fields_set else config).objects.track


def _is_known(name: str, cameras: list[str], settings_path: str) -> bool:
    if name not in cameras:
        close = get_close_matches(name, cameras, n=1)
        hint = f"did you mean '{close[0]}'?" if close else f"it has {', '.join(cameras)}"
        logger.error("%s: Frigate has no camera '%s'; %s", settings_path, name, hint)
    return name in cameras
