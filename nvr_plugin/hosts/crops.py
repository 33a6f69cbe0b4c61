"""Frigate's detector contract: an anonymous crop in, a table of 20 rows out."""

from collections.abc import Mapping

import cv2
import numpy as np

from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import MAX_SIDE, full_range

MAX_OBJECTS = 20  # a 21st crashes Frigate's clients
STOCK_CLASSES = {"person": 0, "car": 2, "cat": 16, "dog": 17}  # in Frigate's own label map
MIN_SCORE = 0.4  # Frigate reads no further
MAX_UPLOAD_BYTES = 30_000_000
TOO_LARGE = f"the upload is over {MAX_UPLOAD_BYTES // 1_000_000} MB"


def no_detections() -> np.ndarray:
    return np.zeros((MAX_OBJECTS, 6), np.float32)


def check_size(width: int, height: int) -> None:
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"the picture is {width}x{height}; a side may be 1 to {MAX_SIDE} pixels")


def grey_of_tensor(tensor: np.ndarray, pixel_format: str = "rgb") -> np.ndarray:
    """The picture in a batch of one, in any of Frigate's layouts: NHWC, NCHW, HWNC or HWCN."""
    shape = tensor.shape
    if len(shape) == 4 and shape[0] == 1 and 3 in (shape[1], shape[3]):
        picture = tensor[0] if shape[3] == 3 else tensor[0].transpose(1, 2, 0)
    elif shape[2:] in ((1, 3), (3, 1)):
        picture = tensor.reshape(*shape[:2], 3)
    else:
        raise InputError(f"a tensor of shape {list(shape)} is not one picture of three channels")
    check_size(picture.shape[1], picture.shape[0])
    if picture.dtype != np.uint8:
        if not np.isfinite(picture).all():
            raise InputError("the tensor holds values that are not numbers")
        picture = cv2.convertScaleAbs(picture, alpha=255 if picture.max() <= 1 else 1)
    if pixel_format == "yuv":
        return full_range(picture[..., 0])
    return cv2.cvtColor(
        picture, cv2.COLOR_RGB2GRAY if pixel_format == "rgb" else cv2.COLOR_BGR2GRAY
    )


def best_objects(
    detector: StillDetector, grey: np.ndarray, min_score: float
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Boxes, scores and labels, best first, and no more than clients can take."""
    found, best = detector.detect(grey, min_score), slice(MAX_OBJECTS)
    return found.xyxy[best], found.confidence[best], found.label[best].tolist()


def answer_crop(
    detector: StillDetector, grey: np.ndarray, classes: Mapping[str, int] = STOCK_CLASSES
) -> np.ndarray:
    """Rows of class, score, top, left, bottom, right in fractions; unused rows are zero."""
    xyxy, scores, labels = best_objects(detector, grey, MIN_SCORE)
    table = no_detections()
    rows = table[: len(scores)]
    rows[:, 0], rows[:, 1] = [classes[label] for label in labels], scores
    rows[:, 2:] = (xyxy[:, [1, 0, 3, 2]] / np.tile(grey.shape, 2)).clip(0, 1)
    return table
