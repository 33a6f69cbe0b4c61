"""What our entry in Frigate's own configuration does, while Frigate validates it."""

import inspect
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from nvr_plugin.config import read_config
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.frigate.settings import PluginSettings

logger = logging.getLogger(__name__)

TYPE = "nvr_plugin"


def review(entry: Any) -> str | None:
    """Returns why Frigate's configuration must be refused, if it must."""
    if entry.model_extra:
        logger.error(
            "nvr_plugin ignores `%s` in Frigate's configuration: its settings go in %s",
            "`, `".join(entry.model_extra),
            entry.settings,
        )
    config = _config_being_validated()
    if config is None:
        return None
    if not hasattr(config, "detectors"):  # from 0.19, each model has its own devices and labels
        devices = [device for model in config.models for device in model.devices]
        is_alone = all(device.partition(":")[0] == TYPE for device in devices)
        return _why_labels_would_vanish(config, entry.settings) if is_alone else None
    others = {key: each for key, each in config.detectors.items() if each.type != TYPE}
    if not others:
        return _why_labels_would_vanish(config, entry.settings)
    _withdraw(entry, config, others)
    return None


class _Detectors(dict[str, Any]):
    """Frigate's detectors, which do not take our entry back when Frigate has validated it."""

    def __setitem__(self, key: str, detector: Any) -> None:
        if not getattr(detector, "_withdrawn", False):
            super().__setitem__(key, detector)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _withdraw(entry: Any, config: Any, others: dict[str, Any]) -> None:
    """Frigate credits its first entry with every event, and takes all labels from its last."""
    config.detectors, last = _Detectors(others), [*others.values()][-1]
    entry._withdrawn, entry.type, entry.model_path = True, last.type, last.model_path
    moved = f", after moving {entry.settings} to /config/nvr-plugin.yml"
    logger.warning(
        "nvr_plugin needs no entry beside another detector, and Frigate 0.19 would break on one: "
        "remove it from `detectors`%s",
        "" if entry.settings == "/config/nvr-plugin.yml" else moved,
    )


def _config_being_validated() -> Any:
    """Frigate shows a plugin only its own entry. The whole is with the caller that validates it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if type(owner := frame.f_locals.get("self")).__name__ == "FrigateConfig":
            return owner
    return None


def _why_labels_would_vanish(config: Any, settings_path: str) -> str | None:
    """Crops are answered with people, and a chosen camera gets its `objects` too."""
    chosen = {}
    with suppress(InputError):  # it is reported when the cameras start
        chosen = read_config(Path(settings_path), PluginSettings).cameras
    lost = []
    for name, camera in config.cameras.items():
        given = ["person", *(chosen[name].objects if name in chosen else ())]
        if others := [label for label in _labels(camera, config) if label not in given]:
            lost.append(f"{name} tracks {', '.join(others)}")
    if not lost:
        return None
    return (
        f"nvr_plugin finds people only and is the only detector, but {'; '.join(lost)}. "
        "To keep those, put your other detector (or `cpu`) in place of nvr_plugin, which then "
        f"needs no entry, or list car, dog and cat under `objects` in {settings_path}. "
        "To give them up, take them out of `objects.track`"
    )


def _labels(camera: Any, config: Any) -> list[str]:
    """At this point Frigate has not yet merged its global settings into the cameras'."""
    return (camera if "track" in camera.objects.model_fields_set else config).objects.track
