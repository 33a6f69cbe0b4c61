"""The two forests in a row: a window must pass both."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from nvr_plugin.detectors.cascade.features import HAAR_LENGTH, OCS_LBP_LENGTH, Corners, Patch
from nvr_plugin.detectors.cascade.forest import Forest, read_forest
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import Floats

STAGES = {"haar": HAAR_LENGTH, "ocs-lbp": 2 * OCS_LBP_LENGTH}  # file names, and their features
STRIDE = (3, 4)  # between windows, across and down
HAAR_LEAST = 0.3  # raising it trades recall for speed
OCS_LBP_LEAST = 0.2

_HAAR_SAY = 0.3  # the first forest's weight in the geometric mean of the two


class Passed(NamedTuple):
    """The windows that passed."""

    patches: np.ndarray  # the index of each one's patch
    corners: Corners
    probabilities: Floats


class Chain(NamedTuple):
    haar: Forest
    ocs_lbp: Forest

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(*(_read_stage(folder, name) for name in STAGES))

    def scan(self, patches: Sequence[Patch]) -> Passed:
        """Each forest takes the windows of all patches at once, while its trees are in cache."""
        windows = [patch.windows(STRIDE) for patch in patches]
        owners = np.repeat(np.arange(len(patches)), [len(each) for each in windows])
        features = np.vstack([p.haar(each) for p, each in zip(patches, windows, strict=True)])
        first = self.haar.probabilities(features, HAAR_LEAST)
        kept = first >= HAAR_LEAST
        owners, corners, first = owners[kept], np.vstack(windows)[kept], first[kept]
        if not len(first):
            return Passed(owners, corners, first)
        features = np.vstack(
            [patches[at].ocs_lbp(corners[owners == at]) for at in np.unique(owners)]
        )
        second = self.ocs_lbp.probabilities(features, OCS_LBP_LEAST)
        kept = second >= OCS_LBP_LEAST
        both = first**_HAAR_SAY * second ** (1 - _HAAR_SAY)
        return Passed(owners[kept], corners[kept], both[kept])


def _read_stage(folder: Path, name: str) -> Forest:
    for path in folder / f"{name}.json", folder / f"{name}.onnx":
        if path.is_file():
            return read_forest(path, STAGES[name])
    raise InputError(f"{folder} is not a cascade model: a folder with {name}.json or {name}.onnx")
