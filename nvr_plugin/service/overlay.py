"""The tuning picture: what moved, where the detector looked, what it kept and what it refused."""

import cv2
import numpy as np

from nvr_plugin.drawing import Colour, annotate, canvas_of, draw_boxes
from nvr_plugin.service.camera import View
from nvr_plugin.vision.frames import Picture

FOREGROUND: Colour = (255, 0, 255)
SCANNED: Colour = (255, 170, 40)
REFUSED: Colour = (60, 60, 255)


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
    return annotate(canvas, people)
