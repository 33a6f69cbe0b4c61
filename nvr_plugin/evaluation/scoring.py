"""Running any detector over clips: every frame once, in order, with no warm-up."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from statistics import fmean
from typing import Protocol

import numpy as np
from tqdm import tqdm

from nvr_plugin.detectors.results import People
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import Clip, FrameLabels
from nvr_plugin.evaluation.identities import Identities
from nvr_plugin.evaluation.metrics import WORKING_SCORE, Figures, Tally, mean_figures
from nvr_plugin.evaluation.presence import faults_in
from nvr_plugin.steps import Moment
from nvr_plugin.video import Frame, Thinning
from nvr_plugin.visits import Visits

GROUPS = ("people", "empty", "ceiling", "visits")

_LEAST_VIDEO_FPS = 0.5  # slower clips are separate pictures, in which nobody can be followed


class FindsPeople(Protocol):
    def detect(self, frame: np.ndarray, timestamp: float, /) -> People: ...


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
        if clip.labels != "none" or clip.presence:
            pools[_group_of(clip), clip.name if clip.presence else clip.scene].append(clip)
    if not pools:
        raise InputError("no clip has labels to score against")
    scenes = [Scene(group, tuple(members)) for (group, _), members in pools.items()]
    return sorted(scenes, key=lambda scene: (GROUPS.index(scene.group), scene.name))


def _group_of(clip: Clip) -> str:
    if clip.presence:
        return "visits"
    if clip.labels == "empty":
        return "empty"
    return "people" if clip.lens == "perspective" else "ceiling"


def score_clips(
    clips: Sequence[Clip],
    new_detector: DetectorFactory,
    fps: float = math.inf,
    label: str = "person",
) -> Report:
    """Scores a new detector on each clip. It should report boxes down to `LOWEST_SCORE`."""
    scenes = tqdm(pool_scenes(clips), unit="scene", disable=None, leave=False)
    return Report({scene: score_scene(scene, new_detector, fps, label) for scene in scenes})


def score_scene(
    scene: Scene, new_detector: DetectorFactory, fps: float = math.inf, label: str = "person"
) -> Figures:
    """Faster clips are thinned to `fps`. Only boxes with the label are scored."""
    record = _Record(label)
    for clip in scene.clips:
        record.add_clip(clip, new_detector(clip.lens), min(fps, clip.fps))
    return record.figures(scene)


def _thinned(clip: Clip, fps: float) -> Iterator[Frame]:
    thinning = Thinning(fps)
    for frame in clip.frames():
        if thinning.takes(frame.seconds):
            yield frame
    if frame.number != clip.frame_count:
        raise InputError(
            f"{clip.video} has {frame.number} frames; clip.json says {clip.frame_count}"
        )


class _Record:
    """What a detector did on one scene."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._boxes, self._confirmed, self._identities = Tally(), Tally(), Identities()
        self._costs: list[float] = []
        self._count_errors: list[int] = []
        self._visits = 0
        self._too_few_s = self._too_many_s = 0.0

    def add_clip(self, clip: Clip, detector: FindsPeople, fps: float) -> None:
        labels, visits, counts = clip.read_labels(), Visits(clip.name), {}
        has_ids = all((each.ids >= 0).all() for each in labels.values())
        for number, seconds, picture in _thinned(clip, fps):
            started = time.process_time()
            found = detector.detect(picture, seconds)
            self._costs.append(time.process_time() - started)
            found = found.only(self._label)
            people = replace(found, confirmed=found.confirmed & (found.confidence >= WORKING_SCORE))
            counts[seconds] = int(people.confirmed.sum())
            changes = visits.update(people, picture.shape[1::-1], Moment(seconds, seconds))
            self._visits += sum(change.type == "new" for change in changes)
            if known := labels.get(number):
                self._boxes.add_boxes(found.xyxy, found.confidence, known)
                if clip.fps >= _LEAST_VIDEO_FPS:
                    self._add_confirmed(clip.name if has_ids else None, people, known, visits.count)
        faults = faults_in(counts, clip.presence, fps)
        self._too_few_s += len(faults.too_few) / fps
        self._too_many_s += len(faults.too_many) / fps

    def figures(self, scene: Scene) -> Figures:
        idf1 = self._identities.idf1()
        figures = replace(
            self._boxes.figures(),
            cpu_ms=1000 * fmean(self._costs),
            confirmed_f1=self._confirmed.figures().f1,
            idf1=idf1,
            id_switches=None if idf1 is None else self._identities.switches,
            count_error=fmean(self._count_errors) if self._count_errors else None,
            visits=self._visits,
        )
        if scene.group != "visits":
            return figures
        right = float(not self._too_few_s and not self._too_many_s)
        return replace(figures, too_few_s=self._too_few_s, too_many_s=self._too_many_s, right=right)

    def _add_confirmed(
        self, id_space: str | None, people: People, known: FrameLabels, count: int
    ) -> None:
        rows = people.confirmed
        self._confirmed.add_boxes(people.xyxy[rows], people.confidence[rows], known)
        if id_space:
            self._identities.add(id_space, people.xyxy[rows], people.track_id[rows], known)
        # A region to ignore may hold one person or none.
        least, most = len(known.people), len(known.people) + len(known.ignored)
        self._count_errors.append(max(least - count, count - most, 0))
