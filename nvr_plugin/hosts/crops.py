"""Frigate's detector contract: an anonymous crop in, a table of 20 rows out."""

import cv2
import numpy as np

from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import MAX_SIDE, full_range

MAX_PEOPLE = 20  # a 21st crashes Frigate's clients
MIN_SCORE = 0.4  # Frigate reads no further
MAX_UPLOAD_BYTES = 30_000_000
TOO_LARGE = f"the upload is over {MAX_UPLOAD_BYTES // 1_000_000} MB"


def no_detections() -> np.ndarray:
    return np.zeros((MAX_PEOPLE, 6), np.float32)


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


def best_people(
    detector: StillDetector, grey: np.ndarray, min_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes and scores, best first, and no more than clients can take."""
    people = detector.detect(grey, min_score)
    best = np.argsort(-people.confidence, kind="stable")[:MAX_PEOPLE]
    return people.xyxy[best], people.confidence[best]


def answer_crop(detector: StillDetector, grey: np.ndarray, person_class: int = 0) -> np.ndarray:
    """Rows of class, score, top, left, bottom, right in fractions; unused rows are zero."""
    xyxy, scores = best_people(detector, grey, MIN_SCORE)
    table = no_detections()
    rows = table[: len(scores)]
    rows[:, 0], rows[:, 1] = person_class, scores
    rows[:, 2:] = (xyxy[:, [1, 0, 3, 2]] / np.tile(grey.shape, 2)).clip(0, 1)
    return table
