"""The tracker. Every change of a track's state is made here.

TENTATIVE  -> CONFIRMED   it looks like a person and shows life: see `confirmation`
CONFIRMED  -> STATIONARY  it keeps still, and passes a recheck
CONFIRMED  -> TENTATIVE   it fails a recheck: what is boxed is not the person
STATIONARY -> CONFIRMED   its place changes
CONFIRMED  -> LOST        it cannot be found
LOST       -> CONFIRMED   it is soon found nearby, or its look returns
any        -> ENDED       it is seen to leave, or another track takes its id

Cars and pets go through the same states as people. A parked car stays STATIONARY: see `parking`.
"""

from collections.abc import Collection
from dataclasses import dataclass

from nvr_plugin.tracking import naming, parking
from nvr_plugin.tracking.appearance import (
    DOUBTFUL,
    MISS_ODDS,
    REFUTED,
    Appearance,
    add_to_history,
    verify,
)
from nvr_plugin.tracking.association import associate, predecessor_of
from nvr_plugin.tracking.confirmation import TRAVEL, Confirmation
from nvr_plugin.tracking.memory import (
    FILLED_SHARE,
    LIKE_LOOK,
    SAME_PLACE_IOU,
    is_occupied,
    looks_the_same,
    remember,
    shows,
)
from nvr_plugin.tracking.motion import Motion
from nvr_plugin.tracking.scenery import Scenery
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import CLEAR_SCORE, State, Track
from nvr_plugin.vision.boxes import Box, best_overlap, iou, is_covered, shared_area
from nvr_plugin.vision.detections import PERSON_SCORE, Detection, Detections
from nvr_plugin.vision.labels import PERSON, Kind, LabelName
from nvr_plugin.vision.odds import log_odds

_FOLLOW_SCORE = 0.2  # a weaker detection is reported once, and not followed
_HIDDEN_SHARE, _BESIDE_SHARE = 0.4, 0.15  # of a box that another person covers
_HIDDEN_SCORE, _MISSED_SCORE = 0.55, 0.3

_SETTLE_SECONDS = 1.0
_RECHECK_SECONDS = 2.0
_DOUBT_SECONDS = 0.6  # between rechecks of someone who moves, and is detected only faintly
_COAST_SECONDS, _HIDDEN_SECONDS = 0.3, 1.1  # someone unseen is reported for so long
_DOUBLE_SECONDS, _PARTING_SECONDS = 1.0, 5.0  # after a second track came out of someone's box
_FIND_AGAIN_SECONDS = 2.5
_REMEMBER_WALKER_SECONDS, _REMEMBER_LOOK_SECONDS = 8.0, 3600.0
_MAX_LOST = 50


@dataclass
class Ids:
    """One camera's track ids, which all of its trackers draw from."""

    last: int = 0

    def take(self) -> int:
        self.last += 1
        return self.last


class Tracker:
    """Follows one kind of object."""

    def __init__(
        self, appearance: Appearance, kind: Kind = PERSON, ids: Ids | None = None, haste: float = 1
    ) -> None:
        """With `haste`, the view shows everything move so many times faster for its size."""
        self.kind, self._ids, self._pace = kind, ids or Ids(), kind.pace * haste
        self.tracks: list[Track] = []
        self.departed: list[int] = []  # the ids of the people who were just seen to leave
        self._appearance, self._scenery = appearance, Scenery()
        self._confirmation = Confirmation(appearance, self._scenery)
        self._now = self._step = 0.0

    def begin(self, now: float, senses: Senses) -> list[Track]:
        """Start a frame. Returns the tracks that need a scan, the longest waiting first."""
        self._step, self._now, self.departed = now - self._now, now, []
        if not self.tracks:
            return []
        self._forget()
        for track in self.tracks:
            if senses.background_is_new:
                track.learned_box, track.changed_at = track.box, now
            elif senses.has_changed(track.box):
                track.changed_at = now
        return sorted(filter(self._is_due, self.tracks), key=lambda t: (t.scanned_at, -t.score))

    def update(self, detections: Detections, scanned: Collection[Track], senses: Senses) -> None:
        """Finish the frame. `scanned` are the tracks that would have been found if there."""
        if not self.tracks and not len(detections):
            return
        now, sought = self._now, [track for track in self.tracks if self._can_be_matched(track)]
        found = list(detections)
        pairs = associate(sought, found, now, senses)
        # A scan for something else may cut through someone at rest, and box half of them.
        seen = {
            track: index
            for track, index in pairs.items()
            if track in scanned or track.changed_at >= track.scanned_at
        }
        for index in sorted(set(range(len(found))).difference(pairs.values())):
            seen[self._new_track(found[index], senses)] = index
        for track, index in seen.items():
            track.move_to(found[index], now)
            naming.note_detection(track, detections, index)
        # The verifier's few answers a frame go first to those whom it has seen least.
        for track in sorted(self.tracks, key=lambda each: (each.verdicts, -each.history)):
            if track.state is State.ENDED:
                continue
            if track in seen:
                self._follow(track, found[seen[track]], senses)
            elif track.state is State.LOST:
                self._search_for(track, senses)
            elif track in scanned:
                self._miss(track, senses)
            if track in seen or track in scanned:
                track.scanned_at = now

    def visible(self) -> list[Track]:
        """The tracks to report."""
        return [t for t in self.tracks if t.is_counted or (t.state is State.TENTATIVE and t.score)]

    def held(self) -> list[Box]:
        """The boxes to keep out of the background: people, and whatever is about to be one."""
        return [
            t.box
            for t in self.tracks
            if (t.is_counted or (t.score >= PERSON_SCORE and t.life >= 0)) and not t.is_parked
        ]

    def restore(self, track_id: int, box: Box, score: float, label: LabelName) -> None:
        """Someone who was counted before a restart, and is again if still there."""
        track = self._add_track(track_id, box)
        track.state, track.clear_score, track.label = State.LOST, score, label
        self._ids.last = max(self._ids.last, track_id)

    def rescale(self, across: float, down: float) -> None:
        for track in self.tracks:
            track.motion.box = track.origin = track.box.scaled(across, down)

    def _add_track(self, track_id: int, box: Box) -> Track:
        now, kind = self._now, self.kind
        label = kind.labels[0] if len(kind.labels) == 1 else None
        self.tracks.append(
            Track(track_id, Motion(box, self._pace), now, now, box, kind, label=label)
        )
        return self.tracks[-1]

    def _new_track(self, detection: Detection, senses: Senses) -> Track:
        box, now = detection.box, self._now
        track = self._add_track(self._ids.take(), box)
        track.changed_at = now
        if detection.score >= _FOLLOW_SCORE / 2:
            if senses.background_is_young or not is_occupied(track, senses):
                track.learned_box = box
            self._confirmation.begin(track, now)
        return track

    def _is_due(self, track: Track) -> bool:
        if track.state is State.LOST:
            return not track.hits  # restored, and so not yet looked for
        is_idle = not track.is_counted and track.hits > 2 and not track.support
        is_sure = track.state is State.STATIONARY or is_idle
        is_stale = self._now - track.scanned_at >= _RECHECK_SECONDS
        return not is_sure or is_stale or track.changed_at > track.scanned_at

    def _can_be_matched(self, track: Track) -> bool:
        return track.state is not State.LOST or self._now - track.seen_at < _FIND_AGAIN_SECONDS

    def _forget(self) -> None:
        """Time alone ends no one: after a pause in the frames, a track first gets its scans."""
        kept, lost = [], 0
        for track in reversed(self.tracks):
            unseen = self._now - self._step - track.seen_at
            if track.state is State.LOST:
                lost += 1
                patience = (
                    _REMEMBER_WALKER_SECONDS if track.look is None else _REMEMBER_LOOK_SECONDS
                )
                is_over = unseen > patience or lost > _MAX_LOST
            elif track.state is State.TENTATIVE:
                is_faint = track.hits == 1 and track.score < _FOLLOW_SCORE
                is_over = is_faint or (track.misses > 0 and unseen > _COAST_SECONDS)
                if is_over and not self._is_part_of_someone(track):
                    self._scenery.note_failure(track.box, self._now)
            else:
                is_over = track.state is State.ENDED
            if not is_over:
                kept.append(track)
        self.tracks = kept[::-1]

    def _is_part_of_someone(self, track: Track) -> bool:
        people = [t.box for t in self.tracks if t.is_counted or t.score >= CLEAR_SCORE]
        return best_overlap(track.box, people) > 0

    def _people_beside(self, track: Track) -> list[Box]:
        now = self._now
        return [t.box for t in self.tracks if t.is_counted and t.seen_at == now and t is not track]

    def _follow(self, track: Track, detection: Detection, senses: Senses) -> None:
        """The track has a detection in this frame."""
        odds = log_odds(detection.score)
        if track.learned_box and iou(track.learned_box, track.box) < SAME_PLACE_IOU:
            track.learned_box = None
        if track.state is State.TENTATIVE:
            if self._confirmation.is_reached(track, odds, self.tracks, senses, self._now):
                self._confirm(track, senses)
        elif track.state is State.LOST:
            if self._appearance.of_person(track, odds) > REFUTED:
                track.state = State.CONFIRMED
        else:
            self._recheck(track, odds, senses)
        # Scans of the same pixels differ only by noise.
        is_rescan = track.changed_at <= track.scanned_at and track.hits > 1
        steadied = (odds + track.history) / 2 if is_rescan else odds
        track.score = self._appearance.score(track, steadied)
        add_to_history(track, odds, self._step)
        if track.is_counted:
            naming.name(track, senses, self._now)
            if not track.is_parked or track.changed_at < self._now - _SETTLE_SECONDS:
                remember(track, self._people_beside(track), senses)
            is_held = track.state is State.STATIONARY or track.verified_at >= track.changed_at
            is_held |= track.is_parked
            # A weak detection must not hide someone who would be held without any.
            if is_held or (track.score < PERSON_SCORE and self._is_still_there(track, senses)):
                track.score = max(track.score, track.held_score)

    def _confirm(self, track: Track, senses: Senses) -> None:
        track.state, track.rechecked_at = State.CONFIRMED, self._now
        self._scenery.forget(track.origin)
        old = parking.driven_off(track, self.tracks, senses)
        if old := old or predecessor_of(track, self.tracks, self._now):
            track.id, track.label, old.state = old.id, old.label, State.ENDED
            return
        near = track.origin.grown(0.2 * track.box.size)
        for other in self.tracks:
            is_older = other.state is State.CONFIRMED and other.born_at < track.born_at
            if is_older and shared_area(other.box, near):
                other.parted_at = track.parted_at = self._now

    def _recheck(self, track: Track, odds: float, senses: Senses) -> None:
        """Of a counted person who comes to rest, or who no longer looks like one."""
        if track.is_parked:
            track.state = State.STATIONARY
            return
        if self._now - track.changed_at >= _SETTLE_SECONDS:
            if track.state is not State.STATIONARY:
                self._settle(track, odds, senses)
            return
        if track.changed_at == self._now:
            track.state = State.CONFIRMED
        is_due = max(odds, track.history) < 0 and self._now - track.rechecked_at >= _DOUBT_SECONDS
        if is_due and verify(track, senses, self._now):
            track.rechecked_at, is_refuted = self._now, self._appearance.is_refuted(track, odds)
            if is_refuted and not looks_the_same(track, senses):
                self._unconfirm(track)

    def _settle(self, track: Track, odds: float, senses: Senses) -> None:
        # Asked about the same sleeper at every change of light, the verifier would one day err.
        is_new = not shows(track.passed_look, track, senses)
        is_due = is_new and senses.has_verifier and track.verified_at <= track.changed_at
        if is_due and not verify(track, senses, self._now, afresh=True):
            return
        is_alone = not best_overlap(track.box, self._people_beside(track))
        was_left_behind = is_alone and self._now - track.parted_at < _PARTING_SECONDS
        is_refuted = is_new and self._appearance.is_refuted(track, odds)
        if was_left_behind or is_refuted or not is_occupied(track, senses):
            self._unconfirm(track)
        else:
            track.state = State.STATIONARY
            track.motion.stop()
            if is_new:
                track.passed_look = senses.look_of(track.box)
            if self.kind.parks:
                parking.park(track)

    def _unconfirm(self, track: Track) -> None:
        """It starts from nothing."""
        track.state, track.origin, track.look = State.TENTATIVE, track.box, None
        track.life, track.support, track.passed_look = 0.0, 0.0, None

    def _depart(self, track: Track) -> None:
        track.state = State.ENDED
        self.departed.append(track.id)

    def _miss(self, track: Track, senses: Senses) -> None:
        """The track was scanned for, and has no detection."""
        now = self._now
        if track.is_parked:
            if parking.is_still_parked(track, senses, now):
                track.stay(now)
            else:
                self._depart(track)
            return
        if track.is_counted and self._is_still_there(track, senses):
            track.stay(now)
            if track.state is State.CONFIRMED and now - track.changed_at >= _SETTLE_SECONDS:
                self._settle(track, track.history, senses)
            return
        track.misses += 1
        add_to_history(track, MISS_ODDS, self._step)
        if not track.is_counted:
            track.score, track.support = 0.0, track.support / 2
            return
        is_hidden = is_covered(track.expected(now), self._people_beside(track), _HIDDEN_SHARE)
        is_lost = now - track.seen_at > (_HIDDEN_SECONDS if is_hidden else _COAST_SECONDS)
        if (is_hidden or is_lost) and track.seen_at - track.parted_at < _DOUBLE_SECONDS:
            self._depart(track)  # the track that came out of its box was the same person
        elif is_lost:
            track.state, track.score = State.LOST, 0.0
            self._search_for(track, senses)
        else:
            track.state = State.CONFIRMED
            track.score = min(track.score, _HIDDEN_SCORE if is_hidden else _MISSED_SCORE)

    def _is_still_there(self, track: Track, senses: Senses) -> bool:
        """Without a detection: by their look, or else on the verifier's word."""
        if is_occupied(track, senses) and looks_the_same(track, senses):
            return True
        # The verifier's crop would also show anyone beside them.
        is_beside = is_covered(track.box, self._people_beside(track), _BESIDE_SHARE)
        if is_beside or not is_occupied(track, senses, FILLED_SHARE):
            return False
        if track.verified_at <= track.changed_at:
            verify(track, senses, self._now, _COAST_SECONDS, afresh=True)
        if track.verified_at == self._now and track.verdict > DOUBTFUL:
            track.look = senses.look_of(track.box)
            return True
        return (
            track.verdict > DOUBTFUL and not track.misses and track.verified_at > track.seen_at - 1
        )

    def _search_for(self, track: Track, senses: Senses) -> None:
        """See whether a lost person has left, or is back in their place."""
        now, was_followed = self._now, track.hits > 0
        if was_followed and now - track.seen_at < _FIND_AGAIN_SECONDS:
            is_gone = track.speed > TRAVEL or senses.foreground_share(track.box) < FILLED_SHARE
            if is_gone and senses.is_at_edge(track.expected(now)):
                self._depart(track)
                return
        if track.changed_at <= track.verified_at or now - track.verified_at < _COAST_SECONDS:
            return
        if was_followed and not looks_the_same(track, senses, LIKE_LOOK):
            return
        if best_overlap(track.box, [t.box for t in self.tracks if t.is_counted]) > SAME_PLACE_IOU:
            return
        is_verified = verify(track, senses, now, afresh=True) and track.verdict > DOUBTFUL
        if is_verified or (looks_the_same(track, senses) and is_occupied(track, senses)):
            for other in self.tracks:
                if other.state is State.TENTATIVE and iou(other.box, track.box) > SAME_PLACE_IOU:
                    other.state = State.ENDED
            track.state, track.learned_box = State.CONFIRMED, track.box
            track.hits, track.look = max(track.hits, 1), senses.look_of(track.box)
            track.stay(now)
