"""Boxes and labels on pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from nvr_plugin.detectors.results import People
from nvr_plugin.vision.labels import PERSON

Colour = tuple[int, int, int]  # BGR

CONFIRMED: Colour = (80, 220, 60)
UNCONFIRMED: Colour = (0, 200, 255)
SMALL_SCREEN_ZOOM = 2.0  # for a picture that a phone shows smaller than it is
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def canvas_of(picture: np.ndarray) -> np.ndarray:
    """A BGR copy to draw on."""
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture.copy()


def annotate(picture: np.ndarray, people: People) -> np.ndarray:
    """A copy with each outline, track and score: green once the track is confirmed."""
    canvas = canvas_of(picture)
    columns = people.label, people.track_id, people.confidence, people.confirmed
    for corners, label, track_id, score, confirmed in zip(outlines(people), *columns, strict=True):
        colour = CONFIRMED if confirmed else UNCONFIRMED
        draw_outline(canvas, corners, colour, named(label, f"#{track_id} {score:.2f}"))
    return canvas


def named(label: str, caption: str) -> str:
    """A box without a name is a person's."""
    return caption if label in PERSON.labels else f"{label} {caption}"


def outlines(people: People) -> list[np.ndarray]:
    return [
        cv2.boxPoints(((x, y), (width, height), degrees))
        for x, y, width, height, degrees in people.rotated.tolist()
    ]


def draw_boxes(
    canvas: np.ndarray,
    xyxy: np.ndarray,
    colour: Colour,
    labels: Sequence[str] = (),
    zoom: float = 1,
) -> None:
    for index, (left, top, right, bottom) in enumerate(xyxy):
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        draw_outline(canvas, corners, colour, labels[index] if labels else "", zoom)


def draw_outline(
    canvas: np.ndarray, corners: np.ndarray, colour: Colour, label: str = "", zoom: float = 1
) -> None:
    """A closed outline through `corners` (N, 2, in pixels), with its label above it."""
    points = np.round(corners).astype(np.int32)
    thickness = max(1, round(zoom * min(canvas.shape[:2]) / 300))
    cv2.polylines(canvas, [points], True, colour, thickness, cv2.LINE_AA)
    if label:
        _draw_label(canvas, label, *points.min(axis=0).tolist(), colour=colour, zoom=zoom)


def _draw_label(
    canvas: np.ndarray, text: str, left: int, bottom: int, *, colour: Colour, zoom: float
) -> None:
    scale = max(0.35, zoom * min(canvas.shape[:2]) / 1300)
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, 1)
    left = max(0, min(left, canvas.shape[1] - width))
    bottom = max(bottom, height + descent)
    cv2.rectangle(canvas, (left, bottom - height - descent), (left + width, bottom), colour, -1)
    origin = (left, bottom - descent // 2 - 1)
    cv2.putText(canvas, text, origin, _FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)
