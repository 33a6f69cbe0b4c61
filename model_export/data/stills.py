"""Reading folders of pictures: YOLO, VOC, COCO, cut-outs, and pictures with nobody in them."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from model_export.data.corpus import Label, Sample, labelled
from model_export.data.recipe import Source
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import Floats, Picture, Size

_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}
_LABELS = {  # by the names that VOC and COCO use
    name: label
    for label, names in {
        Label.PERSON: ["person"],
        Label.CAR: ["car", "bus", "truck"],
        Label.DOG: ["dog"],
        Label.CAT: ["cat"],
        Label.ANIMAL: ["bird", "cow", "horse", "sheep", "bear", "elephant", "zebra", "giraffe"],
        Label.THING: ["bicycle", "motorbike", "motorcycle", "chair", "pottedplant", "potted plant"],
    }.items()
    for name in names
}

# Gives a picture's boxes from its path and size, or None to leave it out.
_Labels = Callable[[Path, Size], Floats | None]
_log = logging.getLogger(__name__)


def read_stills(source: Source, colour: bool) -> Iterator[Sample]:
    labels = _coco(source.folder) or _voc(source.folder) or _yolo(source)
    alike: Counter[bytes] = Counter()
    for path in _picture_paths(source):
        stored = cv2.imread(str(path), cv2.IMREAD_UNCHANGED) if path.suffix == ".png" else None
        if stored is not None and stored.shape[2:] == (4,) and stored[..., 3].min() == 0:
            picture = cv2.cvtColor(stored, cv2.COLOR_BGRA2BGR if colour else cv2.COLOR_BGRA2GRAY)
            cutout = Sample("cutout", picture, trust="exact", masks=stored[..., 3].copy())
            if source.cutouts != "person":
                cutout.boxes = labelled([(0, 0, *picture.shape[1::-1])], _LABELS[source.cutouts])
            yield cutout
            continue
        picture = cv2.imread(str(path), cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
        if picture is None:
            _log.warning("skipped %s: it is not a picture", path)
            continue
        try:
            boxes = labels(path, picture.shape[1::-1])
        except (ValueError, IndexError, ElementTree.ParseError) as error:
            raise InputError(f"the labels of {path} cannot be read: {error}") from None
        if boxes is None:
            continue
        boxes = boxes[np.lexsort((boxes[:, 4], boxes[:, 4] == Label.IGNORE))]  # ignored ones last
        sample = shrunk(Sample("still", picture, boxes, source.trust), source.side_px)
        look = _fingerprint(sample.picture)
        alike[look] += 1
        if alike[look] <= source.most_alike:  # or frames of one video would outweigh all else
            yield sample


def shrunk(sample: Sample, side_px: int) -> Sample:
    zoom = side_px / max(sample.picture.shape[:2])
    if zoom < 1:
        sample.picture = cv2.resize(
            sample.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
        )
        sample.boxes[:, :4] *= zoom
    return sample


def _fingerprint(picture: Picture) -> bytes:
    tiny = cv2.resize(picture, (6, 6), interpolation=cv2.INTER_AREA)
    return np.packbits(tiny > np.median(tiny)).tobytes()


def _picture_paths(source: Source) -> list[Path]:
    originals: dict[str | Path, Path] = {}
    for path in sorted(source.folder.rglob("*")):
        inside = path.relative_to(source.folder).as_posix()
        skipped = any(fnmatch(inside, each) or fnmatch(path.name, each) for each in source.skip)
        if path.suffix.lower() in _SUFFIXES and not skipped and path.stat().st_size:
            # Roboflow names the altered copies of one picture alike up to `.rf.`.
            originals.setdefault(path.name.split(".rf.")[0] if ".rf." in path.name else path, path)
    return list(originals.values())[:: source.every]


def _label_of(name: str, is_unclear: bool) -> Label | None:
    label = _LABELS.get(name.strip().lower())
    if not is_unclear:
        return label
    return Label.IGNORE if label == Label.PERSON else label and Label.MOVER


def _coco(folder: Path) -> _Labels | None:
    by_name: dict[str, list[list[float]]] = {}
    for path in sorted(folder.rglob("*.json")):
        try:
            data = json.loads(path.read_bytes())
            if not isinstance(data, dict) or "categories" not in data:
                continue
            names = {each["id"]: each["name"] for each in data["categories"]}
            rows = defaultdict(list)
            for each in data["annotations"]:
                if label := _label_of(names[each["category_id"]], each.get("iscrowd")):
                    left, top, width, height = each["bbox"]
                    rows[each["image_id"]].append([left, top, left + width, top + height, label])
            by_name |= {Path(each["file_name"]).name: rows[each["id"]] for each in data["images"]}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not COCO JSON: {error!r}") from None

    def labels(picture: Path, size: Size) -> Floats | None:
        rows = by_name.get(picture.name)
        return None if rows is None else np.array(rows, np.float32).reshape(-1, 5)

    return labels if by_name else None


def _voc(folder: Path) -> _Labels | None:
    by_stem = {path.stem: path for path in folder.rglob("*.xml")}

    def labels(picture: Path, size: Size) -> Floats | None:
        if picture.stem not in by_stem:
            return None
        rows = [
            [
                float(each.findtext(f"bndbox/{side}", ""))
                for side in ("xmin", "ymin", "xmax", "ymax")
            ]
            + [label]
            for each in ElementTree.parse(by_stem[picture.stem]).iterfind("object")
            if (label := _label_of(each.findtext("name", ""), each.findtext("difficult") == "1"))
        ]
        return np.array(rows, np.float32).reshape(-1, 5)

    return labels if by_stem else None


def _yolo(source: Source) -> _Labels:
    """A picture without a label file has nobody in it, as YOLO has it."""
    classes = {
        Label.CAR: source.cars,
        Label.DOG: source.dogs,
        Label.CAT: source.cats,
        Label.ANIMAL: source.animals,
    }
    by_class = dict.fromkeys(source.people, Label.PERSON) | {
        kind: label for label, kinds in classes.items() for kind in kinds
    }

    def labels(picture: Path, size: Size) -> Floats | None:
        head, images, tail = picture.with_suffix(".txt").as_posix().rpartition("/images/")
        places = [picture.with_suffix(".txt"), Path(f"{head}/labels/{tail}" if images else tail)]
        text = next(
            (path.read_text("utf-8-sig") for path in places[: 1 + bool(images)] if path.is_file()),
            "",
        )
        boxes = []
        for row in (line.split() for line in text.splitlines() if line.strip()):
            kind, numbers = int(row[0]), np.array(row[1:], np.float32)
            if kind in source.unless:
                return None
            if kind in by_class:
                boxes.append([*_yolo_box(numbers) * (size * 2), by_class[kind]])
        return np.array(boxes, np.float32).reshape(-1, 5)

    return labels


def _yolo_box(numbers: Floats) -> Floats:
    if len(numbers) < 4 or np.abs(numbers).max() > 1.5:
        raise ValueError("a YOLO row is a class and then fractions: x y width height, or a polygon")
    if len(numbers) < 6:
        return np.concatenate([numbers[:2] - numbers[2:4] / 2, numbers[:2] + numbers[2:4] / 2])
    points = numbers.reshape(-1, 2)
    return np.concatenate([points.min(axis=0), points.max(axis=0)])
