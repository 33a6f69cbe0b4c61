"""Memory: how a counted person looked, and whether their place still shows it."""

from collections.abc import Sequence

from nvr_plugin.tracking.confirmation import TRAVEL
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import CLEAR_SCORE, Look, Track
from nvr_plugin.vision.boxes import Box, best_overlap
from nvr_plugin.vision.detections import PERSON_SCORE

SAME_PLACE_IOU = 0.25
SAME_LOOK, LIKE_LOOK = 0.85, 0.45  # the same picture; the same person in another light or pose
PRESENT_SHARE, FILLED_SHARE = 0.08, 0.2  # of a box in the foreground: something, or someone

_CLOTHES_EVERY_HITS, _CLOTHES_BLEND = 3, 0.3


def remember(track: Track, others: Sequence[Box], senses: Senses) -> None:
    """Take note of a counted person who has just been detected."""
    if track.score >= CLEAR_SCORE:
        track.clear_score = track.score
    if track.speed >= TRAVEL:
        track.look = None  # a walker's look will not come back to the same place
    elif track.score >= PERSON_SCORE:
        track.look = senses.look_of(track.box)
    is_due = others and track.score >= CLEAR_SCORE and track.hits % _CLOTHES_EVERY_HITS == 0
    if is_due and not best_overlap(track.box, others):
        seen, known = senses.clothes_of(track.box), track.clothes
        track.clothes = seen if known is None else known + _CLOTHES_BLEND * (seen - known)


def looks_the_same(track: Track, senses: Senses, least: float = SAME_LOOK) -> bool:
    return shows(track.look, track, senses, least)


def shows(look: Look | None, track: Track, senses: Senses, least: float = SAME_LOOK) -> bool:
    """Whether the track's place shows an earlier look."""
    return look is not None and senses.resemblance(track.box, look) > least


def is_occupied(track: Track, senses: Senses, share: float = PRESENT_SHARE) -> bool:
    """Whether its place holds more than the empty scene. For someone in the background, it may."""
    return track.learned_box is not None or senses.foreground_share(track.box) > share
