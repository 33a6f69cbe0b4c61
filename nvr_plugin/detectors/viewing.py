"""From a frame to a scene: turned upright, beside its background, and with its lens known."""

from collections.abc import Callable, Sequence

import cv2

from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.vision.background import Background, small_size
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.frames import MAX_SIDE, Picture, Pyramid
from nvr_plugin.vision.lens import Fisheye, Lens, Perspective, TopDown, find_circle
from nvr_plugin.vision.masks import Masks
from nvr_plugin.vision.movement import Movement, RecentFrames
from nvr_plugin.vision.orientation import MOST_SQUEEZED, Orientation
from nvr_plugin.vision.scene import Scene

_REFIT_BRIGHTNESS = 1.15  # a fisheye's circle is fitted again in so much more light than before


def orientation_of(frame: Picture, pixel_aspect: float, settings: DetectorSettings) -> Orientation:
    height, width = frame.shape[:2]
    if settings.aspect:
        pixel_aspect = settings.aspect * height / width
    if not 1 / MOST_SQUEEZED <= pixel_aspect <= MOST_SQUEEZED:
        raise InputError(f"a {width}x{height} frame cannot have pixels {pixel_aspect:.3g} as wide")
    orientation = Orientation((width, height), pixel_aspect, settings.rotate)
    if max(orientation.stretched_size) > MAX_SIDE:
        raise InputError(f"unsqueezed, the frame is over the limit of {MAX_SIDE} pixels a side")
    return orientation


class View:
    """A camera's view while its frames keep one size and shape."""

    def __init__(self, orientation: Orientation, settings: DetectorSettings, masks: Masks) -> None:
        self.orientation, self._settings, self._masks = orientation, settings, masks
        self.background: Background | None = None
        self._small_size = small_size(orientation.size)
        plain_lens = TopDown if settings.lens == "top-down" else Perspective
        self.lens: Lens = plain_lens(orientation.size[1])
        self._recent, self._fitted_brightness = RecentFrames(), -1.0

    def observe(
        self,
        frame: Picture,
        is_video_range: bool,
        colour: Callable[[], Picture] | None,
        now: float,
        held: Sequence[Box],
    ) -> tuple[Scene, Background, Movement]:
        upright = self.orientation.upright(frame)
        pyramid = Pyramid(upright, is_video_range)
        small = pyramid.resized(self._small_size)
        if self.background is None:
            watched = self._masks.watched(small, self.orientation)
            self.background = Background(small, pyramid.size, now, watched)
        else:
            self.background.observe(small, now, held)
        if self._settings.lens == "fisheye":
            self._fit_circle(small, pyramid)
        in_colour = (lambda: self.orientation.upright(colour())) if colour else None
        scene = Scene(upright, pyramid, self.lens, self.background, in_colour)
        return scene, self.background, Movement(self._recent.add(small, now), self.background)

    def _fit_circle(self, small: Picture, pyramid: Pyramid) -> None:
        width, height = pyramid.size
        if circle := self._settings.circle:
            x, y = self.orientation.to_upright(circle.x, circle.y)
            radius = circle.radius * self.orientation.stretched_size[0]
            self.lens = Fisheye(x * width, y * height, radius)
        elif (brightness := cv2.mean(small)[0]) > _REFIT_BRIGHTNESS * self._fitted_brightness:
            self.lens, self._fitted_brightness = find_circle(small, pyramid.size), brightness
