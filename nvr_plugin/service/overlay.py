"""The tuning picture: what moved, where the detector looked, what it kept and what it refused."""

import cv2
import numpy as np

from nvr_plugin.drawing import (
    CONFIRMED,
    SMALL_SCREEN_ZOOM,
    UNCONFIRMED,
    Colour,
    canvas_of,
    draw_boxes,
    draw_outline,
    named,
    outlines,
)
from nvr_plugin.service.camera import View
from nvr_plugin.vision.frames import Picture

FOREGROUND: Colour = (255, 0, 255)
SCANNED: Colour = (255, 170, 40)
REFUSED: Colour = (60, 60, 255)
HELD: Colour = (255, 150, 190)


def draw_view(view: View, foreground: bool, regions: bool) -> Picture:
    if view.result is None:
        return view.picture
    people, inspection = view.result
    canvas = canvas_of(view.picture)
    if foreground:
        size = canvas.shape[1::-1]
        moving = cv2.resize(inspection.foreground, size, interpolation=cv2.INTER_NEAREST) > 0
        canvas[moving] = canvas[moving] // 2 + np.array(FOREGROUND, np.uint8) // 2
    if regions:
        draw_boxes(canvas, inspection.regions, SCANNED)
        draw_boxes(canvas, inspection.refused, REFUSED)
    for label, box in view.unseen:
        draw_boxes(canvas, np.array([box]), HELD, [named(label, "held, unseen")], SMALL_SCREEN_ZOOM)
    columns = people.label, people.confidence, people.confirmed, people.held
    for corners, label, score, confirmed, held in zip(outlines(people), *columns, strict=True):
        colour, caption = _marking(score, confirmed, held)
        draw_outline(canvas, corners, colour, named(label, caption), SMALL_SCREEN_ZOOM)
    return canvas


def _marking(score: float, confirmed: bool, held: bool) -> tuple[Colour, str]:
    if held:
        return HELD, "held, still"
    if confirmed:
        return CONFIRMED, f"counted {score:.0%}"
    return UNCONFIRMED, f"not counted {score:.0%}"
