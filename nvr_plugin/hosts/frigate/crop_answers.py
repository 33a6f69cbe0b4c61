"""Answering `detect_raw` when ours is Frigate's only detector."""

from typing import Any

import numpy as np

from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.crops import answer_crop, grey_of_tensor


class CropAnswers:
    def __init__(self, model: Any) -> None:
        """`model` is Frigate's model section, which shapes the crops and names the classes."""
        classes = [index for index, label in model.merged_labelmap.items() if label == "person"]
        if not classes:
            raise InputError("Frigate's label map has no `person`")
        self._classes = {"person": classes[0]}
        self._pixel_format = model.input_pixel_format.value
        self._detector = StillDetector()

    def __call__(self, tensor: np.ndarray) -> np.ndarray:
        grey = grey_of_tensor(tensor, self._pixel_format)
        return answer_crop(self._detector, grey, self._classes)
