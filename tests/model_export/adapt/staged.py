"""A yard in which people wear red, and teachers that know only that."""

from pathlib import Path

import cv2
import numpy as np
import onnx

from model_export.adapt.teachers import Teacher
from nvr_plugin.video import write_video
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.detections import Detection

ASSETS = Path(__file__).parents[2] / "assets"
FPS = 2.5
RED, BLUE = (0, 0, 110), (110, 0, 0)


def yard(width=192, height=144, seed=0):
    cells = np.random.default_rng(seed).integers(120, 220, (height // 8, width // 8), np.uint8)
    grey = cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(cv2.blur(grey, (3, 3)), cv2.COLOR_GRAY2BGR)


def paste(picture, name, left, top, size, tint=RED):
    """Returns the box of the person."""
    cutout = cv2.imread(str(ASSETS / f"{name}.png"), cv2.IMREAD_UNCHANGED)
    zoom = size / max(cutout.shape)
    cutout = cv2.resize(cutout, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    height, width = cutout.shape[:2]
    place, alpha = picture[top : top + height, left : left + width], cutout[..., 3:] / 255
    place[:] = alpha * (cutout[..., 1:2] // 3 + tint) + (1 - alpha) * place
    return Box.from_corners(left, top, left + width, top + height)


def walk(picture, index, size=44):
    return paste(picture, f"walk-{index % 8:02}", 8 + index * 9 % 150, 20 + index // 17 * 4, size)


def film(path, draw=walk, seconds=60, scene=None):
    """`draw(picture, index)` adds to each frame of the scene, or returns another picture."""
    scene = yard() if scene is None else scene
    with write_video(path, FPS) as video:
        for index in range(round(seconds * FPS)):
            picture = scene.copy()
            drawn = draw(picture, index)
            video.write(drawn if isinstance(drawn, np.ndarray) else picture, index / FPS)
    return path


def red_teacher(least_px=0):
    """Finds each red figure that is at least so tall in the picture that it is shown."""

    def find(picture):
        red = (picture[..., 2].astype(int) - picture[..., 1] > 35).astype(np.uint8)
        red = cv2.morphologyEx(red, cv2.MORPH_CLOSE, np.ones((7, 7)))
        return [
            Detection(Box.from_corners(left, top, left + width, top + height), 0.95)
            for left, top, width, height, _ in cv2.connectedComponentsWithStats(red)[2][1:].tolist()
            if height > max(least_px, 12)
        ]

    return Teacher(find, (320, 256), sure=0.5, unsure=0.2)


def save_red_yolo(path):
    """One box around all that is red, in the layout of YOLOv8. With no red it scores nothing."""
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18]>
        red (float[1, 3, 128, 128] images) => (float[1, 5, 336] output)
        <float zero = {0}, float one = {1}, float two = {2}, float side = {128},
         float least = {0.14}, int64[2] flat = {128, 128}, int64[1] down = {0},
         int64[1] across = {1}, int64[3] column = {1, 5, 1}, int64[6] rest = {0, 0, 0, 0, 0, 335}>
        {
            r, g, b = Split <axis = 1, num_outputs = 3> (images)
            redness = Sub(r, g)
            is_red = Greater(redness, least)
            planes = Cast <to = 1> (is_red)
            mask = Reshape(planes, flat)
            rising = Range(zero, side, one)
            falling = Sub(side, rising)
            columns = ReduceMax <keepdims = 0> (mask, down)
            rows = ReduceMax <keepdims = 0> (mask, across)
            x0 = Mul(columns, falling)   x1 = Mul(columns, rising)
            y0 = Mul(rows, falling)      y1 = Mul(rows, rising)
            from_right = ReduceMax(x0)   right = ReduceMax(x1)
            from_bottom = ReduceMax(y0)  bottom = ReduceMax(y1)
            left = Sub(side, from_right) top = Sub(side, from_bottom)
            width = Sub(right, left)     height = Sub(bottom, top)
            half_width = Div(width, two) half_height = Div(height, two)
            score = ReduceMax(rows)
            shown = Mul(half_width, score)
            x = Add(left, shown)         y = Add(top, half_height)
            row = Concat <axis = 0> (x, y, width, height, score)
            cell = Reshape(row, column)
            output = Pad(cell, rest)
        }
    """)
    onnx.save(model, path)
    return path
