"""Halving a ResNet's cost: each 3x3 convolution becomes a narrower 3x1 and a 1x3.

The pair is the best of its rank by a weighted SVD. Inputs are weighted by how
they vary, and outputs by how much the answer depends on them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

_RANKS = {64: 48, 128: 80, 256: 128, 512: 160}  # by outputs; raising one trades CPU for accuracy
_LEAST_VARIANCE = 1e-3  # of the mean, so that what the examples hardly show is not thrown away


def square_convolutions(network: nn.Module) -> dict[str, nn.Conv2d]:
    return {
        name: each
        for name, each in network.named_modules()
        if isinstance(each, nn.Conv2d) and each.kernel_size == (3, 3)
    }


def pair_like(square: nn.Conv2d) -> nn.Sequential:
    """Untrained."""
    rank, stride = _RANKS[square.out_channels], square.stride[0]
    return nn.Sequential(
        nn.Conv2d(square.in_channels, rank, (3, 1), (stride, 1), (1, 0), bias=False),
        nn.Conv2d(rank, square.out_channels, (1, 3), (1, stride), (0, 1), bias=False),
    )


def factorise(
    network: nn.Module, answer: Callable[[Tensor], Tensor], examples: Iterable[Tensor]
) -> None:
    """`answer` gives the network's logits for a batch of `examples`, with their gradients."""
    squares, seen = square_convolutions(network), dict[nn.Module, tuple[Tensor, Tensor]]()
    for square in squares.values():
        square.register_forward_hook(lambda conv, ins, out: seen.update({conv: (ins[0], out)}))
    inputs, outputs = defaultdict[nn.Module, Tensor](_zero), defaultdict[nn.Module, Tensor](_zero)
    for batch in examples:
        logits = answer(batch).flatten(1)
        drawn = torch.multinomial((logits.detach() / 2).softmax(1), 1)
        loss = logits.log_softmax(1).gather(1, drawn).sum()
        slopes = torch.autograd.grad(loss, [out for _, out in seen.values()])
        for (conv, (planes, _)), slope in zip(seen.items(), slopes, strict=True):
            columns = functional.unfold(planes.detach(), (3, 1), padding=(1, 0), stride=(1, 2))
            inputs[conv] = inputs[conv] + _moments(columns)
            outputs[conv] = outputs[conv] + _moments(slope.flatten(2))
    for name, square in squares.items():
        network.set_submodule(name, _best_pair(square, inputs[square], outputs[square]))


@torch.no_grad()
def _best_pair(square: nn.Conv2d, inputs: Tensor, outputs: Tensor) -> nn.Sequential:
    pair = pair_like(square)
    down, across = pair.parameters()
    (weigh_in, unweigh_in), (weigh_out, unweigh_out) = _roots(inputs), _roots(outputs)
    weights = torch.einsum("mn,nchw->chmw", weigh_out, square.weight.double())
    left, sizes, right = torch.linalg.svd(weigh_in @ weights.reshape(len(inputs), -1), False)
    shares = sizes[: len(down)].sqrt()
    left, right = left[:, : len(down)] * shares, right[: len(down)] * shares[:, None]
    down.copy_((unweigh_in @ left).T.reshape(down.shape))
    across.copy_(torch.einsum("nm,rmw->nrw", unweigh_out, right.view(len(down), -1, 3))[:, :, None])
    balance = (across.std() / down.std()).sqrt()
    down.mul_(balance)
    across.div_(balance)
    return pair


def _zero() -> Tensor:
    return torch.zeros(())


def _moments(columns: Tensor) -> Tensor:
    rows = columns.transpose(1, 2).flatten(0, 1)
    return rows.T @ rows


def _roots(moments: Tensor) -> tuple[Tensor, Tensor]:
    """A matrix's square root, and the inverse of that."""
    variances, axes = torch.linalg.eigh(moments.double())
    spreads = variances.clamp(min=_LEAST_VARIANCE * variances.mean()).sqrt()
    return (axes * spreads) @ axes.T, (axes / spreads) @ axes.T
