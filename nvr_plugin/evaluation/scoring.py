"""Running any detector over clips: every frame once, in order, with no warm-up."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol

import numpy as np
from tqdm import tqdm

from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import Clip
from nvr_plugin.evaluation.metrics import Figures, Tally, mean_figures

GROUPS = ("people", "empty", "ceiling")


class Boxes(Protocol):
    @property
    def xyxy(self) -> np.ndarray: ...

    @property
    def confidence(self) -> np.ndarray: ...


class FindsPeople(Protocol):
    def detect(self, frame: np.ndarray, timestamp: float, /) -> Boxes: ...


DetectorFactory = Callable[[str], FindsPeople]  # given the lens


@dataclass(frozen=True)
class Scene:
    """Clips whose boxes are pooled."""

    group: str
    clips: tuple[Clip, ...]

    @property
    def name(self) -> str:
        names = [clip.name for clip in self.clips]
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        prefix = "".join(letters[0] for letters in shared)
        return names[0] if len(names) == 1 else f"{prefix}*" if prefix else self.clips[0].scene


@dataclass(frozen=True)
class Report:
    scenes: dict[Scene, Figures]

    @property
    def groups(self) -> dict[str, Figures]:
        members = {
            group: [figures for scene, figures in self.scenes.items() if scene.group == group]
            for group in GROUPS
        }
        return {group: mean_figures(scenes) for group, scenes in members.items() if scenes}


def pool_scenes(clips: Iterable[Clip]) -> list[Scene]:
    """Labelled clips of one group that describe their scene in the same words are one scene."""
    pools = defaultdict(list)
    for clip in clips:
        if clip.labels != "none":
            pools[_group_of(clip), clip.scene].append(clip)
    if not pools:
        raise InputError("no clip has labels to score against")
    scenes = [Scene(group, tuple(members)) for (group, _), members in pools.items()]
    return sorted(scenes, key=lambda scene: (GROUPS.index(scene.group), scene.name))


def _group_of(clip: Clip) -> str:
    if clip.labels == "empty":
        return "empty"
    return "ceiling" if clip.lens == "fisheye" else "people"


def score_clips(clips: Sequence[Clip], new_detector: DetectorFactory) -> Report:
    """Scores a new detector on each clip. It should report boxes down to `LOWEST_SCORE`."""
    scenes = pool_scenes(clips)
    total = sum(clip.frame_count for scene in scenes for clip in scene.clips)
    with tqdm(total=total, unit="frame", disable=None, leave=False) as bar:
        return Report({scene: score_scene(scene, new_detector, bar.update) for scene in scenes})


def score_scene(
    scene: Scene, new_detector: DetectorFactory, on_frame: Callable[[], object] = lambda: None
) -> Figures:
    tally = Tally()
    for clip in scene.clips:
        labels = clip.read_labels()
        detector = new_detector(clip.lens)
        for number, seconds, picture in clip.frames():
            started = time.process_time()
            found = detector.detect(picture, seconds)
            tally.cpu_seconds += time.process_time() - started
            tally.frames += 1
            if number in labels:
                tally.add_boxes(found.xyxy, found.confidence, labels[number])
            on_frame()
        if number != clip.frame_count:
            raise InputError(f"{clip.video} has {number} frames; clip.json says {clip.frame_count}")
    return tally.figures()
