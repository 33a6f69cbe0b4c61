"""The verifier's network: a ResNet-18 without its last block, and the weights it starts from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nvr_plugin.detectors.verifier import CLASSES
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import NEUTRAL

PRETRAINED = "timm/resnet18.a1_in1k"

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

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, 256), _Block(256, 256))
        self.layer4 = nn.Sequential(_Block(256, 512))
        self.head = nn.Conv2d(512, len(CLASSES), 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, crops: Tensor) -> Tensor:
        # The first stages find edges and textures. Leaving them alone halves the training time.
        with torch.no_grad():
            stem = functional.relu(self.bn1(self.conv1(crops)))
            early = self.layer1(functional.max_pool2d(stem, 3, 2, 1))
        late = self.layer4(self.layer3(self.layer2(early)))
        return self.head(functional.adaptive_avg_pool2d(late, 1))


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
