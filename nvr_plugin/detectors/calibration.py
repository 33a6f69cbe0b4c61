"""Models of two stages, whose scores are a few weights fitted to labelled clips."""

from abc import abstractmethod
from collections.abc import Sequence
from operator import mul
from typing import Any

from pydantic import BaseModel, ConfigDict, field_serializer

from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.scoring import BoxWeights, Evidence, Guess, one_an_object
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import NOTHING, Detections
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

Candidates = tuple[list[Guess], list[Evidence]]


class Calibration(BaseModel):
    """The weights that turn evidence into scores. They are fitted to one model."""

    model_config = ConfigDict(allow_inf_nan=False)

    boxes: BoxWeights
    tracks: TrackWeights

    @field_serializer("boxes", "tracks")
    def _by_name(self, weights: Any) -> dict[str, Any]:
        return {
            name: each._asdict() if isinstance(each, TrackEvidence) else each
            for name, each in weights._asdict().items()
        }


class CalibratedModel(Model):
    box_weights: BoxWeights

    def use(self, calibration: Calibration) -> None:
        self.box_weights, self.track_weights = calibration.boxes, calibration.tracks

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        guesses, table = self.candidates(scene, regions, hints)
        if not guesses:
            return NOTHING
        odds = [sum(map(mul, row, self.box_weights)) for row in table]
        return one_an_object(guesses, odds, hints)

    @abstractmethod
    def candidates(
        self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]
    ) -> Candidates:
        """Every box that may be an object, and the evidence for each."""
