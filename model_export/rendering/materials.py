"""Surface colours: plain, striped, checked or blotched, with folds or dirt on top."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from model_export.rendering.picking import pick

Colour = tuple[float, float, float]

_NOISE = ndimage.gaussian_filter(
    np.random.default_rng(0).normal(size=(48, 48, 48)), 1.2, mode="wrap"
)
_NOISE = (_NOISE / _NOISE.std()).astype(np.float32)


def noise(points: np.ndarray) -> np.ndarray:
    """Smooth noise of unit variance, whose blobs are about one unit wide."""
    return ndimage.map_coordinates(_NOISE, points.T * 4, order=1, mode="grid-wrap")


@dataclass(frozen=True)
class Material:
    """BGR reflectances from 0 to 1. The accent shows on `accent_share` of each pattern period."""

    colour: Colour
    accent: Colour = (0, 0, 0)
    pattern: str = "plain"
    period_m: float = 0.1
    accent_share: float = 0.5
    grain: float = 0.0
    grain_size_m: Colour = (0.1, 0.1, 0.1)

    def paint(self, points: np.ndarray) -> np.ndarray:
        """The colour at each texture point."""
        colours = np.where(self._is_accent(points)[:, None], self.accent, self.colour)
        if not self.grain:
            return colours
        # Ridged noise: narrow dark creases between broad light areas.
        creases = np.minimum(np.abs(noise(points / self.grain_size_m)), 1.2) - 0.7
        return colours * (1 + self.grain * creases)[:, None]

    def _is_accent(self, points: np.ndarray) -> np.ndarray:
        if self.pattern == "plain":
            return np.zeros(len(points), bool)
        if self.pattern == "blotches":
            return noise(points / self.period_m) > 1.5 - 3 * self.accent_share
        x, y, z = ((points / self.period_m) % 1 < self.accent_share).T
        return {"hoops": y, "stripes": x, "checks": x ^ y, "tiles": x | z, "squares": x ^ z}[
            self.pattern
        ]


def random_colour(rng: np.random.Generator, darkest: float = 0.05, lightest: float = 0.9) -> Colour:
    """Mostly muted, as clothes and furniture are."""
    saturation = rng.uniform(0.3, 0.85) if rng.random() < 0.4 else rng.uniform(0, 0.25)
    hsv = np.array([[[rng.uniform(0, 360), saturation, rng.uniform(darkest, lightest)]]], "f4")
    blue, green, red = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR).ravel().tolist()
    return blue, green, red


def random_cloth(rng: np.random.Generator, dark_chance: float, pattern_chance: float) -> Material:
    """A fabric with folds."""
    colour = random_colour(rng, *((0.09, 0.33) if rng.random() < dark_chance else (0.25, 0.92)))
    if colour[0] < colour[2] and max(colour) > 0.3 and min(colour) > 0.4 * max(colour):
        colour = colour[::-1]  # Cloth in a skin tone would read as bare skin.
    patterns = ["hoops", "stripes", "checks", "blotches"]
    return Material(
        colour=colour,
        accent=blend(colour, random_colour(rng), rng.uniform(0.3, 1)),
        pattern=pick(rng, patterns) if rng.random() < pattern_chance else "plain",
        period_m=rng.uniform(0.05, 0.25),
        accent_share=rng.uniform(0.15, 0.5),
        grain=rng.uniform(0.08, 0.35),
        grain_size_m=(rng.uniform(0.08, 0.2), rng.uniform(0.1, 0.4), rng.uniform(0.08, 0.2)),
    )


def blend(first: Colour, second: Colour, share: float) -> Colour:
    """`first` moved towards `second`."""
    blue, green, red = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return blue, green, red
