"""Model-labelling a corpus: a teacher mends the boxes, and another outlines what they hold."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from model_export.data.corpus import (
    OBJECTS,
    Label,
    Sample,
    labelled,
    part_names,
    read_part,
    write_labels,
)
from model_export.data.teachers import KINDS, BoxTeacher, MaskTeacher
from model_export.training import best_device
from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.evaluation.matching import overlaps_of
from nvr_plugin.vision.boxes import Box, best_overlap, corner_array, iou, shared_area
from nvr_plugin.vision.detections import Detection, nms
from nvr_plugin.vision.frames import Floats

_SURE, _UNSURE = 0.9, 0.35
_SAME_IOU = 0.5
_MAX_THINGS, _LEAST_THING_PX, _MAX_OUTLINED = 3, 24, 16


def label_corpus(corpus: Path, finder: BoxTeacher | None, outliner: MaskTeacher) -> None:
    for name in tqdm(part_names(corpus), "labelling", unit=" parts"):
        label_part(corpus, name, finder, outliner)


def label_part(corpus: Path, name: str, finder: BoxTeacher | None, outliner: MaskTeacher) -> None:
    """A part that has outlines is left alone, so that an interrupted run resumes."""
    size = 24 if best_device().type == "cuda" else 1
    samples = read_part(corpus, name, colour=True)
    if any(sample.masks is not None for sample in samples):
        return
    if finder:
        _mend([s for s in samples if s.trust != "exact" or s.shows_nobody], finder, size)
    else:
        excuse_unlabelled(samples)
    outlined = sorted((each for each in samples if len(_prompts(each))), key=_count)
    for batch in _batches(outlined, size, lambda sample: 0):
        maps = outliner.outline([each.picture for each in batch], [*map(_prompts, batch)])
        for sample, masks in zip(batch, maps, strict=True):
            sample.masks = masks
    write_labels(corpus, name, samples)


def excuse_unlabelled(samples: Sequence[Sample]) -> None:
    """Ignore whoever the shipped model finds beside the labelled people: labels often miss some."""
    detector = StillDetector()
    for sample in samples:
        if sample.trust != "exact" and not sample.shows_nobody:
            found = detector.detect(sample.picture, _UNSURE).xyxy
            is_new = overlaps_of(found, sample.boxes[:, :4]).of_first.max(axis=1) < 0.6
            sample.boxes = np.vstack([sample.boxes, labelled(found[is_new], Label.IGNORE)])


def _mend(samples: Sequence[Sample], finder: BoxTeacher, batch_size: int) -> None:
    for batch in _batches(samples, batch_size, _shape):
        side_px = min(928, 2 * max(batch[0].picture.shape)) if batch[0].kind == "clip" else 704
        found = finder.find([each.picture for each in batch], side_px)
        for sample, rows in zip(batch, found, strict=True):
            sample.boxes = mended(sample, rows)


def mended(sample: Sample, found: Floats) -> Floats:
    """The sample's boxes joined with a teacher's rows. Ignored boxes come last."""
    people, ignored = ([], []) if sample.trust == "exact" else _people(sample, found)
    people.sort(key=lambda box: -box.area)
    others = sorted(_others(sample, found, people + ignored), key=lambda each: -each[0].area)
    return np.vstack(
        [
            labelled(corner_array(people), Label.PERSON),
            *(labelled([box.corners()], label) for box, label in others),
            labelled(corner_array(ignored), Label.IGNORE),
            labelled(sample.of(Label.IGNORE), Label.IGNORE),
        ]
    )


def _people(sample: Sample, found: Floats) -> tuple[list[Box], list[Box]]:
    """Those who are surely there, and those who may be."""
    given = [Box.from_corners(*corners) for corners in sample.of(Label.PERSON).tolist()]
    seen = _detections(found, found[:, 4])
    people: list[Box] = []
    ignored: list[Box] = []
    for box in given:
        match = max(seen, key=lambda each: iou(box, each.box), default=None)
        if match and iou(box, match.box) > _SAME_IOU:
            seen.remove(match)
            people.append(match.box if sample.trust == "noisy" and match.score > _SURE else box)
        else:
            (ignored if sample.trust == "noisy" else people).append(box)
    for box, score in seen:
        inside = max((shared_area(box, other) / box.area for other in people), default=0)
        if score > _SURE and inside < 0.8:
            people.append(box)
        elif inside < 0.8 or score > _SURE:
            ignored.append(box)
    return people, ignored


def _others(sample: Sample, found: Floats, people: Sequence[Box]) -> list[tuple[Box, Label]]:
    """Every car, dog and cat, with what may be one as a mover, and a few things to paste."""
    sure = [
        (box, label)
        for column, label in enumerate(KINDS, start=4)
        for box, score in _detections(found, found[:, column])
        if score > _SURE and label != Label.PERSON
    ]
    others: list[tuple[Box, Label]] = []
    for *corners, kind in sample.movers.tolist():
        box, label = Box.from_corners(*corners), Label(kind)
        if sample.trust == "noisy":
            agreed = (each for each in sure if each[1] == label and iou(each[0], box) > _SAME_IOU)
            box, label = next(agreed, (box, Label.MOVER))
        others.append((box, label))
    maybe = _detections(found, found[:, 5 : 5 + len(OBJECTS)].sum(axis=1))
    for box, label in [each for each in sure if each[1] in OBJECTS] + [
        (box, Label.MOVER) for box, _ in maybe
    ]:
        if best_overlap(box, [known for known, _ in others]) < _SAME_IOU:
            others.append((box, label))
    known = [*people, *(box for box, _ in others)]
    things = [
        (box, label)
        for box, label in sure
        if box.size > _LEAST_THING_PX and not any(shared_area(box, each) for each in known)
    ]
    return others + things[:_MAX_THINGS]


def _detections(found: Floats, scores: Floats) -> list[Detection]:
    rows = np.column_stack([found[:, :4], scores])[scores > _UNSURE].tolist()
    detections = (Detection(Box.from_corners(*row[:4]), row[4]) for row in rows)
    return nms((each for each in detections if each.box.area > 0), max_iou=0.65)


def _prompts(sample: Sample) -> Floats:
    """Outlines are numbered by row, so they stop at the first region to ignore."""
    return sample.boxes[np.cumsum(sample.boxes[:, 4] == Label.IGNORE) == 0, :4][:_MAX_OUTLINED]


def _count(sample: Sample) -> int:
    return len(_prompts(sample))


def _shape(sample: Sample) -> int:
    return round(3 * np.log2(sample.picture.shape[1] / sample.picture.shape[0]))


def _batches(
    samples: Sequence[Sample], size: int, group_of: Callable[[Sample], int]
) -> Iterator[list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[group_of(sample)].append(sample)
    for group in groups.values():
        for start in range(0, len(group), size):
            yield group[start : start + size]
