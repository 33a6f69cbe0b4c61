"""A person detector for fixed cameras.

detector = nvr_plugin.open_detector("grid")
people = detector.detect(frame, timestamp)
people.xyxy, people.confidence, people.track_id, people.confirmed, people.anchor
"""

import os

from nvr_plugin.detectors.pipeline import Pipeline as Detector
from nvr_plugin.detectors.registry import open_detector
from nvr_plugin.detectors.results import People
from nvr_plugin.errors import InputError

__all__ = ["Detector", "InputError", "People", "open_detector"]

# ONNX Runtime, which is imported later, would otherwise report its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
