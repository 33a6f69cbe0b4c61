"""`motion`: the background model's boxes alone. It cannot tell a person from any other mover."""

from collections.abc import Sequence

from nvr_plugin.detectors.model import Model
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection, Detections
from nvr_plugin.vision.frames import smallest_person_px
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

_MAX_BOXES = 50
_SOLID_SHARE = 0.5  # a person fills about half of their box


class MotionModel(Model):
    sees_appearance = False

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        background, smallest = scene.background, smallest_person_px(scene.size)
        assert background
        blobs = [blob for blob in background.blobs() if blob.size >= smallest]
        return Detections.of(
            Detection(blob, min(1.0, background.foreground_share(blob) / _SOLID_SHARE))
            for blob in sorted(blobs, key=lambda blob: -blob.area)[:_MAX_BOXES]
        ).nms(max_inside=0.8)
