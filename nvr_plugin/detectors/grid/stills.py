"""The objects in one picture, by appearance alone: for hosts that send crops of unknown cameras."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.detectors.grid.model import LIMITS, Effort, GridModel
from nvr_plugin.detectors.results import People
from nvr_plugin.detectors.settings import parse_settings
from nvr_plugin.vision.frames import Picture, Pyramid, check_frame
from nvr_plugin.vision.labels import LABELS
from nvr_plugin.vision.lens import Perspective
from nvr_plugin.vision.regions import full_sweep
from nvr_plugin.vision.scene import Scene

EFFORT = Effort(replace(LIMITS, tile_px=640), least_judged=64, least_logit=-0.85)


class StillDetector:
    """Holds no state, so threads may share one."""

    def __init__(self, model: Path | None = None, objects: Sequence[str] | str = "person") -> None:
        settings = parse_settings({"model": model, "objects": objects})
        self._model, self.objects = GridModel(settings, EFFORT), settings.objects
        self._model.check_labels(settings)
        cv2.setNumThreads(1)  # as for every detector

    def detect(self, image: Picture, min_score: float = 0.5) -> People:
        check_frame(image)
        pyramid = Pyramid(image)
        scene = Scene(image, pyramid, Perspective(pyramid.size[1]))
        found = self._model.detect(scene, full_sweep(scene.size, scene.lens, EFFORT.limits), ())
        is_wanted = np.isin(found.class_id, [LABELS.index(label) for label in self.objects])
        return People.untracked(found[is_wanted & (found.scores >= min_score)], scene.size)
