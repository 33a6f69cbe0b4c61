"""What a detector hands back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import Floats, Picture, Size
from nvr_plugin.vision.lens import Lens


@dataclass(frozen=True, eq=False)
class People:
    """Everyone seen in one frame, best first, in pixels of that frame."""

    xyxy: Floats  # (N, 4): left, top, right, bottom
    confidence: Floats  # (N,)
    track_id: NDArray[np.int64]  # (N,); -1 in a still picture
    confirmed: NDArray[np.bool_]  # (N,): has really moved
    anchor: Floats  # (N, 2): where each one stands
    rotated: Floats  # (N, 5): centre, size and clockwise degrees; `xyxy` is its upright hull

    def __len__(self) -> int:
        return len(self.confidence)

    @classmethod
    def of(cls, rows: Sequence[tuple[Box, float, int, bool]], lens: Lens, size: Size) -> People:
        """From each person's box, score, track id and whether the track is confirmed."""
        rows = sorted(rows, key=lambda row: -row[1])
        numbers = np.array(
            [
                (*box.corners(), *lens.anchor(box), *box[:4], math.degrees(box.angle), score)
                for box, score, _, _ in rows
            ],
            np.float32,
        ).reshape(-1, 12)
        points = np.minimum(np.maximum(numbers[:, :6], 0), np.array(size * 3, np.float32))
        return cls(
            xyxy=points[:, :4].copy(),
            confidence=numbers[:, 11].copy(),
            track_id=np.array([row[2] for row in rows], np.int64),
            confirmed=np.array([row[3] for row in rows], np.bool_),
            anchor=points[:, 4:].copy(),
            rotated=numbers[:, 6:11].copy(),
        )


@dataclass(frozen=True, eq=False)
class Inspection:
    """Why the last frame gave its result. Boxes are left, top, right, bottom in frame pixels."""

    foreground: Picture  # a small mask of the whole frame
    regions: Floats  # what was scanned
    refused: Floats  # boxes that scored too low or stood in a mask
