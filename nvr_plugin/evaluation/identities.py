"""How well track ids follow the labelled ids: IDF1 and identity switches."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
from scipy.optimize import linear_sum_assignment

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.matching import MIN_IGNORED_SHARE, MIN_IOU, overlaps_of


class Identities:
    """One scene's frames, in order. `clip` keeps the ids of pooled clips apart."""

    def __init__(self) -> None:
        self.switches = self._people = self._boxes = 0
        self._together: Counter[tuple[Hashable, Hashable]] = Counter()
        self._last_track: dict[Hashable, Hashable] = {}

    def add(self, clip: str, xyxy: np.ndarray, track_ids: np.ndarray, labels: FrameLabels) -> None:
        ious = overlaps_of(labels.people, xyxy).iou
        fits = ious >= MIN_IOU
        ignored = (overlaps_of(xyxy, labels.ignored).of_first >= MIN_IGNORED_SHARE).any(axis=1)
        people, tracks = (
            [(clip, each) for each in ids.tolist()] for ids in (labels.ids, track_ids)
        )
        self._people += len(people)
        self._boxes += int(np.sum(fits.any(axis=0) | ~ignored))
        self._together.update((people[row], tracks[column]) for row, column in np.argwhere(fits))
        # As in CLEAR MOT, a pair that still fits stays together, however good a rival is.
        stays = [[self._last_track.get(person) == track for track in tracks] for person in people]
        worth = fits * (ious + 100 + 10_000 * np.reshape(stays, fits.shape))
        for row, column in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            if fits[row, column]:
                self.switches += self._last_track.get(people[row], tracks[column]) != tracks[column]
                self._last_track[people[row]] = tracks[column]

    def idf1(self) -> float | None:
        if not self._people:
            return None
        people = {person: row for row, (person, _) in enumerate(self._together)}
        tracks = {track: column for column, (_, track) in enumerate(self._together)}
        frames = np.zeros((len(self._together),) * 2)
        for (person, track), count in self._together.items():
            frames[people[person], tracks[track]] = count
        shared = frames[linear_sum_assignment(frames, maximize=True)].sum()
        return float(2 * shared / (self._people + self._boxes))
