"""Clip folders: `video.mp4`, `clip.json` and the boxes in `gt.txt`."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.presence import Presence
from nvr_plugin.video import Frame, VideoFile
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.orientation import Orientation

_COLUMNS = "frame,id,left,top,width,height,counts"


@dataclass(frozen=True)
class FrameLabels:
    people: np.ndarray  # (N, 4) xyxy in pixels
    ids: np.ndarray  # (N,), -1 where unknown
    ignored: np.ndarray  # (M, 4) regions where a box is neither a hit nor false

    @classmethod
    def from_rows(
        cls, rows: list[list[float]], stretch: tuple[float, float] = (1, 1)
    ) -> "FrameLabels":
        """From rows of id, left, top, width, height, counts."""
        table = np.array(rows, np.float32).reshape(-1, 6)
        xyxy = np.hstack([table[:, 1:3], table[:, 1:3] + table[:, 3:5]]) * np.array(
            stretch * 2, "f"
        )
        counts = table[:, 5] != 0
        return cls(xyxy[counts], table[counts, 0].astype(int), xyxy[~counts])


class _Description(BaseModel):
    """The part of `clip.json` that is used. Other keys, such as credits, are left alone."""

    fps: float = Field(gt=0, allow_inf_nan=False)
    labels: Literal["authors", "model", "empty", "none"]
    lens: LensName = "perspective"
    scene: str = ""
    label_every: int = Field(default=1, ge=1)
    frames: int | None = Field(default=None, ge=1)
    presence: tuple[Presence, ...] = ()


@dataclass(frozen=True)
class Clip:
    folder: Path
    scene: str
    lens: str
    fps: float
    labels: str  # authors, model, empty (no people), or none (people, but no boxes)
    label_every: int
    frame_count: int
    presence: tuple[Presence, ...] = ()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    def frames(self, colour: bool = True) -> Iterator[Frame]:
        """Every frame, timed by the clip's stated rate."""
        with VideoFile(self.video) as video:
            for number, _, picture in video.frames(colour):
                yield Frame(number, (number - 1) / self.fps, picture)

    def read_labels(self) -> dict[int, FrameLabels]:
        """The boxes of every labelled frame, those without people too, by frame number from 1."""
        if self.labels == "none":
            return {}
        path = self.folder / "gt.txt"
        rows = _read_rows(path) if self.labels != "empty" or path.exists() else {}
        if rows and max(rows) > self.frame_count:
            raise InputError(f"{path} names frame {max(rows)}, but there are {self.frame_count}")
        stretch = self._stretch() if rows else (1, 1)
        numbers = range(1, self.frame_count + 1, self.label_every)
        return {number: FrameLabels.from_rows(rows.get(number, []), stretch) for number in numbers}

    def _stretch(self) -> tuple[float, float]:
        """Labels are in the file's own pixels, and `frames` makes those square."""
        with VideoFile(self.video) as video:
            first = next(video.decoded())
        height, width = first.grey().shape
        square = Orientation((width, height), first.pixel_aspect).size
        return square[0] / width, square[1] / height


def read_clip(folder: Path) -> Clip:
    path = folder / "clip.json"
    try:
        described = _Description.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(": ".join([str(path), *map(str, fault["loc"]), fault["msg"]])) from error
    return Clip(
        folder=folder,
        scene=described.scene or folder.name,
        lens=described.lens,
        fps=described.fps,
        labels=described.labels,
        label_every=described.label_every,
        frame_count=described.frames or _count_frames(folder / "video.mp4"),
        presence=described.presence,
    )


def find_clips(folder: Path, patterns: Sequence[str] = ()) -> list[Clip]:
    """The clip in `folder`, or those in the folders below it whose name fits any pattern given."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    paths = sorted(folder.absolute().glob("clip.json")) or sorted(folder.glob("*/clip.json"))
    if not paths:
        raise InputError(f"{folder} holds no clip: a clip is a folder with video.mp4 and clip.json")
    chosen = set() if patterns else set(paths)
    for pattern in patterns:
        fitting = [path for path in paths if fnmatch(path.parent.name, pattern)]
        if not fitting:
            raise InputError(f"no clip in {folder} is named like {pattern!r}")
        chosen.update(fitting)
    return [read_clip(path.parent) for path in sorted(chosen)]


def _count_frames(path: Path) -> int:
    with VideoFile(path) as video:
        return sum(1 for _ in video.frames(colour=False))


def _read_rows(path: Path) -> dict[int, list[list[float]]]:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    rows = defaultdict(list)
    lines = path.read_text("utf-8-sig", "replace").splitlines()
    for line_number, cells in enumerate(csv.reader(lines), start=1):
        if not "".join(cells).strip() or cells[0].strip().lower() == "frame":
            continue
        try:
            frame, *row = _parse_row(cells)
        except ValueError as error:
            raise InputError(
                f"{path}, line {line_number}: expected {_COLUMNS}, but {error}"
            ) from error
        rows[int(frame)].append(row)
    return rows


def _parse_row(cells: list[str]) -> list[float]:
    if len(cells) < 7:
        raise ValueError(f"found {','.join(cells)[:60]!r}")
    values = [float(cell) for cell in cells[:7]]
    if not all(map(math.isfinite, values)) or min(values[4:6]) < 0:
        raise ValueError("the box has no real size")
    if values[0] < 1 or not values[0].is_integer():
        raise ValueError("frames are whole numbers from 1")
    return values
