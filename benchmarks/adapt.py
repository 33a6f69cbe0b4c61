"""What `model-export adapt` gains on two cameras. The models are thrown away, as they saw `val`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.tables import print_table, processor
from model_export.adapt.job import Job, adapt
from model_export.adapt.recordings import LEAST_SECONDS
from model_export.defaults import BOX_TEACHER
from nvr_plugin import open_detector
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.evaluation.clips import Clip, find_clips, read_clip
from nvr_plugin.evaluation.metrics import LOWEST_SCORE, Figures, Tally
from nvr_plugin.video import write_video


@dataclass(frozen=True)
class Trial:
    name: str
    videos: list[Path]
    scored: Clip
    unseen_from: int = 1  # the first frame that is scored


def _shop_front(footage: Path, scratch: Path) -> Trial:
    videos = [clip.video for clip in find_clips(footage / "same-camera")]
    scored = read_clip(footage / "val/caviar-oneleaveshop1front")
    return Trial("CAVIAR shop front", videos, scored)


def _campus(footage: Path, scratch: Path) -> Trial:
    """Half of this clip is 57 s, which `adapt` refuses, so it is cut at a minute."""
    clip, path = read_clip(footage / "val/pets09-s2l1"), scratch / "first-minute.mp4"
    with write_video(path, clip.fps) as video:
        for frame in clip.frames():
            if frame.seconds >= LEAST_SECONDS:
                break
            video.write(frame.picture, frame.seconds)
    return Trial("PETS09 S2L1", [path], clip, frame.number)


_TRIALS = {"caviar": _shop_front, "pets": _campus}


def score(trial: Trial, model: Path) -> Figures:
    detector = open_detector("grid", model=model, min_score=LOWEST_SCORE)
    tally, labels = Tally(), trial.scored.read_labels()
    for number, seconds, picture in trial.scored.frames():
        if number >= trial.unseen_from:
            people = detector.detect(picture, seconds)
            tally.add_boxes(people.xyxy, people.confidence, labels[number])
    return tally.figures()


def _row(trial: Trial, job: Job, output: Path) -> list[object]:
    started, cpu_started = time.monotonic(), time.process_time()
    adapt(replace(job, videos=trial.videos), output)
    seconds = round(time.monotonic() - started), round(time.process_time() - cpu_started)
    kept = (output / "model").exists()
    old, new = score(trial, job.model), score(trial, output / "model" if kept else job.model)
    assert old.ap50 is not None and new.ap50 is not None
    removed = f"{(new.ap50 - old.ap50) / (1 - old.ap50):.0%}"
    figures = old.ap50, new.ap50, removed, old.f1, new.f1
    return [trial.name, "yes" if kept else "no", *figures, *seconds]


@click.command(help=__doc__)
@click.argument("footage", type=click.Path(True, path_type=Path))
@click.option("--teacher", default=BOX_TEACHER)
@click.option("--model", default=SHIPPED["perspective"], type=click.Path(path_type=Path))
@click.option("--camera", multiple=True, default=list(_TRIALS), type=click.Choice(list(_TRIALS)))
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for the runs and reports.")
def main(
    footage: Path, teacher: str, model: Path, camera: tuple[str, ...], keep: Path | None
) -> None:
    def rows(scratch: Path) -> Iterator[list[object]]:
        for name in camera:
            trial = _TRIALS[name](footage, scratch)
            yield _row(trial, Job([], [], teacher, model), (keep or scratch) / name)

    click.echo(f"{processor()}, taught by {teacher}")
    figures = ["Old AP50", "New AP50", "Error removed", "Old F1", "New F1"]
    with TemporaryDirectory() as scratch:
        print_table(["Camera", "Kept", *figures, "Wall s", "CPU s"], rows(Path(scratch)))


if __name__ == "__main__":
    main()
