"""From settings to a detector."""

from pkgutil import resolve_name
from typing import Any

from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.detectors.settings import MODEL_CLASSES, DetectorSettings, parse_settings
from nvr_plugin.errors import InputError


def open_detector(detector: str = "grid", **settings: Any) -> Pipeline:
    """A new detector for one camera. It takes the same settings as a camera in YAML."""
    return build_detector(parse_settings({"detector": detector, **settings}))


def build_detector(settings: DetectorSettings) -> Pipeline:
    kind: type[Model] = resolve_name(MODEL_CLASSES[settings.detector])
    if settings.lens not in kind.lenses:
        raise InputError(f"the {settings.detector} detector does not take a {settings.lens} lens")
    detector = Pipeline(settings, kind(settings))
    if settings.profile:
        detector.load_profile(read_profile(settings.profile))
    return detector
