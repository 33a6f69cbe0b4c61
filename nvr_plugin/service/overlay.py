"""The tuning picture: what moved, where the detector looked, what it kept and what it refused."""

import cv2
import numpy as np

from nvr_plugin.drawing import (
    CONFIRMED,
    UNCONFIRMED,
    Colour,
    canvas_of,
    draw_boxes,
    draw_outline,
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
    draw_boxes(canvas, np.array(view.unseen), HELD, ["held, out of sight"] * len(view.unseen))
    for corners, score, confirmed, held in zip(
        outlines(people), people.confidence, people.confirmed, people.held, strict=True
    ):
        if held:
            draw_outline(canvas, corners, HELD, "held, keeps still")
        elif confirmed:
            draw_outline(canvas, corners, CONFIRMED, f"counted {score:.0%}")
        else:
            draw_outline(canvas, corners, UNCONFIRMED, f"not counted {score:.0%}")
    return canvas
