"""Old and new, run as a camera runs them, and the rule that decides between them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from model_export.adapt.holding import Split
from model_export.adapt.labelling import Example
from model_export.adapt.recordings import Recording
from model_export.adapt.replay import fixed_recall
from nvr_plugin import People
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.metrics import Tally
from nvr_plugin.vision.boxes import corner_array

_WARM_UP_SECONDS = 20.0
_NOBODY = FrameLabels.from_rows([])


@dataclass(frozen=True)
class Result:
    ap50: float
    f1: float
    false_in_empty: float | None  # boxes a frame, or None without empty footage
    recall: dict[str, float]  # on the fixed set, by group
    found: Mapping[tuple[Recording, int], People]  # in the held-back examples, by frame number


def labels_of(example: Example) -> FrameLabels:
    ids = np.full(len(example.people), -1)
    return FrameLabels(corner_array(example.people), ids, corner_array(example.ignored))


def try_model(settings: DetectorSettings, split: Split) -> Result:
    """Scores the held-back examples, and every held-back frame of the empty footage."""
    peopled, empty, found = Tally(), Tally(), {}
    for recording, start in split.starts.items():
        examples = {e.moment.number: e for e in split.held if e.moment.recording == recording}
        detector = build_detector(settings)
        for number, seconds, picture in recording.frames(start - _WARM_UP_SECONDS):
            people = detector.detect(picture, seconds)
            if number in examples:
                found[recording, number] = people
            if recording.empty and seconds >= start:
                empty.add_boxes(people.xyxy, people.confidence, _NOBODY)
            elif number in examples:
                peopled.add_boxes(people.xyxy, people.confidence, labels_of(examples[number]))
    figures = peopled.figures()
    false_in_empty = empty.figures().fppi if empty.labelled_frames else None
    recall = fixed_recall(settings.model)
    return Result(figures.ap50 or 0.0, figures.f1 or 0.0, false_in_empty, recall, found)


def objections(old: Result, new: Result) -> list[str]:
    """Why the new model should not replace the old one; nothing if it should."""
    reasons = [
        f"it finds fewer {group} people in the fixed set"
        for group, recall in old.recall.items()
        if new.recall[group] < recall
    ]
    cured = (old.false_in_empty or 0) - (new.false_in_empty or 0)
    gained = (new.ap50 - old.ap50 + new.f1 - old.f1) / 2
    if cured < 0:
        reasons.append("it sees more people in the empty footage")
    if gained < 0 or max(gained, cured) <= 0:
        reasons.append("it is no better on the held-back stretch")
    return reasons


def table(old: Result, new: Result) -> list[tuple[str, str, str]]:
    rows = [
        ("AP50 on the held-back stretch", old.ap50, new.ap50),
        ("F1 on the held-back stretch", old.f1, new.f1),
        ("False boxes a frame in empty footage", old.false_in_empty, new.false_in_empty),
        *((f"Recall of {g} people (synthetic)", old.recall[g], new.recall[g]) for g in old.recall),
    ]
    return [(name, f"{was:.3f}", f"{now:.3f}") for name, was, now in rows if was is not None]
