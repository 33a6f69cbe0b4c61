"""The few measurements of a frame that the tracker may ask for."""

from collections.abc import Sequence
from typing import Protocol

from nvr_plugin.tracking.track import Look
from nvr_plugin.vision.boxes import Box
from nvr_plugin.vision.labels import Kind


class Senses(Protocol):
    @property
    def background_is_new(self) -> bool:
        """Whether the background has just been learned, with everyone in it."""

    @property
    def background_is_young(self) -> bool:
        """Whether it has seen too few frames to tell who was there already."""

    @property
    def has_verifier(self) -> bool: ...

    def has_changed(self, box: Box) -> bool:
        """Whether pixels in the box have just changed, for whatever reason."""

    def foreground_share(self, box: Box) -> float: ...

    def own_movement(self, trail: Sequence[Box], others: Sequence[Box]) -> tuple[float, float]:
        """The shares of the trail's last box and of its surroundings that have moved."""

    def view_has_moved(self) -> bool: ...

    def is_at_edge(self, box: Box) -> bool: ...

    def look_of(self, box: Box) -> Look: ...

    def clothes_of(self, box: Box) -> Look:
        """The shades from head to foot, which stay much the same as someone walks."""

    def resemblance(self, box: Box, look: Look) -> float:
        """From 1 for the same picture to about 0 for another."""

    def is_lit(self, box: Box) -> bool:
        """Whether there is light enough to tell what is there."""

    def verify(self, box: Box, kind: Kind) -> float | None:
        """The log odds of the kind by appearance alone; None once the frame's cap is reached."""

    def name(self, box: Box, kind: Kind) -> list[float] | None:
        """The same as a logit for each of the kind's labels."""
