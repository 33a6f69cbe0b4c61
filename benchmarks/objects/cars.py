"""Scoring only the cars that move."""

from dataclasses import dataclass

import numpy as np

from nvr_plugin.evaluation.clips import Clip, FrameLabels
from nvr_plugin.evaluation.matching import overlaps_of

_LEAST_HEIGHT_PX, _PARKED_IOU, _PARKED_SHARE = 20, 0.6, 0.3


@dataclass(frozen=True)
class MovingCars(Clip):
    """A clip in which cars that are small, or mostly in one place, are ignored."""

    def read_labels(self) -> dict[int, FrameLabels]:
        labels = super().read_labels()
        boxes = [np.vstack([each.people, each.ignored]) for each in labels.values()]
        for number, each in labels.items():
            found = [(overlaps_of(each.people, b).iou > _PARKED_IOU).any(axis=1) for b in boxes]
            is_tall = each.people[:, 3] - each.people[:, 1] >= _LEAST_HEIGHT_PX
            counts = is_tall & (np.mean(found, axis=0) < _PARKED_SHARE)
            ignored = np.vstack([each.ignored, each.people[~counts]])
            labels[number] = FrameLabels(each.people[counts], each.ids[counts], ignored)
        return labels
