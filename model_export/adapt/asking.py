"""Showing a frame to the teacher: upright, and enlarged where people are small."""

import math
from collections.abc import Iterator, Sequence

import cv2

from model_export.adapt.teachers import Teacher
from model_export.data.ceiling import UPRIGHT_RADIANS
from nvr_plugin.vision.boxes import Box, shared_area
from nvr_plugin.vision.detections import Detection, nms
from nvr_plugin.vision.frames import Picture, Size, smallest_person_px
from nvr_plugin.vision.lens import Fisheye, Lens
from nvr_plugin.vision.sampling import sample

_MAX_WINDOWS = 3
_WANTED_PX, _LEAST_PX = 64, 44  # a person in the teacher's picture; more would lose the context
_EDGE_PX = 4
_FISHEYE_TURNS = 6


def ask(teacher: Teacher, picture: Picture, lens: Lens, subjects: Sequence[Box]) -> list[Detection]:
    """Whom the teacher sees around the `subjects`, of which the first matter most."""
    windows = _windows(subjects, picture.shape[1::-1], lens, teacher.size)
    return _look_through(windows, teacher, picture, lens)


def survey(teacher: Teacher, picture: Picture, lens: Lens) -> list[Detection]:
    """Whom it sees in the whole frame. A fisheye is shown in turns, each with its top upright."""
    height, width = picture.shape[:2]
    step = max(width / teacher.size[0], height / teacher.size[1])
    whole = Box(width / 2, height / 2, teacher.size[0] * step, teacher.size[1] * step)
    turns = _FISHEYE_TURNS if isinstance(lens, Fisheye) else 1
    windows = [whole._replace(angle=math.tau * turn / turns) for turn in range(turns)]
    sure = [box for box, s in _look_through(windows, teacher, picture, lens) if s >= teacher.sure]
    return ask(teacher, picture, lens, sure)  # from afar, much looks like a person


def _look_through(
    windows: Sequence[Box], teacher: Teacher, picture: Picture, lens: Lens
) -> list[Detection]:
    found = [each for window in windows for each in _look(teacher, picture, lens, window)]
    return nms(found, max_iou=0.5)


def _windows(subjects: Sequence[Box], size: Size, lens: Lens, shown: Size) -> list[Box]:
    windows: list[Box] = []
    whole_step = max(size[0] / shown[0], size[1] / shown[1])
    for subject in subjects:
        person_px = max(subject.size, smallest_person_px(size))
        if not any(
            person_px * shown[1] / window.height >= _LEAST_PX
            and shared_area(window, subject.grown(person_px / 4)) >= _area_to_show(subject, size)
            and _is_upright(subject, window, lens)
            for window in windows
        ):
            step = min(person_px / _WANTED_PX, whole_step)
            width, height = shown[0] * step, shown[1] * step
            x, y = subject.x, subject.y
            if not isinstance(lens, Fisheye):
                x, y = _kept_inside(x, width, size[0]), _kept_inside(y, height, size[1])
            windows.append(Box(x, y, width, height, lens.angle_at(subject.x, subject.y)))
    return windows[:_MAX_WINDOWS]


def _area_to_show(subject: Box, size: Size) -> float:
    margin = max(subject.size, smallest_person_px(size)) / 4
    return 0.95 * subject.grown(margin).clipped(size).area


def _kept_inside(middle: float, length: float, limit: int) -> float:
    return limit / 2 if length > limit else min(max(middle, length / 2), limit - length / 2)


def _is_upright(box: Box, window: Box, lens: Lens) -> bool:
    turn = math.remainder(lens.angle_at(box.x, box.y) - window.angle, math.tau)
    return abs(turn) < UPRIGHT_RADIANS


def _look(teacher: Teacher, picture: Picture, lens: Lens, window: Box) -> Iterator[Detection]:
    (width, height), size = teacher.size, picture.shape[1::-1]
    step = window.width / width
    zoom = min(1, 1 / step)  # sampling alone would alias
    source = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    for box, score in teacher.find(sample(source, window, teacher.size, zoom, zoom)):
        x, y = window.point((box.x - width / 2) * step, (box.y - height / 2) * step)
        placed = Box(x, y, box.width * step, box.height * step, window.angle).clipped(size)
        if score < teacher.unsure or placed.area < 1:
            continue
        reach = placed.grown(_EDGE_PX * step).clipped(size)
        if shared_area(window, reach) < 0.99 * reach.area or not _is_upright(placed, window, lens):
            score = teacher.unsure  # its box cannot be trusted
        yield Detection(placed, score)
