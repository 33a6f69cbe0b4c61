"""Large pretrained models that label pictures. They need the `teacher` extra."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from model_export.data.corpus import Label
from model_export.defaults import BOX_TEACHER
from model_export.training import best_device, mixed_precision
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import Floats, Picture
from nvr_plugin.vision.labels import COCO_NAMES

SEGMENTER = "facebook/sam2.1-hiera-tiny"

# The columns of a teacher's scores, each with the COCO names that it sums.
KINDS = {
    **{Label[label.upper()]: list(names) for label, names in COCO_NAMES.items()},
    Label.ANIMAL: ["bird", "horse", "sheep", "cow", "bear"],
    Label.THING: [
        "bicycle", "motorcycle", "potted plant", "chair", "suitcase", "fire hydrant", "umbrella"
    ],
}  # fmt: skip
_SEGMENTER_SIDES = {"cuda": 512, "cpu": 256}  # a CPU gets rougher outlines, but sooner


def _load(class_name: str, name: str, **options: Any) -> Any:
    try:
        import transformers

        return getattr(transformers, class_name).from_pretrained(name, **options)
    except ImportError as error:
        raise InputError(f"a teacher needs the `teacher` extra: {error}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the teacher {name}: {error}") from None


def _ready(model: Any) -> Any:
    return model.float().eval().to(best_device())


def _pixels(pictures: Sequence[Picture], width: int, height: int) -> torch.Tensor:
    """A batch of one size, as models that were trained on ImageNet's colours take it."""
    device, batch = best_device(), []
    for picture in pictures:
        planes = torch.from_numpy(np.atleast_3d(picture)).to(device).permute(2, 0, 1).flip(0)
        batch.append(functional.interpolate(planes[None] / 255, (height, width), mode="bilinear"))
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)
    return (torch.cat(batch) - mean[:, None, None]) / spread[:, None, None]


class BoxTeacher:
    """A DETR from Hugging Face, or from a folder."""

    def __init__(self, name: str = BOX_TEACHER) -> None:
        self._model = _ready(_load("AutoModelForObjectDetection", name))
        names = self._model.config.id2label
        self._kinds = [[i for i, name in names.items() if name in each] for each in KINDS.values()]

    @torch.inference_mode()
    def find(self, pictures: Sequence[Picture], side_px: int = 704) -> list[Floats]:
        """Rows of xyxy and a score for each of `KINDS`. The pictures should be of like shape."""
        height, width = pictures[0].shape[:2]
        zoom = side_px / max(width, height) / 32
        pixels = _pixels(pictures, *(32 * max(1, round(side * zoom)) for side in (width, height)))
        with torch.autocast("cuda", torch.float16, enabled=pixels.is_cuda):
            output = self._model(pixel_values=pixels)
        chances, boxes = output.logits.float().softmax(-1), output.pred_boxes.float()
        middle, half = boxes[..., :2], boxes[..., 2:] / 2
        scores = [chances[..., ids].sum(-1, keepdim=True) for ids in self._kinds]
        rows = torch.cat([middle - half, middle + half, *scores], -1).clamp(0, 1).cpu().numpy()
        for found, picture in zip(rows, pictures, strict=True):
            found[:, :4] *= picture.shape[1::-1] * 2
        return list(rows)


class MaskTeacher:
    """SAM 2, which outlines what a box holds."""

    def __init__(self, name: str = SEGMENTER) -> None:
        self._side = side = _SEGMENTER_SIDES[best_device().type]
        config = _load("Sam2Config", name)
        config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
        self._model = _ready(_load("Sam2Model", name, config=config))

    @torch.inference_mode()
    def outline(self, pictures: Sequence[Picture], boxes: Sequence[Floats]) -> list[Picture]:
        """For each picture, 1 + the index of the box that each pixel belongs to, or 0."""
        pixels = _pixels(pictures, self._side, self._side)
        prompts = np.zeros((len(pictures), max(map(len, boxes)), 4), np.float32)
        for row, picture, corners in zip(prompts, pictures, boxes, strict=True):
            row[: len(corners)] = corners / (picture.shape[1::-1] * 2) * self._side
        with mixed_precision():
            output = self._model(
                pixel_values=pixels,
                input_boxes=torch.from_numpy(prompts).to(pixels.device),
                multimask_output=False,
            )
        maps = []
        for logits, picture, corners in zip(output.pred_masks, pictures, boxes, strict=True):
            logits = logits[: len(corners)].float()
            logits = functional.interpolate(logits, picture.shape[:2], mode="bilinear")[:, 0]
            owner = torch.cat([torch.zeros_like(logits[:1]), logits]).argmax(0)
            maps.append(cv2.medianBlur(owner.to(torch.uint8).cpu().numpy(), 3))
        return maps
