"""The paper's network: five or four convolutions, four pools and two fully connected layers."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from nvr_plugin.detectors.unified import CELL_NUMBERS, CELLS

_FILTERS = (16, 64, 112, 32, 32)
_KERNELS = (5, 3, 3, 5, 3)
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
    """Planes from 0 to 255 in; (scenes, rows, columns, 11) out."""

    def __init__(self, planes: int, convolutions: int) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for index in range(convolutions):
            inputs, filters, kernel = (planes, *_FILTERS)[index], _FILTERS[index], _KERNELS[index]
            stride = 1 if index else 2
            self.body.append(nn.Conv2d(inputs, filters, kernel, stride, kernel // 2, bias=False))
            self.body.append(nn.BatchNorm2d(filters))
            if index < 4:
                self.body.append(nn.MaxPool2d(2))
            self.body.append(nn.LeakyReLU(_LEAK))
        last = FullyConnected(_HIDDEN_A_CELL, CELL_NUMBERS, reach=1)
        last.shared.weight.data *= 0.1
        last.shared.bias = nn.Parameter(torch.tensor(_FIRST_CELL))
        first = FullyConnected(filters, _HIDDEN_A_CELL, reach=2)
        self.head = nn.Sequential(first, nn.LeakyReLU(_LEAK), nn.Dropout(0.01), last)

    def forward(self, planes: Tensor) -> Tensor:
        features = self.body(planes)
        # Half precision is too coarse for the places of small people.
        with torch.autocast(planes.device.type, enabled=False):
            return self.head(features.float()).permute(0, 2, 3, 1)

    def plain(self) -> nn.Sequential:
        """The network as it ships: no batch norm, no dropout, matrices, and a flat output."""
        network = copy.deepcopy(self).eval()
        layers: list[nn.Module] = []
        for layer in *network.body, nn.Flatten(), *network.head:
            if isinstance(layer, nn.BatchNorm2d) and isinstance(layers[-1], nn.Conv2d):
                layers[-1] = fuse_conv_bn_eval(layers[-1], layer)
            elif isinstance(layer, FullyConnected):
                layers.append(layer.as_linear())
            elif not isinstance(layer, nn.Dropout):
                layers.append(layer)
        cell_by_cell = torch.arange(CELL_NUMBERS * CELLS**2).view(CELL_NUMBERS, -1).T.flatten()
        for parameter in layers[-1].parameters():
            parameter.data = parameter.data[cell_by_cell]
        return nn.Sequential(*layers)
