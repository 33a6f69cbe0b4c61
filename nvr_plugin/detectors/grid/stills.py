"""People in one picture, by appearance alone: for hosts that send crops of unknown cameras."""

from dataclasses import replace
from pathlib import Path

import cv2

from nvr_plugin.detectors.grid.evidence import one_a_person
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.grid.model import REACH, GridModel
from nvr_plugin.detectors.results import People
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.frames import Picture, Pyramid, check_frame
from nvr_plugin.vision.lens import Perspective
from nvr_plugin.vision.regions import full_sweep
from nvr_plugin.vision.scene import Scene

_REACH = replace(REACH, tile_px=640)
_MAX_JUDGED = 64
LEAST_PROPOSAL_LOGIT = -0.85  # fainter ones would treble the judge's work, for few more people


class StillDetector:
    """Holds no state, so threads may share one."""

    def __init__(self, model: Path | None = None, backend: Backend = "onnxruntime") -> None:
        self._model = GridModel(model or SHIPPED["perspective"], backend)
        cv2.setNumThreads(1)  # as for every detector

    def detect(self, image: Picture, min_score: float = 0.5) -> People:
        check_frame(image)
        pyramid = Pyramid(image)
        scene = Scene(image, pyramid, Perspective(pyramid.size[1]))
        proposals = self._model.propose(scene, full_sweep(scene.size, scene.lens, _REACH))
        proposals = [each for each in proposals if each.score >= LEAST_PROPOSAL_LOGIT]
        found = one_a_person(self._model.weigh(scene, proposals, _MAX_JUDGED))
        rows = [(box, score, -1, False) for box, score in found if score >= min_score]
        return People.of(rows, scene.lens, scene.size)
