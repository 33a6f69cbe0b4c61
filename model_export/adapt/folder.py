"""The output folder. It belongs to one job, and its model is written once and never changed."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.detections import Detection

_HEAD_BYTES = 1 << 20


class _Progress(BaseModel):
    format_version: Literal[1]
    job: dict[str, str]
    answers: dict[str, list[Detection]]


class Answers:
    """The teacher's answers by frame. Once `keep` is called, each is saved as it comes."""

    def __init__(self, path: Path, progress: _Progress) -> None:
        self._path, self._progress, self._kept = path, progress, False

    def __contains__(self, key: str) -> bool:
        return key in self._progress.answers

    def __getitem__(self, key: str) -> list[Detection]:
        return self._progress.answers[key]

    def __setitem__(self, key: str, detections: list[Detection]) -> None:
        self._progress.answers[key] = detections
        if self._kept:
            self.keep()

    def keep(self) -> None:
        self._kept = True
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, self._progress.model_dump_json().encode())


class Folder:
    def __init__(self, path: Path, job: dict[str, str]) -> None:
        """`job` holds all that the result depends on, by the name that the user knows it by."""
        self.model, self.report, self.work = path / "model", path / "report.html", path / "work"
        self.candidate = self.work / "candidate"
        saved = self.work / "progress.json"
        if saved.exists():
            progress = _read_progress(saved)
        elif any(each != self.work or _holds_files(each) for each in path.glob("[!.]*")):
            raise InputError(f"{path} is not empty; give a new folder")
        else:
            progress = _Progress(format_version=1, job=job, answers={})
        if changed := [
            name for name in job | progress.job if progress.job.get(name) != job.get(name)
        ]:
            raise InputError(
                f"{path} holds a run that differs in {' and '.join(changed)}; give a new folder"
            )
        path.mkdir(parents=True, exist_ok=True)
        self.answers = Answers(saved, progress)

    def publish(self) -> None:
        """One rename, so that the model is either whole or not there."""
        self.candidate.rename(self.model)

    def discard(self) -> None:
        shutil.rmtree(self.candidate)


def fingerprint(paths: Sequence[Path]) -> str:
    """Tells files apart wherever they are moved, without reading hours of video."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file.read(_HEAD_BYTES) + str(path.stat().st_size).encode())
    return digest.hexdigest()


def _holds_files(folder: Path) -> bool:
    return any(folder.glob("[!.]*"))


def _read_progress(path: Path) -> _Progress:
    try:
        return _Progress.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged, or from another release; give a new folder") from None
