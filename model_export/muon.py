"""Muon for convolutions. PyTorch's takes only matrices, in a precision that most CPUs lack."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 5
_ADAM_STEP = 0.2  # the root mean square of AdamW's, so that both take one learning rate


class Muon(torch.optim.Optimizer):
    """Momentum, with each layer's step made orthogonal.

    It uses up its weights' gradients, so an optimizer that steps after it leaves them alone.
    """

    def __init__(self, weights: Sequence[nn.Parameter], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            step = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            rate = group["lr"] * _ADAM_STEP * max(step.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(step.reshape(weight.shape), alpha=rate)
            weight.grad = None


def _orthogonal(matrix: Tensor) -> Tensor:
    """Nearly: each singular value is brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
