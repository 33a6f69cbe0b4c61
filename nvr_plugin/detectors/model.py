"""What every detector's model is: pixels and regions in, detections out. It keeps no state."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, get_args

from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.tracking.weights import TrackWeights
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.labels import LabelName
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scales import ScanLimits
from nvr_plugin.vision.scene import Scene


class Model(ABC):
    lenses: ClassVar[tuple[LensName, ...]] = get_args(LensName)
    needs_colour: ClassVar[bool] = False
    sees_appearance: ClassVar[bool] = True  # if not, a ghost kept out of the background would stay
    uses_verifier: ClassVar[bool] = False

    labels: Sequence[LabelName] = ("person",)  # those that it can give
    limits: ScanLimits | None = None  # None for a model that takes whole frames
    track_weights: TrackWeights = TrackWeights()

    def __init__(self, settings: DetectorSettings) -> None:  # noqa: B027 (not all have weights)
        pass

    def check_labels(self, settings: DetectorSettings) -> None:
        if lacking := [label for label in settings.objects if label not in self.labels]:
            name = f"model {settings.model}" if settings.model else f"{settings.detector} detector"
            lens = "" if settings.lens == "perspective" else f" under a {settings.lens} lens"
            raise InputError(
                f"objects: the {name} cannot give {', '.join(lacking)}{lens}; "
                f"it gives {', '.join(self.labels)}"
            )

    @abstractmethod
    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        """One box for each object in the regions. `hints` are places where one is likely."""

    def sought(self, expected: Sequence[Box]) -> Sequence[Box]:
        """What to plan regions for, so as to find people again where they are `expected`."""
        return expected

    def views(self, regions: list[Region], size: Size, is_dense: bool) -> list[Region]:
        """What the model will really scan of the planned regions."""
        return regions

    def would_find(self, box: Box, regions: Sequence[Region]) -> bool:
        """Whether a scan of the regions that was planned for someone in `box` would find them."""
        return True
