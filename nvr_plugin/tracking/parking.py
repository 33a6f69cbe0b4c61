"""A parked car stays until it is seen to drive off, or its place is plainly empty."""

from nvr_plugin.tracking.appearance import REFUTED, verify
from nvr_plugin.tracking.memory import LIKE_LOOK, looks_the_same
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.boxes import iou

_DRIVEN_IOU = 0.5
_EMPTY_SECONDS = 30.0  # raising it rides out more fog and vans, and clears a missed leaving later
_LOOK_EVERY_SECONDS = 2.0


def park(track: Track) -> None:
    """The background may now learn the car, so that whoever passes it stands out."""
    track.parked = track.parked or track.box
    track.learned_box = track.box


def note_seen(track: Track) -> None:
    track.missing_for = 0.0
    if track.parked and iou(track.parked, track.box) < _DRIVEN_IOU:
        track.parked = None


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
