"""YOLO v1's squared error, and the targets that it takes."""

import torch
from torch import Tensor

from model_export.data.corpus import Label
from nvr_plugin.detectors.unified import BOX_NUMBERS, BOXES, CELLS, SIDE_PX

PRESENT, IGNORED = 1, -1  # a target's fifth number

_PLACE_WEIGHT = 5.0
_SIZE_WEIGHT = 20.0  # YOLO's 5 suits things far larger than a cell
_EMPTY_WEIGHT = 0.5


def targets_of(rows: Tensor) -> Tensor:
    """From each scene's rows of xyxy and Label: each cell's two largest people."""
    low, high = rows[..., :2] * (CELLS / SIDE_PX), rows[..., 2:4] * (CELLS / SIDE_PX)
    centres, sizes, people = (
        (low + high) / 2,
        (high - low) / CELLS,
        rows[..., 4] == int(Label.PERSON),
    )
    places = centres.floor().clamp(0, CELLS - 1)
    cells = (places[..., 1] * CELLS + places[..., 0]).long()
    ranks = sizes.prod(-1).argsort(-1).argsort(-1)
    larger = (cells[:, None] == cells[..., None]) & (ranks[:, None] > ranks[..., None])
    slots, spare = (larger & people[:, None]).sum(-1), CELLS**2 * BOXES
    slots = torch.where(people & (slots < BOXES), cells * BOXES + slots, spare)
    numbers = torch.cat([centres - places, sizes.sqrt(), torch.ones_like(sizes[..., :1])], -1)
    targets = rows.new_zeros(len(rows), spare + 1, BOX_NUMBERS)
    targets = targets.scatter(1, slots[..., None].expand_as(numbers), numbers)[:, :spare]
    targets = targets.view(-1, CELLS, CELLS, BOXES, BOX_NUMBERS)
    # The cells in which the centre of someone in an ignored region may be.
    steps = torch.arange(CELLS, device=rows.device)
    across, down = ((low[..., None] < steps + 1) & (steps <= high[..., None])).unbind(2)
    down = down & (rows[..., 4:] == int(Label.IGNORE))
    ignored = (down[..., None] & across[:, :, None]).any(1)[..., None, None]
    marks = torch.where(ignored & (targets[..., 4:] == 0), IGNORED, targets[..., 4:])
    return torch.cat([targets[..., :4], marks], -1)


def yolo_loss(cells: Tensor, targets: Tensor, overlap_weight: float = 0) -> Tensor:
    """The mean over scenes. The box that fits a person better is the one that answers for them.

    Squared errors hardly see the few pixels by which a small person is missed, but overlap does.
    """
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
    found = found + overlap_weight * (1 - _iou(boxes, targets))
    empty = _EMPTY_WEIGHT * boxes[..., 4].square() * (targets[..., 4] == 0)
    classes = (cells[..., -1] - 1).square() * present.any(-1)
    return ((found * present + empty).sum() + classes.sum()) / len(cells)


def _iou(first: Tensor, second: Tensor) -> Tensor:
    one, other = first[..., 2:4].square(), second[..., 2:4].square()
    reach = (one + other) / 2 - (first[..., :2] - second[..., :2]).abs() / CELLS
    shared = torch.minimum(reach, torch.minimum(one, other)).clamp(min=0).prod(-1)
    return shared / (one.prod(-1) + other.prod(-1) - shared + 1e-9)
