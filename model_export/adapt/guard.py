"""A guard against forgetting: on what the camera does not teach, answer as the old model did."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from model_export.grid.networks import Grid
from model_export.training import best_device, mixed_precision

_WEIGHT = 0.4  # more forgets less, and learns less
_EVERY = 3  # of a batch's inputs


class Guard:
    """Shows both models the inputs of the last training step upside down.

    No label speaks of those, yet they have real clutter and real limbs, which renders lack.
    """

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._old = copy.deepcopy(grid).requires_grad_(False).to(best_device())
        self._inputs: dict[nn.Module, Tensor] = {}
        self._hooks = [each.register_forward_pre_hook(self._note) for each in grid.children()]

    def drift(self) -> dict[str, Tensor]:
        parts = {}
        for (name, new), old in zip(self._grid.named_children(), self._old.children(), strict=True):
            inputs = self._inputs[new][::_EVERY].flip(2)
            with mixed_precision():
                now, was = new(inputs).float(), old(inputs).float()
            parts[f"{name} drift"] = _WEIGHT * _distance(now, was)
        return parts

    def remove(self) -> None:
        for hook in self._hooks:
            hook.remove()

    def _note(self, network: nn.Module, inputs: tuple[Tensor]) -> None:
        self._inputs[network] = inputs[0]


def _distance(now: Tensor, was: Tensor) -> Tensor:
    """Between logits and between boxes, weighted to where either model sees someone."""
    weight = torch.maximum(now[:, :1], was[:, :1]).detach().sigmoid() + 0.002
    errors = functional.smooth_l1_loss(now, was, reduction="none", beta=0.5)
    return (errors * weight).sum() / weight.sum()
