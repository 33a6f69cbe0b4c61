"""The paper's network: five or four convolutions, four pools and two fully connected layers."""

import copy
from collections.abc import Mapping, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from nvr_plugin.detectors.unified import CELL_NUMBERS, CELLS

_FILTERS = (16, 32, 64, 32)
_KERNELS = (5, 3, 3, 5)
_HIDDEN_A_CELL = 16
_LEAK = 0.1
_FREE_GAIN = 0.002  # slows the unshared weights, each of which sees few examples
_FIRST_CELL = [0.5, 0.5, 0.22, 0.35, 0.0, 0.5, 0.5, 0.4, 0.55, 0.0, 1.0]


class FullyConnected(nn.Module):
    """Learned as weights that all cells share, plus a free weight for every connection.

    Without the shared part, each cell has to learn for itself what a person looks like.
    """

    def __init__(self, inputs: int, outputs: int, reach: int) -> None:
        super().__init__()
        self.shared = nn.Conv2d(inputs, outputs, 2 * reach + 1, padding=reach)
        self.free = nn.Parameter(torch.zeros(outputs * CELLS**2, inputs * CELLS**2))

    def forward(self, cells: Tensor) -> Tensor:
        free = nn.functional.linear(cells.flatten(1), self.free) * _FREE_GAIN
        return self.shared(cells) + free.view(len(cells), -1, CELLS, CELLS)

    @torch.no_grad()
    def as_linear(self) -> nn.Linear:
        """The same function as one matrix, read off from its answers to unit inputs."""
        outputs, inputs = self.free.shape
        units = torch.eye(inputs + 1, inputs).view(inputs + 1, -1, CELLS, CELLS)
        answers, linear = self(units).flatten(1), nn.Linear(inputs, outputs)
        linear.weight.copy_((answers[:-1] - answers[-1]).T)
        linear.bias.copy_(answers[-1])
        return linear


class Unified(nn.Module):
    """Planes from 0 to 255 in; (scenes, rows, columns, 11) out of each head.

    The heads, each named with its number of convolutions, share the first four.
    """

    def __init__(
        self, planes: int, heads: Mapping[str, int], filters: Sequence[int] = _FILTERS
    ) -> None:
        super().__init__()
        self.planes, self.body = planes, nn.Sequential()
        for index, kernel in enumerate(_KERNELS):
            inputs, stride = (planes, *filters)[index], 1 if index else 2
            self.body.extend(_block(inputs, filters[index], kernel, stride, nn.MaxPool2d(2)))
        self.heads = nn.ModuleDict({name: _head(count) for name, count in heads.items()})

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        features = self.body(planes).float()
        # Half precision is too coarse for the places of small people.
        with torch.autocast(planes.device.type, enabled=False):
            return {name: head(features).permute(0, 2, 3, 1) for name, head in self.heads.items()}

    def plain(self, name: str) -> nn.Sequential:
        """One network as it ships: no batch norm, no dropout, matrices, and a flat output."""
        network = copy.deepcopy(self).eval()
        layers: list[nn.Module] = []
        for layer in *network.body, *network.heads[name].children():
            if isinstance(layer, nn.BatchNorm2d):
                index = -2 if isinstance(layers[-1], nn.MaxPool2d) else -1
                layers[index] = fuse_conv_bn_eval(cast(nn.Conv2d, layers[index]), layer)
            elif isinstance(layer, FullyConnected):
                layers += nn.Flatten(), layer.as_linear()
            elif not isinstance(layer, nn.Dropout):
                layers.append(layer)
        cell_by_cell = torch.arange(CELL_NUMBERS * CELLS**2).view(CELL_NUMBERS, -1).T.flatten()
        for parameter in layers[-1].parameters():
            parameter.data = parameter.data[cell_by_cell]
        return nn.Sequential(*layers)


def _block(inputs: int, filters: int, kernel: int, stride: int, *pool: nn.Module) -> nn.Sequential:
    """A norm after the pool costs a quarter as much. With no gain, it folds back across it."""
    convolution = nn.Conv2d(inputs, filters, kernel, stride, kernel // 2, bias=False)
    norm = nn.BatchNorm2d(filters)
    norm.weight.requires_grad_(False)
    return nn.Sequential(convolution, *pool, norm, nn.LeakyReLU(_LEAK))


def _head(convolutions: int) -> nn.Sequential:
    filters, head = _FILTERS[-1], nn.Sequential()
    for _ in range(convolutions - len(_FILTERS)):
        head.extend(_block(filters, filters, kernel=3, stride=1))
    first = FullyConnected(filters, _HIDDEN_A_CELL, reach=2)
    last = FullyConnected(_HIDDEN_A_CELL, CELL_NUMBERS, reach=1)
    last.shared.weight.data *= 0.1
    last.shared.bias = nn.Parameter(torch.tensor(_FIRST_CELL))
    return head.extend([first, nn.LeakyReLU(_LEAK), nn.Dropout(0.01), last])
