"""One adaptation from first to last. Every check comes before the long steps."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from model_export.adapt.comparison import Result, objections, try_model
from model_export.adapt.folder import Folder, fingerprint
from model_export.adapt.holding import Split, hold_back
from model_export.adapt.labelling import Labeller
from model_export.adapt.recordings import open_recordings
from model_export.adapt.report import report
from model_export.adapt.steadiness import check_start
from model_export.adapt.teachers import open_teacher
from model_export.adapt.tuning import tune
from model_export.adapt.watching import watch
from model_export.defaults import ADAPT_FRAMES, ADAPT_MINUTES
from model_export.training import Run
from nvr_plugin.detectors.grid.files import MANIFEST
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.detectors.settings import DetectorSettings, parse_settings
from nvr_plugin.evaluation.metrics import LOWEST_SCORE
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.lens import LensName


@dataclass(frozen=True)
class Job:
    videos: Sequence[Path]
    empty: Sequence[Path]
    teacher: str
    model: Path
    lens: LensName = "perspective"
    frames: int = ADAPT_FRAMES
    minutes: float = ADAPT_MINUTES
    rotate: str | None = None
    aspect: str | None = None

    @property
    def view(self) -> dict[str, str]:
        given = {"rotate": self.rotate, "aspect": self.aspect}
        return {name: value for name, value in given.items() if value}

    def settings(self, model: Path) -> DetectorSettings:
        return DetectorSettings(model=model, lens=self.lens, min_score=LOWEST_SCORE)

    def identity(self) -> dict[str, str]:
        teacher = Path(self.teacher)
        return {
            "the videos": fingerprint(self.videos),
            "--empty": fingerprint(self.empty),
            "--teacher": fingerprint([teacher]) if teacher.is_file() else self.teacher,
            "--model": fingerprint([self.model / MANIFEST]),
            "--lens": self.lens,
            "--frames": str(self.frames),
            "--minutes": str(float(self.minutes)),
        } | {f"--{name}": value for name, value in self.view.items()}


@dataclass(frozen=True)
class Outcome:
    old: Result
    new: Result
    verdict: str
    report: Path


def adapt(job: Job, output: Path) -> Outcome:
    recordings = open_recordings(job.videos, job.empty, parse_settings(job.view))
    build_detector(job.settings(job.model))  # refuses a model that is damaged
    folder = Folder(output, job.identity())
    for recording in recordings:
        check_start(recording)
    teacher = open_teacher(job.teacher)
    watched = watch(recordings, job.settings(job.model), job.frames)
    labeller = Labeller(watched, teacher, folder.answers)
    labeller.check_for_people()
    folder.answers.keep()
    split = hold_back(labeller.examples(), recordings)
    if not folder.model.exists():
        tune(job.model, job.lens, split.taught, Run(folder.work, job.minutes), folder.candidate)
    return _decide(job, folder, split)


def _decide(job: Job, folder: Folder, split: Split) -> Outcome:
    published = folder.model.exists()
    old = try_model(job.settings(job.model), split)
    new = try_model(job.settings(folder.model if published else folder.candidate), split)
    if reasons := objections(old, new):
        verdict = f"Keep the old model. The new one was not kept: {', and '.join(reasons)}."
    else:
        path = json.dumps(str(folder.model.resolve()), ensure_ascii=False)  # JSON is YAML
        verdict = (
            f"The new model is better. To use it, add this to the camera:\n\n    model: {path}"
        )
    page = report(verdict, split, old, new)
    write_atomically(folder.report, page.encode(errors="replace"))
    if not published:
        folder.discard() if reasons else folder.publish()
    return Outcome(old, new, verdict, folder.report)
