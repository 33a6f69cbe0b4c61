"""Each table of docs/methods.md. Ratios of time come from one run."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.methods import rivals
from benchmarks.peers import REFERENCE, Peer
from benchmarks.processes import Usage, repeated, run_command
from benchmarks.tables import print_table, share_of
from nvr_plugin import open_detector
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.profile import read_profile
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.evaluation.clips import Clip, FrameLabels, find_clips
from nvr_plugin.evaluation.metrics import LOWEST_SCORE, Figures
from nvr_plugin.evaluation.scoring import DetectorFactory, Report, pool_scenes, score_scene

PETS, CORRIDOR, FRONT = "pets09-s2l1", "caviar-oneleaveshop1cor", "caviar-oneleaveshop1front"
CEILING_TESTS = "test-same-room", "test-more-people", "test-new-room"

_LEAST_PX = 20  # the height from which people are looked for
_REPEATS = 15  # of a clip so short that one pass cannot time it


@dataclass(frozen=True)
class Inputs:
    footage: Path
    ceiling: Path
    paper: Path
    shop: Path
    reference: Peer
    scratch: Path

    def clip(self, name: str) -> Clip:
        return find_clips(self.footage / "val", [name])[0]

    def recordings(self, name: str) -> list[Clip]:
        """Other recordings of a clip's camera where there are any, or else the clip itself."""
        return find_clips(self.footage / "same-camera") if name == FRONT else [self.clip(name)]

    def profile(self, name: str) -> Path:
        path = self.scratch / f"{name}.json"
        if not path.exists():
            run_command("calibrate", *(clip.video for clip in self.recordings(name)), "-o", path)
        return path


def cascade(inputs: Inputs) -> None:
    columns = [_cascade_column(inputs, name) for name in (PETS, CORRIDOR, FRONT)]
    rows = []
    for scan in columns[0]:
        row: list[object] = [scan]
        for column in columns:
            each = column[scan]
            row.append(f"{each.recall:.3f} / {each.fppi:.2f} / {each.cpu_ms:.1f}")
        rows.append([*row, f"{columns[0]['`hog`'].cpu_ms / columns[0][scan].cpu_ms:.1f}"])
    clips = "PETS09 S2.L1", "CAVIAR corridor", "CAVIAR shop front"
    print_table(["Recall / FPPI / CPU ms", *clips, "Times faster than `hog` on PETS"], rows)


def _cascade_column(inputs: Inputs, name: str) -> dict[str, Figures]:
    settings, profile = DetectorSettings(min_score=LOWEST_SCORE), inputs.profile(name)

    def ungated(plan: rivals.Plan) -> DetectorFactory:
        return lambda lens: Pipeline(settings, rivals.UngatedCascade(settings, plan))

    factories = {
        "`hog`": _factory("hog"),
        "Dense pyramid": ungated(rivals.dense_pyramid),
        "Sparse pyramid": ungated(rivals.sparse_pyramid),
        "Sparse, static ROI": ungated(rivals.static_rois),
        "HWM plan": ungated(partial(rivals.hwm_plan, read_profile(profile))),
        "HWM plan behind the gate": _factory("cascade", profile),
        "`cascade`, with no profile": _factory("cascade"),
        "The same at `min_score: 0.7`": lambda lens: open_detector("cascade", min_score=0.7),
    }
    reports = _score([inputs.clip(name)], factories)
    return {scan: report.groups["people"] for scan, report in reports.items()}


class _WithoutTinyPeople(Clip):
    def read_labels(self) -> dict[int, FrameLabels]:
        return {number: _ignoring_tiny(each) for number, each in super().read_labels().items()}


def _ignoring_tiny(labels: FrameLabels) -> FrameLabels:
    people, kept = labels.people, labels.people[:, 3] - labels.people[:, 1] >= _LEAST_PX
    return FrameLabels(people[kept], labels.ids[kept], np.vstack([labels.ignored, people[~kept]]))


def shop(inputs: Inputs) -> None:
    models = {"As shipped": None, "Trained on this camera": inputs.shop}
    factories = {name: _factory("cascade", model=model) for name, model in models.items()}
    reports = _score([_WithoutTinyPeople(**vars(inputs.clip(FRONT)))], factories)
    figures = {name: report.groups["people"] for name, report in reports.items()}
    rows = [[name, each.recall, each.fppi, each.ap50] for name, each in figures.items()]
    print_table(["Forests", "Recall", "FPPI", "AP50"], rows)


def unified(inputs: Inputs) -> None:
    names = "motion", "unified-5", "unified-4", "grid"
    factories = {f"`{name}`": _factory(name) for name in names} | {
        REFERENCE: lambda lens: inputs.reference
    }
    reports = _score(find_clips(inputs.footage / "val"), factories)
    rooms = _score(find_clips(inputs.footage / "ceiling"), factories)
    reference_ms = reports[REFERENCE].groups["people"].cpu_ms
    rows = []
    for name, report in reports.items():
        people, empty, ceiling = (report.groups[each] for each in ("people", "empty", "ceiling"))
        cost = f"{people.cpu_ms:.2f}", share_of(people.cpu_ms, reference_ms)
        rows.append(
            [
                name,
                people.f1,
                people.ap50,
                empty.fppi,
                ceiling.f1,
                rooms[name].groups["ceiling"].f1,
                *cost,
            ]
        )
    accuracy = "People F1", "People AP50", "Empty FPPI", "Warehouse F1", "Rooms F1"
    print_table(["Real footage", *accuracy, "CPU ms", "Share of YOLO"], rows)


def ceiling(inputs: Inputs) -> None:
    factories = _by_the_paper(inputs.paper)
    tests = [_score(find_clips(inputs.ceiling / test), factories) for test in CEILING_TESTS]
    print_table(
        [
            "F1, synthetic",
            "Training room, one person",
            "Same room, three",
            "New rooms, three",
        ],
        [[name, *(test[name].groups["ceiling"].f1 for test in tests)] for name in factories],
    )


def profile(inputs: Inputs) -> None:
    factories = {
        f"`{name}`, {'with' if path else 'without'}": _factory(name, path)
        for name in ("grid", "cascade")
        for path in (None, inputs.profile(FRONT))
    }
    passes = [_score([inputs.clip(FRONT)], factories) for _ in range(_REPEATS)]
    rows = []
    for name in factories:
        each = [one[name].groups["people"] for one in passes]
        rows.append([name, each[0].ap50, each[0].f1, median(one.cpu_ms for one in each)])
    print_table(["Profile", "AP50", "F1", "CPU ms"], rows)


def calibration(inputs: Inputs) -> None:
    def row(title: str, videos: Sequence[Path], seconds: float) -> list[object]:
        used: Usage = run_command("calibrate", *videos, "-o", inputs.scratch / "timed.json")
        return [title, round(seconds), round(seconds / used.cpu_seconds), used.peak_mb]

    shop, pets = inputs.recordings(FRONT), inputs.clip(PETS)
    copy = Path(shutil.copy(pets.video, inputs.scratch / "pets.mp4"))
    rows = [
        row("Shop front, 384x288", [clip.video for clip in shop], sum(map(_seconds, shop))),
        row("PETS, 768x576", [copy], _seconds(pets)),
        row("PETS, looped five times", [repeated(copy, 5)], 5 * _seconds(pets)),
    ]
    print_table(["Footage", "Seconds", "Times faster than real time", "Peak MB"], rows)


def _seconds(clip: Clip) -> float:
    return clip.frame_count / clip.fps


def _factory(name: str, profile: Path | None = None, model: Path | None = None) -> DetectorFactory:
    settings = {"profile": profile, "model": model, "min_score": LOWEST_SCORE}
    return lambda lens: open_detector(name, lens=lens, **settings)


def _by_the_paper(folder: Path) -> dict[str, DetectorFactory]:
    def rgb_only(lens: str) -> Pipeline:
        settings = {"lens": lens, "model": folder / "rgb-only.onnx", "min_score": LOWEST_SCORE}
        parsed = DetectorSettings.model_validate(settings)
        return Pipeline(parsed, rivals.RgbOnlyModel(parsed))

    return {
        "RGB only": rgb_only,
        "`motion`": _factory("motion"),
        "`unified-5`": _factory("unified-5", model=folder / "unified-5.onnx"),
        "`unified-4`": _factory("unified-4", model=folder / "unified-4.onnx"),
        "`grid`, as shipped": _factory("grid"),
    }


def _score(clips: Sequence[Clip], factories: dict[str, DetectorFactory]) -> dict[str, Report]:
    """Detectors take turns scene by scene, so that a drift in the machine's speed hits all."""
    reports = {name: Report({}) for name in factories}
    for scene in pool_scenes(clips):
        for name, factory in factories.items():
            reports[name].scenes[scene] = score_scene(scene, factory)
    return reports
