"""Turning each scene of a batch about its middle."""

import torch
from torch import Tensor
from torch.nn import functional


class Tilt:
    """Scenes, each turned at random by up to `radians`. Boxes keep their width and height."""

    def __init__(self, planes: Tensor, radians: float) -> None:
        height, width = planes.shape[2:]
        self._middle = planes.new_tensor((width, height)) / 2
        angles = radians * (2 * torch.rand(len(planes), device=planes.device) - 1)
        cos, sin = angles.cos(), angles.sin()
        self._turns = torch.stack([cos, -sin, sin, cos], -1).view(-1, 2, 2)
        self.planes = planes
        if radians:
            to_source = functional.pad(self._turns * self._middle / self._middle[:, None], (0, 1))
            points = functional.affine_grid(to_source, [*planes.shape], align_corners=False)
            turned = functional.grid_sample(planes, points, align_corners=False)
            self.planes = turned.contiguous(memory_format=torch.channels_last)

    def moved(self, boxes: Tensor) -> Tensor:
        """From centre and size in the upright scenes to the same in the turned ones."""
        return self._turned(boxes, self._turns)

    def moved_back(self, boxes: Tensor) -> Tensor:
        return self._turned(boxes, self._turns.mT)

    def _turned(self, boxes: Tensor, turns: Tensor) -> Tensor:
        centres = (boxes[..., :2] - self._middle) @ turns + self._middle
        return torch.cat([centres, boxes[..., 2:]], -1)
