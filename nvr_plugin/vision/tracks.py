"""The one tracker: who is who, who has really moved, and who is due another look."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box, Sighting, iou, is_covered, shared_area
from nvr_plugin.vision.frames import Picture

PERSON_SCORE = 0.5
PRESENT_SHARE = 0.05  # of a box in the foreground, from which something is there
FOLLOW_SCORE = 0.3  # weaker sightings are reported once and not followed

# Evidence is the sum of log-odds above _CLEAR_SCORE, for each fifth of a second in motion.
# Leaves and pets score high now and then; only people do so frame after frame.
_CLEAR_SCORE = 0.75
_EVIDENCE_TO_CONFIRM = 5.0
_FIXTURE_SECONDS = 120.0
_MAX_FIXTURES = 32
_HOLD_SCORE = 0.15  # enough to keep a confirmed person who still differs from the background
_HOLD_BY_APPEARANCE_SCORE = 0.3
_HELD_SCORE = 0.6
_RECHECK_SECONDS = 2.0
_CHANGED_SHARE = 0.02
_SETTLED_IOU, _SETTLED_BLEND = 0.7, 0.25
_FORGET_SECONDS = 0.5
_FORGET_CONFIRMED_SECONDS = 2.5
_COAST_SECONDS = 0.6
_EVIDENCE_SECONDS = 0.2
_MISS_SECONDS = 0.15
_HIDDEN_SHARE, _HIDDEN_SECONDS = 0.4, 1.5  # someone behind another is still there


@dataclass(eq=False)
class Track:
    id: int
    box: Box
    score: float
    seen_at: float
    looked_at: float
    origin: Box  # where it was first seen or, once confirmed, where it last voted
    confirmed: bool = False
    embedded: bool = False  # was there when the background was learned, so is part of it
    speed: tuple[float, float] = (0.0, 0.0)  # pixels a second
    misses: int = 0
    evidence: float = 0.0
    stirring: bool = False
    settled: bool = False  # its last look agreed with the one before, and nothing has changed since
    patch: Picture | None = None  # how a confirmed person looked when last seen
    awaits_recheck: bool = False  # restored from a profile and not yet seen again

    def expected(self, now: float) -> Box:
        seconds = now - self.seen_at
        if not self.stirring or seconds > 2 * _COAST_SECONDS:
            return self.box
        x, y, width, height, angle = self.box
        return Box(x + self.speed[0] * seconds, y + self.speed[1] * seconds, width, height, angle)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.next_id = 1
        # Where and when the background itself looked like a person, as a poster or a coat does.
        self._fixtures: dict[Box, float] = {}

    def held(self) -> list[Box]:
        """The boxes to keep out of the background."""
        return [track.box for track in self.tracks if track.score >= PERSON_SCORE]

    def embed(self) -> None:
        """The background was learned anew with everyone in it: recheck them by appearance."""
        for track in self.tracks:
            track.embedded, track.settled = True, False

    def due(self, now: float, background: Background) -> list[Track]:
        """The tracks that need a look, longest wait first. Unchanged pixels seldom need one."""
        due = []
        for track in self.tracks:
            track.stirring = background.changed_share(track.box) > _CHANGED_SHARE
            track.settled &= not track.stirring
            if not track.settled or now - track.looked_at >= _RECHECK_SECONDS:
                due.append(track)
        return sorted(due, key=lambda track: (track.looked_at, -track.score))

    def update(
        self, sightings: list[Sighting], looked: Sequence[Track], now: float, background: Background
    ) -> list[Track]:
        """Take a frame's sightings. Returns the tracks that completed a stretch of movement."""
        self.tracks = [track for track in self.tracks if not _is_gone(track, now)]
        pairs = _match(self.tracks, sightings, now)
        seen = [sightings[index].box for track, index in pairs.items() if track.confirmed]
        travelled = []
        for track in self.tracks:
            sighting = sightings[pairs[track]] if track in pairs else None
            # A scan for something else may cut through a settled person, and see half of them.
            if track not in looked and (sighting is None or track.settled):
                continue
            if _is_as_it_was(track, sighting, background):
                track.seen_at = track.looked_at = now
                track.speed, track.settled = (0.0, 0.0), not track.stirring
            elif sighting:
                _follow(track, sighting, now, background)
                if _completes_stretch(track) and not self._is_on_fixture(track, now):
                    track.confirmed, track.embedded, track.origin = True, False, track.box
                    travelled.append(track)
                elif _looks_built_in(track, background):
                    self._note_fixture(track.box, now)
            else:
                hidden = track.confirmed and is_covered(track.expected(now), seen, _HIDDEN_SHARE)
                _miss(track, now, hidden)
        matched = set(pairs.values())
        for index, (box, score) in enumerate(sightings):
            if index not in matched:
                evidence = max(0.0, _evidence_of(score))
                self.tracks.append(
                    Track(self.next_id, box, score, now, now, box, evidence=evidence)
                )
                self.next_id += 1
        return travelled

    def restore(self, track_id: int, box: Box, score: float, now: float) -> None:
        track = Track(track_id, box, score, now, now, box, confirmed=True, awaits_recheck=True)
        self.tracks.append(track)
        self.next_id = max(self.next_id, track_id + 1)

    def rescale(self, across: float, down: float) -> None:
        for track in self.tracks:
            track.box = track.origin = track.box.scaled(across, down)
        self._fixtures = {box.scaled(across, down): at for box, at in self._fixtures.items()}

    def drop_faint(self) -> None:
        self.tracks = [
            track for track in self.tracks if track.score >= FOLLOW_SCORE or track.confirmed
        ]

    def _note_fixture(self, box: Box, now: float) -> None:
        others = [each for each in self._fixtures.items() if iou(each[0], box) < 0.7]
        self._fixtures = dict([*others, (box, now)][-_MAX_FIXTURES:])

    def _is_on_fixture(self, track: Track, now: float) -> bool:
        """Light and leaves make a fixture's box jump about, but never carry it away."""
        return (
            not track.confirmed
            and _travel(track) < 0.5
            and any(
                now - seen_at < _FIXTURE_SECONDS
                and shared_area(box, track.box) > 0.3 * track.box.area
                for box, seen_at in self._fixtures.items()
            )
        )


def _looks_built_in(track: Track, background: Background) -> bool:
    is_candidate = not track.confirmed and not track.evidence and track.score >= PERSON_SCORE
    return is_candidate and background.foreground_share(track.box) <= PRESENT_SHARE


def _evidence_of(score: float) -> float:
    score = min(max(score, 0.01), 0.99)
    return math.log(score / (1 - score) * (1 - _CLEAR_SCORE) / _CLEAR_SCORE)


def _is_gone(track: Track, now: float) -> bool:
    """Time alone never ends a track: after a pause in the frames it first gets its looks."""
    if track.confirmed:
        return track.misses >= 3 and now - track.seen_at > _FORGET_CONFIRMED_SECONDS
    return track.misses >= 1 and now - track.seen_at > _FORGET_SECONDS


def _is_as_it_was(track: Track, sighting: Sighting | None, background: Background) -> bool:
    """The same picture holds the same person, whatever noise or light does to one more look."""
    if not track.confirmed or track.score < PERSON_SCORE:
        return False
    if not track.settled and sighting and sighting.score >= PERSON_SCORE:
        return False
    if not track.embedded and background.foreground_share(track.box) <= PRESENT_SHARE:
        return False
    return track.settled or (
        track.patch is not None and background.still_shows(track.box, track.patch)
    )


def _match(tracks: list[Track], sightings: list[Sighting], now: float) -> dict[Track, int]:
    """Pair tracks with sightings, best first: by overlap, and failing that by nearness."""
    options = []
    for track in tracks if sightings else ():
        expected = track.expected(now)
        stride = expected.size * (0.7 if track.stirring else 0.3)
        for index, (box, score) in enumerate(sightings):
            distance = math.hypot(box.x - expected.x, box.y - expected.y)
            if distance > 0.7 * expected.size and distance > 0.7 * box.size:
                continue
            # Overlap counts beyond a stride too: a box may grow from the head to the whole body.
            overlap = iou(expected, box)
            is_near = distance <= stride and 0.7 < box.size / expected.size < 1.4
            overlaps, is_clear = overlap > 0.3, score >= PERSON_SCORE
            if overlaps or (is_near and is_clear):
                fit = overlap + 0.2 * max(0, 1 - distance / stride)
                # First of all, or a box round half of someone could strand their track.
                is_owed = track.confirmed and is_clear and overlaps
                worth = fit * (0.5 + score) * (1 + track.confirmed / 2)
                options.append(((is_owed, worth), index, track))
    pairs: dict[Track, int] = {}
    for _, index, track in sorted(options, key=lambda option: option[0], reverse=True):
        if track not in pairs and index not in pairs.values():
            pairs[track] = index
    return pairs


def _follow(track: Track, sighting: Sighting, now: float, background: Background) -> None:
    box, score = sighting
    seconds = max(now - track.seen_at, 1e-3)
    differs = background.foreground_share(box) > PRESENT_SHARE
    if track.confirmed and not track.stirring:
        if not differs and not track.embedded:
            _unconfirm(track)  # it was left behind on something that belongs to the scene
        elif score >= (_HOLD_BY_APPEARANCE_SCORE if track.embedded else _HOLD_SCORE):
            score = max(score, _HELD_SCORE)
    if score < _HOLD_SCORE:
        _miss(track, now)
        return
    blend = -math.expm1(-seconds / _EVIDENCE_SECONDS)
    if track.settled:  # looks at the same pixels differ only by noise, so average them
        blend = min(blend, _SETTLED_BLEND)
    if _is_like_in_size(box, track.box):  # from the torso to the whole body is no step
        step = (box.x - track.box.x) / seconds, (box.y - track.box.y) / seconds
        track.speed = (
            track.speed[0] + blend * (step[0] - track.speed[0]),
            track.speed[1] + blend * (step[1] - track.speed[1]),
        )
    track.score += blend * (score - track.score)
    in_doubt = track.confirmed and track.score < PERSON_SCORE
    track.settled = not (track.stirring or in_doubt) and iou(box, track.box) > _SETTLED_IOU
    track.box, track.seen_at, track.looked_at, track.misses = box, now, now, 0
    track.awaits_recheck = False
    track.patch = background.patch(box) if track.confirmed else None
    if track.stirring:
        gathered = track.evidence + _evidence_of(score) * min(5 * seconds, 2)
        track.evidence = min(max(gathered, 0), 2 * _EVIDENCE_TO_CONFIRM)
    if not track.confirmed and not (differs and track.evidence):
        _unconfirm(track)


def _miss(track: Track, now: float, is_hidden: bool = False) -> None:
    fade_seconds = _HIDDEN_SECONDS if is_hidden else _MISS_SECONDS
    track.score *= math.exp(-min(now - track.looked_at, 5) / fade_seconds)
    track.looked_at, track.settled = now, False
    track.misses += 1


def _unconfirm(track: Track) -> None:
    track.confirmed, track.evidence, track.origin = False, 0, track.box


def _completes_stretch(track: Track) -> bool:
    """Whether a clear person has really moved since `origin`."""
    if track.evidence < _EVIDENCE_TO_CONFIRM or not track.stirring:
        return False
    regrown = not _is_like_in_size(track.box, track.origin)
    return regrown or _travel(track) >= (0.7 if track.confirmed else 0.1)


def _is_like_in_size(box: Box, other: Box) -> bool:
    return 0.75 < box.size / other.size < 1 / 0.75


def _travel(track: Track) -> float:
    """How far from `origin`, in the person's own size."""
    box, origin = track.box, track.origin
    # A box that only stretches moves its centre too, so that part does not count.
    across = abs(box.x - origin.x) - abs(box.width - origin.width) / 2
    down = abs(box.y - origin.y) - abs(box.height - origin.height) / 2
    return max(across, down) / box.size
