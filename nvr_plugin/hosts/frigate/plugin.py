"""Frigate's `type: nvr_plugin`. `nvr-plugin frigate` copies this file for Frigate to load.

An exception here would stop Frigate, so the package is imported late and behind guards.
"""

import logging
import multiprocessing
from typing import Any, Literal

import numpy as np
from frigate.detectors.detection_api import DetectionApi
from frigate.detectors.detector_config import BaseDetectorConfig
from pydantic import Field

logger = logging.getLogger("nvr_plugin")

TYPE = "nvr_plugin"


class NvrPluginConfig(BaseDetectorConfig):
    """A person detector for fixed cameras that runs on the CPU."""

    type: Literal["nvr_plugin"]
    settings: str = Field("/config/nvr-plugin.yml", title="The file that chooses the cameras")

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        try:
            from nvr_plugin.hosts.frigate.startup import start

            refusal = start(self.settings, unknown_keys=list(self.model_extra or ()))
        except Exception as error:
            logger.error("nvr_plugin is off, and every camera detects through crops: %s", error)
            return
        if refusal:
            raise ValueError(refusal)


class NvrPluginApi(DetectionApi):
    type_key = TYPE

    def __init__(self, detector_config: NvrPluginConfig) -> None:
        super().__init__(detector_config)
        _leave_crops_to_other_detectors()
        self._answer = None
        self._last_error = ""
        try:
            from nvr_plugin.hosts.frigate.crop_answers import CropAnswers

            self._answer = CropAnswers(detector_config.model)
        except Exception as error:
            logger.error("nvr_plugin cannot answer crops: %s", error)

    def detect_raw(self, tensor_input: np.ndarray) -> np.ndarray:
        try:
            if self._answer:
                return self._answer(tensor_input)
        except Exception as error:
            if repr(error) != self._last_error:
                logger.error("nvr_plugin failed on a crop: %r", error)
            self._last_error = repr(error)
        return np.zeros((20, 6), np.float32)


def _leave_crops_to_other_detectors() -> None:
    """All detectors share one queue, and a crop taken here would lose its cars: so never start."""
    process: Any = multiprocessing.current_process()
    detectors = getattr(getattr(process, "config", None), "detectors", {})
    if hasattr(process, "stop_event") and any(each.type != TYPE for each in detectors.values()):
        process.stop_event.wait()
        raise SystemExit
    logger.warning("nvr_plugin answers Frigate's crops, and finds people only")
