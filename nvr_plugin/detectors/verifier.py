"""The verifier: a pretrained network that names a crop by appearance alone."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.detectors.networks import SHIPPED_MODELS, load_network
from nvr_plugin.detectors.settings import Backend
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Floats, Picture
from nvr_plugin.vision.labels import PERSON, Kind
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.sampling import smooth_sample

# From above, people look much like pets. As a class of their own, they count in no side view.
CLASSES = ("person", "person from above", "car", "dog", "cat", "animal", "nothing")
CROP_SIZE, SMALL_CROP_SIZE = (96, 96), (64, 64)
SHIPPED = SHIPPED_MODELS / "verifier" / "verifier.onnx"
SHIPPED_TOP_DOWN = SHIPPED_MODELS / "verifier-top-down" / SHIPPED.name

_CONTEXT = 1.2
_TRUSTED_PX = 48
_SLIVER_GAP, _SLIVER_SHAPE = 0.05, 0.6  # in its height
_SLIVER_TRUST = 0.5
_LARGE_PX = 64  # up to here, the larger crop shows no more, and costs twice as much
_SPREAD, _MAX_GAIN = 52.0, 5.0


class Verifier:
    """Holds no state, so threads may share one."""

    def __init__(self, backend: Backend, lens: LensName) -> None:
        self._people = slice(0, 1 if lens == "perspective" else 2)
        self._network = load_network(SHIPPED_TOP_DOWN if lens == "top-down" else SHIPPED, backend)

    def logits(self, picture: Picture, box: Box) -> Floats:
        """One for each of `CLASSES`, for a box in a BGR or grey picture."""
        size = CROP_SIZE if box.size > _LARGE_PX else SMALL_CROP_SIZE
        crop = smooth_sample(picture, window_on(box), size)
        if crop.size == size[0] * size[1]:
            crop = cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR)
        return self._network(as_input([crop])).ravel()

    def odds(self, logits: Floats, box: Box, frame_width: int, kind: Kind = PERSON) -> float:
        if kind is PERSON:
            own, others = logits[self._people], logits[2:]
        else:
            is_own = np.array([name in kind.labels for name in CLASSES])
            own, others = logits[is_own], logits[~is_own]
        odds = float(np.logaddexp.reduce(own) - np.logaddexp.reduce(others))
        return odds * _trust(box, frame_width)

    def person_odds(self, picture: Picture, box: Box) -> float:
        return self.odds(self.logits(picture, box), box, picture.shape[1])


def _trust(box: Box, frame_width: int) -> float:
    """A small blur could be anything. Cut by the frame's side, a dog has a person's shape."""
    gap = min(box.x, frame_width - box.x) - box.width / 2
    is_sliver = gap < _SLIVER_GAP * box.height and box.width < _SLIVER_SHAPE * box.height
    return min(1.0, box.size / _TRUSTED_PX) * (_SLIVER_TRUST if is_sliver else 1)


def window_on(box: Box) -> Box:
    """What is shown of a box. Its shorter side grows more, so that a crop is squeezed less."""
    width, height = ((side + box.size) / 2 * _CONTEXT for side in (box.width, box.height))
    return box._replace(width=width, height=height)


def as_input(crops: Sequence[Picture]) -> Floats:
    """From BGR crops to the network's planes, all brought to a like brightness and contrast."""
    evened = []
    for crop in crops:
        mean, spread = (each.mean() for each in cv2.meanStdDev(crop))
        gain = _SPREAD / max(spread, _SPREAD / _MAX_GAIN)
        evened.append(cv2.addWeighted(crop, gain, crop, 0, NEUTRAL - gain * mean))
    return np.ascontiguousarray(np.transpose(evened, (0, 3, 1, 2)), np.float32) - NEUTRAL
