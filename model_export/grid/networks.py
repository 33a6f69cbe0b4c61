"""The finder and the judge. Both take grey and difference planes, less 128."""

import copy
from typing import TypeVar

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

Module = TypeVar("Module", bound=nn.Module)

_RARE = -4.0  # the first score of every cell, as a logit


class Layer(nn.Module):
    """Its outputs are bounded, which keeps 8-bit steps fine."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        stride: int = 1,
        kernel: int | tuple[int, int] = 3,
        padding: int = 1,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, planes: Tensor) -> Tensor:
        return functional.relu6(self.norm(self.conv(planes)))


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(2, 32, 4, 4, 0), Layer(32, 32, 2), Layer(32, 32))
        self.coarse = nn.Sequential(
            Layer(32, 64, 2), Layer(64, 64), Layer(64, 64), Layer(64, 32, 1, 1, 0)
        )
        self.joined = Layer(32, 32)
        self.head = _head(32, _RARE)

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.fine(planes)
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2)
        return self.head(self.joined(fine + coarse))


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Layer(2, 32, 2, 4),
            Layer(32, 64, 2),
            Layer(64, 64),
            Layer(64, 128, 2),
            Layer(128, 128),
            Layer(128, 128, 2),
            Layer(128, 128),
            Layer(128, 128, 1, (4, 3), 0),
        )
        self.head = _head(128, 0.0)

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.body(crops))


class Grid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder, self.judge = Finder(), Judge()


def folded(network: Module) -> Module:
    """A copy with each batch norm merged into its convolution, as the ONNX files have it."""
    network = copy.deepcopy(network).eval()
    for layer in list(network.modules()):
        if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return network


def _head(inputs: int, score: float) -> nn.Conv2d:
    head = nn.Conv2d(inputs, 5, 1)
    assert head.bias is not None
    head.weight.data *= 0.1
    head.bias.data.zero_()[0] = score
    return head
