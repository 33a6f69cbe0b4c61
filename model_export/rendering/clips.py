"""Whole clips with exact labels, in the folder format that `nvr-plugin eval` reads."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from model_export.rendering.actors import Actor
from model_export.rendering.cameras import Camera, pixel_centres
from model_export.rendering.clothes import Figure
from model_export.rendering.meshes import Mesh
from model_export.rendering.rooms import Room
from model_export.rendering.stage import Stage
from nvr_plugin.files import write_atomically
from nvr_plugin.video import write_video

FPS = 5
FORMAT_VERSION = 1
# Someone who shows less than this is marked as a region to ignore.
_LEAST_VISIBLE_SHARE = 0.35


def write_clip(
    folder: Path, room: Room, cast: Sequence[Actor], seconds: float, rng: np.random.Generator
) -> None:
    """`clip.json` comes last, so an interrupted folder is not taken for a clip."""
    camera, frame_count = room.camera, round(seconds * FPS)
    stage, develop = Stage(room.mesh, room.lighting, camera), _sensor(camera, rng)
    upright, rotated = [], []
    folder.mkdir(parents=True, exist_ok=True)
    with write_video(folder / "video.mp4", FPS) as video:
        for index in range(frame_count):
            people = [actor.mesh_at(index / FPS) for actor in cast]
            shot = stage.shoot(people)
            video.write(develop(shot.picture), index / FPS)
            for person in np.flatnonzero(shot.visible_shares).tolist():
                box = person_box(camera, cast[person].figure, people[person])
                hull, share_in_frame = _hull_in_frame(box, camera)
                counts = shot.visible_shares[person] * share_in_frame >= _LEAST_VISIBLE_SHARE
                upright.append(f"{index + 1},{person + 1},{_decimals(hull)},{counts:d}\n")
                if counts:
                    rotated.append(f"{index + 1},{person + 1},{_decimals(box)}\n")
    write_atomically(folder / "gt.txt", "".join(upright).encode())
    if camera.lens == "fisheye":
        write_atomically(folder / "gt_rotated.txt", "".join(rotated).encode())
    write_atomically(folder / "clip.json", _description(folder.name, camera, frame_count))


def person_box(camera: Camera, figure: Figure, mesh: Mesh) -> np.ndarray:
    """(cx, cy, width, height, degrees clockwise) round the whole person, hidden parts too.

    Under a fisheye its height runs from feet to head; otherwise it is upright.
    """
    outline = camera.project(mesh.vertices)
    angle = 0.0
    if camera.lens == "fisheye":
        head, feet = (figure.body.share_of(bone) > 0.5 for bone in ("Head", "Foot"))
        x, y = outline[np.flatnonzero(head)].mean(axis=0) - outline[np.flatnonzero(feet)].mean(
            axis=0
        )
        angle = (np.arctan2(x, -y) + np.pi / 2) % np.pi - np.pi / 2
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    along = outline[mesh.faces[:, 0]] @ axes
    centre = axes @ (along.max(axis=0) + along.min(axis=0)) / 2
    return np.r_[centre, np.ptp(along, axis=0), np.degrees(angle)]


def _hull_in_frame(box: np.ndarray, camera: Camera) -> tuple[np.ndarray, float]:
    """The upright hull (left, top, width, height) cut to the frame, and the share left of it."""
    corners = cv2.boxPoints((box[:2], box[2:4], box[4]))
    inside = corners.clip(0, (camera.width, camera.height))
    size = np.ptp(inside, axis=0)
    return np.r_[inside.min(axis=0), size], float(size.prod() / np.ptp(corners, axis=0).prod())


def _sensor(camera: Camera, rng: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
    """Adds a lens's blur and dark corners, a fisheye's black surround, and noise."""
    size = np.array([camera.width, camera.height])
    radii = np.linalg.norm(pixel_centres(*size) - size / 2, axis=-1) / (camera.width / 2)
    gain = 1 - rng.uniform(0, 0.3) * radii**2
    if camera.lens == "fisheye":
        gain *= np.clip((1 - radii) * 100, 0, 1)
    gain = gain.astype(np.float32)[..., None]
    blur, noise = rng.uniform(0.3, 0.8), rng.uniform(0.5, 3)

    def develop(picture: np.ndarray) -> np.ndarray:
        grain = rng.standard_normal(gain.shape, np.float32) * noise
        return (
            (cv2.GaussianBlur(picture, (0, 0), blur) * gain + grain).clip(0, 255).astype(np.uint8)
        )

    return develop


def _decimals(values: np.ndarray) -> str:
    return ",".join(f"{value:.1f}" for value in values)


def _description(name: str, camera: Camera, frame_count: int) -> bytes:
    description = {
        "format_version": FORMAT_VERSION,
        "scene": f"synthetic {name}",
        "dataset": "synthetic, from model-export render",
        "lens": camera.lens,
        "camera_height_m": round(float(camera.position[1]), 2),
        "fps": FPS,
        "width": camera.width,
        "height": camera.height,
        "frames": frame_count,
        "labels": "authors",
        "label_every": 1,
    }
    return json.dumps(description, indent=1).encode()
