"""YOLO v1's squared error, and the targets that it takes."""

import numpy as np
import torch
from torch import Tensor

from model_export.data.corpus import Label
from nvr_plugin.detectors.unified import BOX_NUMBERS, BOXES, CELLS
from nvr_plugin.vision.frames import Floats

PRESENT, IGNORED = 1, -1  # a target's fifth number

_PLACE_WEIGHT = 5.0
_SIZE_WEIGHT = 20.0  # YOLO's 5 suits things far larger than a cell
_EMPTY_WEIGHT = 0.5


def targets_of(rows: Floats) -> Floats:
    """From xyxy (as shares of the frame) and Label: each cell's two largest people."""
    targets = np.zeros((CELLS, CELLS, BOXES, BOX_NUMBERS), np.float32)
    for *corners, label in rows.tolist():
        if label == Label.IGNORE:  # the cells in which the centre of a person there may be
            left, top, right, bottom = (int(max(side, 0) * CELLS) for side in corners)
            targets[top : bottom + 1, left : right + 1, :, 4] = IGNORED
    people = rows[rows[:, 4] == Label.PERSON]
    sizes, centres = people[:, 2:4] - people[:, :2], (people[:, :2] + people[:, 2:4]) / 2 * CELLS
    for index in np.argsort(-sizes.prod(axis=1)):
        cell = centres[index].astype(int).clip(0, CELLS - 1)
        for slot in targets[cell[1], cell[0]]:
            if slot[4] != PRESENT:
                slot[:] = *(centres[index] - cell), *np.sqrt(sizes[index]), PRESENT
                break
    return targets


def yolo_loss(cells: Tensor, targets: Tensor) -> Tensor:
    """The mean over scenes. The box that fits a person better is the one that answers for them."""
    boxes = cells[..., :-1].unflatten(-1, (BOXES, BOX_NUMBERS))
    with torch.no_grad():
        options = torch.stack([targets, targets.flip(-2)])
        overlaps = _iou(boxes, options)
        # Where neither box overlaps yet, the nearer one is taken.
        fit = overlaps - 0.1 * (boxes - options)[..., :4].square().sum(-1)
        fit = (fit * (options[..., 4] == PRESENT)).sum(-1, keepdim=True)
        swapped = fit[1] > fit[0]
        targets = torch.where(swapped[..., None], options[1], options[0])
        overlap = torch.where(swapped, overlaps[1], overlaps[0])
    present, errors = targets[..., 4] == PRESENT, (boxes - targets).square()
    found = _PLACE_WEIGHT * errors[..., :2].sum(-1) + _SIZE_WEIGHT * errors[..., 2:4].sum(-1)
    found = found + (boxes[..., 4] - overlap).square()
    empty = _EMPTY_WEIGHT * boxes[..., 4].square() * (targets[..., 4] == 0)
    classes = (cells[..., -1] - 1).square() * present.any(-1)
    return ((found * present + empty).sum() + classes.sum()) / len(cells)


def _iou(first: Tensor, second: Tensor) -> Tensor:
    one, other = first[..., 2:4].square(), second[..., 2:4].square()
    reach = (one + other) / 2 - (first[..., :2] - second[..., :2]).abs() / CELLS
    shared = torch.minimum(reach, torch.minimum(one, other)).clamp(min=0).prod(-1)
    return shared / (one.prod(-1) + other.prod(-1) - shared + 1e-9)
