"""Scenes as padded arrays, and cheap changes that make an echo of a batch another batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from model_export.data.corpus import Label
from model_export.synthesis.canvas import LEAST_INSIDE
from nvr_plugin.vision.frames import Floats

_MAX_BOXES = 24
_LOG_ZOOM, _LOG_STRETCH, _SHIFT = 0.2, 0.08, 0.1
_ZOOMED_SHARE = 0.5  # the rest move by whole pixels, and so stay sharp


def padded(scenes: Sequence[Floats]) -> Floats:
    """Each scene's rows of xyxy and Label, filled up with zeros."""
    rows = np.zeros((len(scenes), _MAX_BOXES, 5), np.float32)
    for boxes, own in zip(scenes, rows, strict=True):
        if len(boxes) > _MAX_BOXES:  # a crowd: one region to ignore stands for the rest
            boxes, rest = np.split(boxes, [_MAX_BOXES - 1])
            own[-1] = *rest[:, :2].min(axis=0), *rest[:, 2:4].max(axis=0), Label.IGNORE
        own[: len(boxes)] = boxes
    return rows


def reframed(planes: Tensor, rows: Tensor, from_above: bool = False) -> tuple[Tensor, Tensor]:
    """Each square scene mirrored, zoomed and shifted at random, with zeros beyond its edges.

    A view `from_above` has no way up, so it is turned too.
    """
    count, side = len(planes), planes.shape[3]
    dice = torch.rand(count, 9, device=planes.device) * 2 - 1
    is_zoomed = dice[:, :1] < 2 * _ZOOMED_SHARE - 1
    zoom = (is_zoomed * (_LOG_ZOOM * dice[:, 1:2] + _LOG_STRETCH * dice[:, 2:4])).exp()
    is_mirrored = dice[:, 4:6] < 0
    if from_above:
        is_swapped = dice[:, 8, None, None] < 0
        planes = torch.where(is_swapped[..., None], planes.transpose(2, 3), planes)
        rows = torch.where(is_swapped, rows[..., [1, 0, 3, 2, 4]], rows)
    else:
        is_mirrored = is_mirrored & (torch.arange(2, device=planes.device) == 0)
    zoom = torch.where(is_mirrored, -zoom, zoom)
    middle = (side * _SHIFT * dice[:, 6:8]).round() + side / 2  # where the scene's middle goes
    centres = torch.arange(side, device=planes.device) + 0.5
    xs, ys = ((centres - middle[..., None]) / zoom[..., None] * (2 / side)).unbind(1)
    points = torch.stack(torch.broadcast_tensors(xs[:, None], ys[..., None]), -1)
    planes = functional.grid_sample(planes, points, align_corners=False)

    corners = (rows[..., :4].unflatten(-1, (2, 2)) - side / 2) * zoom[:, None, None]
    corners = corners + middle[:, None, None]
    low, high = corners.amin(-2), corners.amax(-2)
    inside = high.clamp(0, side) - low.clamp(0, side)
    labels, is_cut = rows[..., 4], inside.prod(-1) < LEAST_INSIDE * (high - low).prod(-1)
    unsure = torch.where(labels < int(Label.MOVER), int(Label.IGNORE), int(Label.MOVER))
    labels = torch.where(is_cut, unsure, labels) * (inside.amin(-1) > 1)
    return planes, torch.cat([low.clamp(0, side), high.clamp(0, side), labels[..., None]], -1)
