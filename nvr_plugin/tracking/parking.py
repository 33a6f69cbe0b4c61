"""A parked car stays until it is seen to drive off, or its place is plainly empty.

Its track does not move, so nothing that passes can carry it away.
"""

from collections.abc import Sequence

from nvr_plugin.tracking.appearance import REFUTED, verify
from nvr_plugin.tracking.memory import LIKE_LOOK, looks_the_same
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.boxes import iou

_BEGAN_IOU = 0.1
_EMPTY_SECONDS = 30.0  # raising it rides out more fog and vans, and clears a missed leaving later
_LOOK_EVERY_SECONDS = 2.0


def park(track: Track) -> None:
    """The background may now learn the car, so that whoever passes it stands out."""
    track.is_parked, track.learned_box = True, track.box


def driven_off(new: Track, tracks: Sequence[Track], senses: Senses) -> Track | None:
    """The parked car that a new track is: it began there, and the place no longer shows it."""
    return max(
        (
            old
            for old in tracks
            if old.is_parked
            and old.is_counted
            and iou(old.box, new.origin) > _BEGAN_IOU
            and not looks_the_same(old, senses, LIKE_LOOK)
        ),
        key=lambda old: iou(old.box, new.origin),
        default=None,
    )


def is_still_parked(track: Track, senses: Senses, now: float) -> bool:
    """Without a detection. Darkness and movement say nothing either way."""
    if track.changed_at > track.scanned_at or not senses.is_lit(track.box):
        return True
    if looks_the_same(track, senses, LIKE_LOOK):
        track.missing_for = 0.0
        return True
    verify(track, senses, now, _LOOK_EVERY_SECONDS, afresh=True)
    if senses.has_verifier and track.verdict > REFUTED:
        track.missing_for = 0.0
    else:
        track.missing_for += now - track.scanned_at
    return track.missing_for < _EMPTY_SECONDS
