"""`motion`: the background model's boxes alone. It cannot tell a person from any other mover."""

from nvr_plugin.detectors.base import Detector, Look
from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, merge
from nvr_plugin.vision.frames import smallest_person_px
from nvr_plugin.vision.scene import Scene
from nvr_plugin.vision.tracks import Track

_MAX_BOXES = 50
_SOLID_SHARE = 0.5  # a person fills about half of their box


class MotionDetector(Detector):
    def _look(self, scene: Scene, background: Background, due: list[Track]) -> Look:
        smallest = smallest_person_px(scene.size)
        blobs = [blob for blob in background.blobs() if blob.size >= smallest]
        sightings = [
            Sighting(blob, min(1.0, background.foreground_share(blob) / _SOLID_SHARE))
            for blob in sorted(blobs, key=lambda blob: -blob.area)[:_MAX_BOXES]
        ]
        return Look(merge(sightings, max_inside=0.8), self._tracker.tracks[:])

    def _held(self) -> list[Box]:
        return []  # with no appearance to go by, a held ghost would stay for ever
