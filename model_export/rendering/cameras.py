"""Pinhole and equidistant fisheye cameras: pixels to rays, and points to pixels."""

from dataclasses import dataclass, replace

import numpy as np

from model_export.rendering.meshes import rotation, unit


@dataclass(frozen=True)
class Camera:
    """At heading 0 it looks along -z, tilted down by `tilt_degrees`; 90 is straight down."""

    lens: str
    width: int
    height: int
    focal_pixels: float
    position: np.ndarray
    tilt_degrees: float
    heading_degrees: float = 0

    def scaled(self, factor: float) -> "Camera":
        """The same view with more or fewer pixels."""
        width, height = round(self.width * factor), round(self.height * factor)
        return replace(self, width=width, height=height, focal_pixels=self.focal_pixels * factor)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixel coordinates, with (0, 0) at the top left corner of the first pixel."""
        local = (points - self.position) @ self._axes()
        sideways, depth = local[:, :2], local[:, 2:]
        if self.lens == "fisheye":
            angle = np.arctan2(np.linalg.norm(sideways, axis=1, keepdims=True), depth)
            offsets = unit(sideways) * angle
        else:
            offsets = sideways / np.maximum(depth, 1e-3)
        return offsets * self.focal_pixels + (self.width / 2, self.height / 2)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """The unit direction seen at each pixel coordinate."""
        offsets = (pixels - (self.width / 2, self.height / 2)) / self.focal_pixels
        depth = np.ones((*offsets.shape[:-1], 1))
        if self.lens == "fisheye":
            angle = np.linalg.norm(offsets, axis=-1, keepdims=True)
            offsets, depth = unit(offsets) * np.sin(angle), np.cos(angle)
        return (unit(np.concatenate([offsets, depth], axis=-1)) @ self._axes().T).astype(np.float32)

    def _axes(self) -> np.ndarray:
        """Columns: the picture's right, its down, and the line of sight."""
        return rotation("xy", -self.tilt_degrees, self.heading_degrees) * (1, -1, -1)


def pixel_centres(width: int, height: int) -> np.ndarray:
    """Shape (height, width, 2)."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
