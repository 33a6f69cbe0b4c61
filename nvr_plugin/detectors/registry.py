"""From settings to a detector."""

from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from nvr_plugin.detectors.base import Detector
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.detectors.settings import DETECTOR_CLASSES, DetectorSettings, first_problem
from nvr_plugin.errors import InputError


def open_detector(detector: str = "grid", **settings: Any) -> Detector:
    """A new detector for one camera. It takes the same settings as a camera in YAML."""
    try:
        return build_detector(DetectorSettings(detector=detector, **settings))
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def build_detector(settings: DetectorSettings) -> Detector:
    kind: type[Detector] = resolve_name(DETECTOR_CLASSES[settings.detector])
    if settings.lens not in kind.lenses:
        raise InputError(f"the {settings.detector} detector does not take a {settings.lens} lens")
    detector = kind(settings)
    if settings.profile:
        detector.load_profile(read_profile(settings.profile))
    return detector
