"""From hits and false boxes to AP50, F1 and false boxes a frame."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.matching import match_frame

LOWEST_SCORE = 0.05  # AP takes boxes down to here
WORKING_SCORE = 0.5  # precision, recall, F1 and FPPI are taken here


@dataclass(frozen=True)
class Figures:
    """Each is None where a scene's labels, or a detector without tracks, cannot give it."""

    ap50: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    fppi: float | None = None
    cpu_ms: float = 0.0
    confirmed_f1: float | None = None
    idf1: float | None = None
    id_switches: float | None = None
    count_error: float | None = None  # of the published count, in people
    visits: float | None = None
    too_few_s: float | None = None
    too_many_s: float | None = None
    right: float | None = None  # 1 for a clip that never has too few or too many


@dataclass
class Tally:
    """The boxes of one scene's labelled frames."""

    scores: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    people: int = 0
    labelled_frames: int = 0

    def add_boxes(self, xyxy: np.ndarray, scores: np.ndarray, labels: FrameLabels) -> None:
        kept = scores >= LOWEST_SCORE
        scores, hits = match_frame(xyxy[kept], scores[kept], labels)
        self.scores += scores.tolist()
        self.hits += hits.tolist()
        self.people += len(labels.people)
        self.labelled_frames += 1

    def figures(self) -> Figures:
        scores, hits = np.array(self.scores), np.array(self.hits, bool)
        working = hits[scores >= WORKING_SCORE]
        found, boxes = int(working.sum()), len(working)
        fppi = (boxes - found) / self.labelled_frames if self.labelled_frames else None
        if not self.people:
            return Figures(fppi=fppi)
        return Figures(
            ap50=average_precision(scores, hits, self.people),
            precision=found / max(boxes, 1),
            recall=found / self.people,
            f1=2 * found / (boxes + self.people),
            fppi=fppi,
        )


def average_precision(scores: np.ndarray, hits: np.ndarray, people: int) -> float:
    """The area under the precision envelope."""
    hits = hits[np.argsort(-scores, kind="stable")]
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[hits].sum() / people)


def mean_figures(scenes: Sequence[Figures]) -> Figures:
    """Plain means, so that a long scene weighs no more than a short one."""
    columns = zip(*map(astuple, scenes), strict=True)
    known = [[value for value in column if value is not None] for column in columns]
    means: list[Any] = [fmean(values) if values else None for values in known]
    return Figures(*means)
