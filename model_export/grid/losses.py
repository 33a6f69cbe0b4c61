"""What the finder and the judge learn from a batch of scenes.

Boxes here are centre and size. The judge sees the finder's own strongest proposals, so every step
mines the hard negatives of the model as it then is.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from model_export.data.corpus import OBJECTS, Label
from model_export.grid.networks import Grid
from model_export.grid.tilt import Tilt
from model_export.training import mixed_precision
from nvr_plugin.detectors.grid.geometry import CELL_PX, CROP_MARGIN, CROP_SIZE, CROP_UNIT, UNIT_PX
from nvr_plugin.vision.background import NEUTRAL

_FINDER_PX = (12, 96)  # the sizes that it must find; it may find others
_JUDGE_LEAST_PX = 11
_PEAKS, _FALSE_PEAKS, _JITTERED = 2, 1, 2  # the judge's crops from each scene
_HALVE_FROM_STEP = 2**0.75  # as the detector's pyramid does


class _Kinds(NamedTuple):
    """What each true box is to the networks."""

    classes: Tensor  # (scenes, boxes, classes): it is one of that class
    excuses: Tensor  # the same: finding that class there is neither right nor wrong
    wanted: Tensor  # (scenes, boxes): it is of any class
    known: Tensor  # the same: it is no region to ignore

    @classmethod
    def of(cls, labels: Tensor, count: int) -> "_Kinds":
        named = [Label.PERSON, *OBJECTS][:count]
        classes = torch.stack([labels == int(label) for label in named], -1)
        ignored = labels == int(Label.IGNORE)
        excuses = [ignored, *[ignored | (labels == int(Label.MOVER))] * (count - 1)]
        return cls(classes, torch.stack(excuses, -1), classes.any(-1), (labels > 0) & ~ignored)


def losses(
    grid: Grid, planes: Tensor, rows: Tensor, tilt_radians: float = 0.0
) -> dict[str, Tensor]:
    """`planes` are uint8 (scenes, 2, height, width); `rows` are xyxy and Label, padded with 0.

    With a tilt, the finder sees each scene turned by up to so much, as across a fisheye's tile. It
    still gives widths and heights along the person, and the judge still sees people upright.
    """
    planes = (planes.float() - NEUTRAL).contiguous(memory_format=torch.channels_last)
    truth = torch.cat([(rows[..., :2] + rows[..., 2:4]) / 2, rows[..., 2:4] - rows[..., :2]], -1)
    truth, labels = truth.clamp(min=0.01), rows[..., 4]
    tilt = Tilt(planes, tilt_radians)
    with mixed_precision():
        cells = grid.finder(tilt.planes)
    logits, boxes = decode_cells(cells.float())
    kinds = _Kinds.of(labels, logits.shape[1])
    parts = _finder_losses(logits, boxes, tilt.moved(truth), kinds)
    with torch.no_grad():
        windows = _windows(_proposals(logits.amax(1), tilt.moved_back(boxes), truth, kinds))
        crops = _crops(planes, windows)
    with mixed_precision():
        verdicts = grid.judge(crops)
    verdicts = verdicts.float().view(*windows.shape[:2], -1)
    return parts | _judge_losses(verdicts, windows, truth, kinds)


def decode_cells(cells: Tensor) -> tuple[Tensor, Tensor]:
    """The finder's logits (scenes, classes, rows, columns), and its boxes (scenes, cells, 4)."""
    numbers = cells.flatten(2).transpose(1, 2)
    centres = _cell_centres(cells) + numbers[..., 1:3] * CELL_PX
    sizes = numbers[..., 3:5].clamp(-3, 3).exp() * UNIT_PX
    return torch.cat([cells[:, :1], cells[:, 5:]], 1), torch.cat([centres, sizes], -1)


def _cell_centres(logits: Tensor) -> Tensor:
    down, across = (torch.arange(count, device=logits.device) for count in logits.shape[-2:])
    return (
        torch.stack(torch.meshgrid(across, down, indexing="xy"), -1).view(-1, 2) + 0.5
    ) * CELL_PX


def _finder_losses(
    logits: Tensor, boxes: Tensor, truth: Tensor, kinds: _Kinds
) -> dict[str, Tensor]:
    sizes = truth[..., 2:].amax(-1)
    wanted = kinds.wanted & (sizes >= _FINDER_PX[0]) & (sizes <= _FINDER_PX[1])
    offsets = (_cell_centres(logits)[None, :, None] - truth[:, None, :, :2]).abs()
    distances = (offsets / (0.18 * truth[:, None, :, 2:]).clamp(min=5.5)).amax(-1)
    nearest, owner = distances.masked_fill(~wanted[:, None], 9).min(-1)
    positive = nearest < 1
    owned = _take(kinds.classes, owner) & positive[..., None]
    inside = (offsets < truth[:, None, :, 2:] / 2 + 2).all(-1)
    # A cell has one box, so it need not score a second class whose middle is there too.
    is_near = torch.where(wanted[:, None], distances < 1, distances < 1.3)
    optional = (_any_of(inside, kinds.excuses) | _any_of(is_near, kinds.classes)) & ~owned
    overlap, fit = _overlaps(boxes, _take(truth, owner))
    target, logits = overlap.detach()[..., None] * owned, logits.flatten(2).mT
    errors = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    errors = errors * (logits.sigmoid() - target).square() * ~optional
    count = positive.sum().clamp(min=1)
    return {"find": 2 * errors.sum() / count, "place": 2 * ((1 - fit) * positive).sum() / count}


def _proposals(logits: Tensor, boxes: Tensor, truth: Tensor, kinds: _Kinds) -> Tensor:
    """The finder's peaks, its worst mistakes, and true boxes as a tracker would misplace them."""
    peaks = logits == functional.max_pool2d(logits[:, None], 3, 1, 1)[:, 0]
    strength = logits.masked_fill(~peaks, -30).flatten(1)
    false = _best_overlap(boxes, truth, kinds.wanted)[0] < 0.25
    false &= ~_is_excused(boxes, truth, kinds)[..., 0]
    mistakes = (strength - 50 * ~false).topk(_FALSE_PEAKS).indices
    strength = strength.scatter(1, mistakes, -40) + torch.randn_like(strength)
    found = _take(boxes, torch.cat([mistakes, strength.topk(_PEAKS).indices], 1))
    known = kinds.known
    picks = (known + torch.rand_like(truth[..., 0])).topk(_JITTERED).indices
    picks = torch.where(known.gather(1, picks), picks, picks[:, :1])
    anywhere = torch.cat([found[:, :_JITTERED, :2], 2.5 * found[:, :_JITTERED, 2:]], -1)
    given = torch.where(known.gather(1, picks)[..., None], _take(truth, picks), anywhere)
    spread = 0.04 + 0.36 * torch.rand_like(given[..., :1]).square()
    noise = torch.randn_like(given) * spread
    reach = (given[..., 2:] + given[..., 2:].mean(-1, keepdim=True)) * 0.35
    centres = given[..., :2] + noise[..., :2] * reach
    zoom = (noise[..., 2:] + 0.7 * spread * torch.randn_like(spread)).exp()
    return torch.cat([found, torch.cat([centres, given[..., 2:] * zoom], -1)], 1)


def _windows(proposals: Tensor) -> Tensor:
    sizes = proposals[..., 2:].clamp(4, 240)
    margin = 2 * CROP_MARGIN * sizes.amax(-1, keepdim=True)
    return torch.cat([proposals[..., :2], sizes + margin], -1)


def _crops(planes: Tensor, windows: Tensor) -> Tensor:
    (width, height), count = CROP_SIZE, windows.shape[1]
    across, down = ((torch.arange(n, device=planes.device) + 0.5) / n - 0.5 for n in CROP_SIZE)
    xs = (windows[..., 0, None] + windows[..., 2, None] * across) * (2 / planes.shape[3]) - 1
    ys = (windows[..., 1, None] + windows[..., 3, None] * down) * (2 / planes.shape[2]) - 1
    points = torch.stack(torch.broadcast_tensors(xs[:, :, None], ys[..., None]), -1).flatten(1, 2)
    sharp, halved = (
        functional.grid_sample(level, points, align_corners=False)
        .view(-1, 2, count, height, width)
        .transpose(1, 2)
        for level in (planes, functional.avg_pool2d(planes, 2))
    )
    large = windows[..., 2:].prod(-1) > _HALVE_FROM_STEP**2 * width * height
    crops = torch.where(large[..., None, None, None], halved, sharp).flatten(0, 1)
    return crops.contiguous(memory_format=torch.channels_last)


def _judge_losses(
    verdicts: Tensor, windows: Tensor, truth: Tensor, kinds: _Kinds
) -> dict[str, Tensor]:
    """A score is the chance that the judge's own box is a hit for that class."""
    centres = windows[..., :2] + verdicts[..., 1:3] * windows[..., 2:]
    sizes = verdicts[..., 3:5].clamp(-3, 1).exp() * CROP_UNIT * windows[..., 2:]
    boxes = torch.cat([centres, sizes], -1)
    margin = 2 * CROP_MARGIN / (1 + 2 * CROP_MARGIN) * windows[..., 2:].amax(-1, keepdim=True)
    proposals = torch.cat([windows[..., :2], windows[..., 2:] - margin], -1)
    nearness, owner = _best_overlap(proposals, truth, kinds.wanted)
    near = nearness > 0.25
    goal = torch.where(near[..., None], _take(truth, owner), proposals)
    weight = near + 0.03  # elsewhere the box stays where it was proposed
    place = ((1 - _overlaps(boxes, goal)[1]) * weight).sum() / weight.sum()
    overlaps = _overlaps(boxes.detach()[:, :, None], truth[:, None])[0]
    overlap = (overlaps[..., None] * kinds.classes[:, None]).amax(2)
    target = ((overlap - 0.35) / 0.3).clamp(0, 1)
    counts = (overlap > 0.5) | ~_is_excused(boxes.detach(), truth, kinds)
    counts &= (~near | (goal[..., 2:].amax(-1) >= _JUDGE_LEAST_PX))[..., None]
    logits = torch.cat([verdicts[..., :1], verdicts[..., 5:]], -1)
    errors = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return {"judge": 2 * (errors * counts).sum(-1).mean(), "refine": 2 * place}


def _take(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.gather(1, indices[..., None].expand(-1, -1, rows.shape[-1]))


def _any_of(pairs: Tensor, classes: Tensor) -> Tensor:
    """From (scenes, places, boxes) and (scenes, boxes, classes) to (scenes, places, classes)."""
    return (pairs[..., None] & classes[:, None]).any(2)


def _extents(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The areas of the overlap and of the hull."""
    sizes = first[..., 2:], second[..., 2:]
    half, apart = (sizes[0] + sizes[1]) / 2, (first[..., :2] - second[..., :2]).abs()
    shared = torch.minimum(half - apart, torch.minimum(*sizes)).clamp(min=0)
    return _area(shared), _area(torch.maximum(half + apart, torch.maximum(*sizes)))


def _area(boxes: Tensor) -> Tensor:
    return boxes[..., -2] * boxes[..., -1]


def _overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU."""
    shared, hull = _extents(first, second)
    union = _area(first) + _area(second) - shared
    return shared / union, shared / union - 1 + union / hull


def _best_overlap(boxes: Tensor, truth: Tensor, among: Tensor) -> tuple[Tensor, Tensor]:
    best = (_overlaps(boxes[:, :, None], truth[:, None])[0] * among[:, None]).max(-1)
    return best.values, best.indices


def _is_excused(boxes: Tensor, truth: Tensor, kinds: _Kinds) -> Tensor:
    shared = _extents(boxes[:, :, None], truth[:, None])[0]
    return _any_of(shared > 0.4 * _area(boxes)[..., None], kinds.excuses)
