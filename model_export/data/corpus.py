"""The corpus: training pictures packed small, as a pair of ZIP files for each part of a set.

`NAME.pictures.zip` never changes. `NAME.labels.zip` is what a teacher rewrites.
"""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import cv2
import numpy as np

from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing
from nvr_plugin.vision.frames import Floats, Picture

FORMAT_VERSION = 2  # version 1 has only the first three labels, and no `from_above`

Kind = Literal["still", "clip", "cutout"]
# exact: left alone. good: a teacher adds to them. noisy: only what a teacher agrees with counts.
Trust = Literal["exact", "good", "noisy"]


class Label(IntEnum):
    PERSON = 1
    IGNORE = 2  # may hold people, so it is neither right nor wrong to find one
    MOVER = 3  # not a person, and of a kind that is not known; every later label is a known kind
    CAR = 4  # vans, lorries and buses too
    DOG = 5
    CAT = 6
    ANIMAL = 7  # any other
    THING = 8  # none of the above


OBJECTS = Label.CAR, Label.DOG, Label.CAT  # what a detector may report beside people


@dataclass
class Sample:
    kind: Kind
    picture: Picture  # grey or BGR
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 5), np.float32))  # xyxy, Label
    trust: Trust = "good"
    # 1 + the index of the box at each pixel, or a cut-out's alpha. One with no box is a person.
    masks: Picture | None = None
    difference: Picture | None = None  # a clip's small frame less its background, plus 128
    from_above: bool = False  # its people are seen from nearly straight above

    def of(self, label: Label) -> Floats:
        return self.boxes[self.boxes[:, 4] == label, :4]

    @property
    def movers(self) -> Floats:
        """The rows of everything that must not count as a person."""
        return self.boxes[self.boxes[:, 4] >= Label.MOVER]

    @property
    def shows_nobody(self) -> bool:
        return len(self.movers) == len(self.boxes)


def labelled(xyxy: np.ndarray | Sequence[Sequence[float]], label: Label) -> Floats:
    corners = np.array(xyxy, np.float32).reshape(-1, 4)
    return np.column_stack([corners, np.full(len(corners), label, np.float32)])


def part_names(corpus: Path) -> list[str]:
    return sorted(path.name.removesuffix(".labels.zip") for path in corpus.glob("*.labels.zip"))


def write_part(corpus: Path, name: str, samples: Sequence[Sample]) -> None:
    with replacing(corpus / f"{name}.pictures.zip") as draft, ZipFile(draft, "w") as archive:
        for index, sample in enumerate(samples):
            archive.writestr(f"{index}.webp", _webp(sample.picture, _QUALITY[sample.kind]))
            if sample.difference is not None:
                archive.writestr(f"{index}.difference.webp", _webp(sample.difference, 85))
    write_labels(corpus, name, samples)


def write_labels(corpus: Path, name: str, samples: Sequence[Sample]) -> None:
    rows = [
        [each.kind, each.trust, each.boxes.astype(float).round(1).tolist(), each.from_above]
        for each in samples
    ]
    path = corpus / f"{name}.labels.zip"
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "labels.json", json.dumps({"format_version": FORMAT_VERSION, "rows": rows})
        )
        for index, sample in enumerate(samples):
            if sample.masks is not None:
                png = cv2.imencode(".png", sample.masks, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1]
                archive.writestr(f"{index}.png", png.tobytes())


def read_part(corpus: Path, name: str, colour: bool = False) -> list[Sample]:
    try:
        files = _members(corpus / f"{name}.pictures.zip") | _members(corpus / f"{name}.labels.zip")
    except BadZipFile as error:
        raise InputError(f"{name} in the corpus {corpus} is damaged: {error}") from None
    labels = json.loads(files["labels.json"])
    if labels["format_version"] > FORMAT_VERSION:
        raise InputError(f"the corpus {corpus} was packed by a newer release")

    def decode(member: str, flag: int = cv2.IMREAD_GRAYSCALE) -> Picture | None:
        return cv2.imdecode(np.frombuffer(files[member], "B"), flag) if member in files else None

    samples = []
    for index, (kind, trust, boxes, *later) in enumerate(labels["rows"]):
        picture = decode(f"{index}.webp", cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
        if picture is None:
            raise InputError(f"{name} in the corpus {corpus} lacks picture {index}")
        extras = decode(f"{index}.png"), decode(f"{index}.difference.webp")
        samples.append(
            Sample(kind, picture, np.array(boxes, "f").reshape(-1, 5), trust, *extras, any(later))
        )
    return samples


def read_corpus(
    corpus: Path, colour: bool = False, wanted: Callable[[str], bool] = lambda name: True
) -> dict[str, list[Sample]]:
    """The samples of each set, by its name."""
    names = [name for name in part_names(corpus) if wanted(name)]
    if not names:
        raise InputError(f"{corpus} holds no corpus: make one with `model-export prepare`")
    sets: dict[str, list[Sample]] = {}
    with ThreadPoolExecutor() as pool:
        parts = pool.map(lambda name: read_part(corpus, name, colour), names)
        for name, samples in zip(names, parts, strict=True):
            sets.setdefault(name.rpartition(".")[0], []).extend(samples)
    return sets


_QUALITY = {"still": 55, "clip": 65, "cutout": 80}


def _webp(picture: Picture, quality: int) -> bytes:
    return cv2.imencode(".webp", picture, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def _members(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
