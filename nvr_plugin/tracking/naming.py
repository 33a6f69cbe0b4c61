"""A track's label: summed over its looks until it is clear, and then kept."""

from collections.abc import Iterable

from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import Track
from nvr_plugin.vision.detections import Detections
from nvr_plugin.vision.labels import LABELS, LabelName

_CLEAR_LEAD = 6.0  # log odds; raising it trades a later report for fewer wrong labels
_MOST_A_LOOK = 2.5
_SECONDS_TO_DECIDE = 2.5


def note_detection(track: Track, detections: Detections, index: int) -> None:
    if track.label is None:
        _vote(track, [(LABELS[detections.class_id[index]], detections.scores[index] / 2)])


def name(track: Track, senses: Senses, now: float) -> None:
    """Of a counted track that has just been seen."""
    if track.label:
        return
    if logits := senses.name(track.box, track.kind):
        leads = (max(each - max(logits), -_MOST_A_LOOK) for each in logits)
        _vote(track, zip(track.kind.labels, leads, strict=True))
    *_, second, best = sorted(track.votes.get(label, 0) for label in track.kind.labels)
    if best - second >= _CLEAR_LEAD or now - track.born_at >= _SECONDS_TO_DECIDE:
        track.label = likeliest(track)


def likeliest(track: Track) -> LabelName:
    return track.label or max(track.kind.labels, key=lambda label: track.votes.get(label, 0))


def _vote(track: Track, votes: Iterable[tuple[LabelName, float]]) -> None:
    for label, vote in votes:
        track.votes[label] = track.votes.get(label, 0) + vote
