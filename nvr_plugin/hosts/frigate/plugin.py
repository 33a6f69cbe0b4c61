"""The file that Frigate imports from its plugins folder. `nvr-plugin frigate` copies it there.

An exception here would stop Frigate, so the package is imported late and behind guards.
"""

import inspect
import logging
from multiprocessing.process import BaseProcess
from typing import Any, ClassVar, Literal

import numpy as np
from frigate.detectors.detection_api import DetectionApi
from frigate.detectors.detector_config import BaseDetectorConfig
from pydantic import Field, PrivateAttr

logger = logging.getLogger("nvr_plugin")

TYPE = "nvr_plugin"

_settings_path = "/config/nvr-plugin.yml"
_stock_start = inspect.unwrap(BaseProcess.start)


def _start(process: Any) -> None:
    """Frigate's own classes cannot be imported yet, so cameras are met as their processes start."""
    if type(process).__name__ == "CameraTracker":
        try:
            from nvr_plugin.hosts.frigate.startup import prepare_camera

            prepare_camera(process, _settings_path)
        except Exception as error:
            logger.error("%s: nvr_plugin is off; detecting through crops: %s", process.name, error)
    _stock_start(process)


_start.__wrapped__ = _stock_start  # type: ignore[attr-defined]
BaseProcess.start = _start  # type: ignore[method-assign,assignment]


class NvrPluginConfig(BaseDetectorConfig):
    """A person detector for fixed cameras that runs on the CPU."""

    device_spec_field: ClassVar[str] = "settings"  # from 0.19: `devices: [nvr_plugin:PATH]`

    type: Literal["nvr_plugin"]
    settings: str = Field(_settings_path, title="The file that chooses the cameras")
    _withdrawn: bool = PrivateAttr(False)

    def model_post_init(self, context: Any) -> None:
        global _settings_path
        super().model_post_init(context)
        _settings_path = self.settings
        try:
            from nvr_plugin.hosts.frigate.entries import review

            refusal = review(self)
        except Exception as error:
            logger.error("nvr_plugin cannot check its entry: %s", error)
            return
        if refusal:
            raise ValueError(refusal)


class NvrPluginApi(DetectionApi):
    type_key = TYPE

    def __init__(self, detector_config: NvrPluginConfig) -> None:
        super().__init__(detector_config)
        logger.warning("nvr_plugin answers Frigate's crops, and finds people only")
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
