"""The verifier's network: a ResNet-18 without its last block, and the weights it starts from."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from model_export.onnx_files import convolutions_of, weights_of
from model_export.verifier.factorising import pair_like, square_convolutions
from nvr_plugin.detectors.verifier import CLASSES
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import NEUTRAL

PRETRAINED = "timm/resnet18.a1_in1k"

_FILTER_SIZE = 0.1  # as a root mean square
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, planes: Tensor) -> Tensor:
        inner = functional.relu(self.bn1(self.conv1(planes)))
        return functional.relu(self.bn2(self.conv2(inner)) + self.downsample(planes))


class VerifierNetwork(nn.Module):
    """BGR less 128 in, a logit for each class out. The names are those of the pretrained file."""

    def __init__(self, factorised: bool = False) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, 256), _Block(256, 256))
        self.layer4 = nn.Sequential(_Block(256, 512))
        self.head = nn.Conv2d(512, len(CLASSES), 1)
        for name, square in square_convolutions(self).items() if factorised else ():
            self.set_submodule(name, pair_like(square))

    def forward(self, crops: Tensor, all_gradients: bool = False) -> Tensor:
        # The first stages find edges and textures. Leaving them alone halves the training time.
        with torch.set_grad_enabled(all_gradients):
            stem = functional.relu(self.bn1(self.conv1(crops)))
            early = self.layer1(functional.max_pool2d(stem, 3, 2, 1))
        late = self.layer4(self.layer3(self.layer2(early)))
        return self.head(functional.adaptive_avg_pool2d(late, 1))


@torch.no_grad()
def read_exported(path: Path) -> VerifierNetwork:
    """From an 8-bit file. Its batch norms only add the biases that were folded in."""
    model = onnx.load(path)
    convolutions = convolutions_of(model)
    network = VerifierNetwork(factorised="layer1.0.conv1" not in convolutions).eval()
    norms = _norms_after(network)
    for name, (weights, bias) in convolutions.items():
        network.get_parameter(f"{name}.weight").copy_(
            _unstacked(weights) if name == "conv1" else weights
        )
        if bias is not None:
            norms[name.removesuffix(".1")].bias.copy_(bias)
    stored = weights_of(model)
    network.head.load_state_dict({part: stored[f"head.{part}"] for part in ("weight", "bias")})
    return network


def _unstacked(weights: Tensor) -> Tensor:
    """The first layer as it was before `onnx_rewrites` read each 2x2 pixels as channels."""
    return (
        weights.view(64, 2, 2, 3, 4, 4).permute(0, 3, 4, 1, 5, 2).reshape(64, 3, 8, 8)[..., 1:, 1:]
    )


@torch.no_grad()
def even_out(network: VerifierNetwork) -> None:
    """Give all filters one size, which one learning rate suits. Their norms make up for it."""
    for name, norm in _norms_after(network).items():
        *firsts, last = network.get_submodule(name).parameters()
        for first in firsts:
            last.mul_(first.std() / _FILTER_SIZE)
            first.mul_(_FILTER_SIZE / first.std())
        gain = _FILTER_SIZE / last.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6)
        last.mul_(gain[:, None, None, None])
        assert norm.running_mean is not None and norm.running_var is not None
        norm.running_mean *= gain
        norm.running_var.add_(norm.eps).mul_(gain**2).sub_(norm.eps)


def _norms_after(network: VerifierNetwork) -> dict[str, nn.BatchNorm2d]:
    """Each by the name of the convolution, or pair of them, that it follows."""
    return {
        name.replace("bn", "conv").replace("downsample.1", "downsample.0"): each
        for name, each in network.named_modules()
        if isinstance(each, nn.BatchNorm2d)
    }


@torch.no_grad()
def pretrained() -> VerifierNetwork:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
    except OSError as error:
        raise InputError(f"cannot download {PRETRAINED}: {error}") from None
    mean, spread = 255 * torch.tensor([_IMAGENET_MEAN, _IMAGENET_SPREAD])[..., None, None]
    first = weights["conv1.weight"] / spread
    weights["bn1.running_mean"] -= (first * (NEUTRAL - mean)).sum((1, 2, 3))
    weights["conv1.weight"] = first.flip(1)
    network = VerifierNetwork()
    network.load_state_dict({k: weights.get(k, own) for k, own in network.state_dict().items()})
    return network
