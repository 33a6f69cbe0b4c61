"""From hits and false boxes to AP50, F1 and false boxes a frame."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from statistics import fmean

import numpy as np

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.matching import match_frame

LOWEST_SCORE = 0.05  # AP takes boxes down to here
WORKING_SCORE = 0.5  # precision, recall, F1 and FPPI are taken here


@dataclass(frozen=True)
class Figures:
    """Those that need people are None where there are none."""

    ap50: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    fppi: float
    cpu_ms: float


@dataclass
class Tally:
    """What a detector did on one scene."""

    scores: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    people: int = 0
    labelled_frames: int = 0
    frames: int = 0
    cpu_seconds: float = 0.0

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
        fppi = (boxes - found) / max(self.labelled_frames, 1)
        cpu_ms = 1000 * self.cpu_seconds / max(self.frames, 1)
        if not self.people:
            return Figures(None, None, None, None, fppi, cpu_ms)
        return Figures(
            ap50=average_precision(scores, hits, self.people),
            precision=found / max(boxes, 1),
            recall=found / self.people,
            f1=2 * found / (boxes + self.people),
            fppi=fppi,
            cpu_ms=cpu_ms,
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
    ap50, precision, recall, f1 = (fmean(values) if values else None for values in known[:4])
    return Figures(ap50, precision, recall, f1, fppi=fmean(known[4]), cpu_ms=fmean(known[5]))
