"""The finder and the judge. Both take grey and difference planes, less 128."""

import copy
from collections.abc import Callable, Mapping
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

Module = TypeVar("Module", bound=nn.Module)

_RARE = -4.0  # the first score of every cell, as a logit
_TRAINED_WEIGHT = 0.1  # the root mean square that weight decay settles at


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
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(2, 32, 4, 4, 0), Layer(32, 32, 2), Layer(32, 32))
        self.coarse = nn.Sequential(
            Layer(32, 64, 2), Layer(64, 64), Layer(64, 64), Layer(64, 32, 1, 1, 0)
        )
        self.joined = Layer(32, 32)
        self.head = _head(32, classes, _RARE)

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.fine(planes)
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2)
        return self.head(self.joined(fine + coarse))


class Judge(nn.Module):
    def __init__(self, classes: int) -> None:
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
        self.head = _head(128, classes, 0.0)

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.body(crops))


class Grid(nn.Module):
    """`classes` is 1 for people alone, and more with the first few of `OBJECTS` too."""

    def __init__(self, classes: int = 1) -> None:
        super().__init__()
        self.finder, self.judge = Finder(classes), Judge(classes)

    @classmethod
    def shaped_for(cls, weights: Mapping[str, Tensor]) -> "Grid":
        return cls(len(weights["judge.head.bias"]) - 4)

    @torch.no_grad()
    def set_classes(self, classes: int) -> None:
        """Drop the scores of later classes, or add untrained ones."""
        for network in self.finder, self.judge:
            old, network.head = network.head, _head(network.head.in_channels, classes, _RARE)
            kept = min(old.out_channels, network.head.out_channels)
            for new, known in zip(network.head.parameters(), old.parameters(), strict=True):
                new[:kept] = known[:kept]


def folded(network: Module) -> Module:
    """A copy with each batch norm merged into its convolution, as the ONNX files have it."""
    network = copy.deepcopy(network).eval()
    for layer in list(network.modules()):
        if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return network


@torch.no_grad()
def unfold(network: nn.Module, run_once: Callable[[], object]) -> None:
    """Give a folded network its batch norms back, so that it trains as it first did.

    They are set to change nothing on the batch that `run_once` passes through it.
    """
    outputs: dict[nn.Module, Tensor] = {}
    layers = [each for each in network.modules() if isinstance(each, Layer)]
    for layer in layers:
        layer.conv.register_forward_hook(lambda conv, _, output: outputs.update({conv: output}))
    run_once()
    for layer in layers:
        old = layer.conv
        assert old.bias is not None
        variance, mean = torch.var_mean(outputs[old].float(), (0, 2, 3))
        gain = _TRAINED_WEIGHT / old.weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6)
        shape = old.in_channels, old.out_channels, old.kernel_size, old.stride, old.padding
        layer.conv = nn.Conv2d(*shape, bias=False)  # type: ignore[arg-type]
        layer.conv.weight.copy_(old.weight * gain[:, None, None, None])
        layer.norm = norm = nn.BatchNorm2d(old.out_channels)
        norm.running_mean, norm.running_var = (mean - old.bias) * gain, variance * gain**2
        norm.weight.copy_((norm.running_var + norm.eps).sqrt() / gain)
        norm.bias.copy_(mean)


def _head(inputs: int, classes: int, score: float) -> nn.Conv2d:
    head = nn.Conv2d(inputs, 4 + classes, 1)
    assert head.bias is not None
    head.weight.data *= 0.1
    head.bias.data.fill_(score)[1:5] = 0
    return head
