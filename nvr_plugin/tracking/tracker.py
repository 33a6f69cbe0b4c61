"""The one tracker. Every change of a track's state is made here.

TENTATIVE  -> CONFIRMED   it looks like a person and shows life; if doubtful, it has travelled too
CONFIRMED  -> STATIONARY  it keeps still and passes a recheck
CONFIRMED  -> TENTATIVE   it fails a recheck: what is boxed is not the person
STATIONARY -> CONFIRMED   its place changes
CONFIRMED  -> LOST        it cannot be found
LOST       -> CONFIRMED   it is found nearby soon, or its look returns
any        -> ENDED       it is seen to leave, or is forgotten
"""

import math
from collections.abc import Collection

from nvr_plugin.tracking.association import associate, predecessor_of
from nvr_plugin.tracking.motion import Motion
from nvr_plugin.tracking.senses import Senses
from nvr_plugin.tracking.track import State, Track
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.boxes import Box, best_overlap, iou, is_covered, shared_area
from nvr_plugin.vision.detections import PERSON_SCORE, Detection, Detections
from nvr_plugin.vision.odds import chance_of, log_odds

# Log odds of a person. Raising one trades missed or late visitors for fewer false ones.
_CLEAR, _DOUBTFUL, _REFUTED = 2.0, 0.8, -1.0
_PLAIN, _GOOD_VERDICT = 2.0, 3.5
_FOLLOW_SCORE = 0.2  # a weaker detection is reported once, and not followed
_CLEAR_SCORE = 0.7
_MISS_ODDS = -3.0  # what a scan that finds nothing adds to a track's history
_HISTORY_SECONDS = 0.5

_LIVELY_SHARE = 0.04  # of a box that moves by itself: a full sign of life
_MOST_LIFE, _LEAST_LIFE = 3.0, -5.0
_LIFE_SINKS_A_SECOND = 0.4
_TRAVEL = 0.35  # in the person's own size
_PRESENT_SHARE, _FILLED_SHARE = 0.08, 0.2  # of a box in the foreground: something, or someone

_SAME_PLACE_IOU = 0.25
_SAME_LOOK, _LIKE_LOOK = 0.85, 0.45
_SETTLE_SECONDS = 1.0
_RECHECK_SECONDS = 2.0
_PARTING_SECONDS, _DOUBLE_SECONDS = 5.0, 1.5
_COAST_SECONDS, _HIDDEN_SECONDS = 0.3, 1.1  # someone unseen is reported for so long
_HIDDEN_SHARE = 0.4
_FIND_AGAIN_SECONDS = 2.5
_REMEMBER_WALKER_SECONDS, _REMEMBER_LOOK_SECONDS = 8.0, 600.0
_REMEMBER_SCENERY_SECONDS = 60.0


class Tracker:
    def __init__(self, weights: TrackWeights = TrackWeights()) -> None:
        self.tracks: list[Track] = []
        self.departed: list[int] = []  # the ids of the people who were just seen to leave
        self._weights, self._next_id = weights, 1
        self._now = self._step = 0.0

    def begin(self, now: float, senses: Senses) -> list[Track]:
        """Start a frame. Returns the tracks that need a scan, the longest waiting first."""
        self._step, self._now, self.departed = now - self._now, now, []
        self.tracks = [track for track in self.tracks if not self._is_over(track)]
        due = []
        for track in self.tracks:
            if senses.background_is_new:
                track.learned_box, track.changed_at = track.box, now
            elif senses.has_changed(track.box):
                track.changed_at = now
            if self._is_due(track):
                due.append(track)
        return sorted(due, key=lambda track: (track.scanned_at, -track.score))

    def update(self, detections: Detections, scanned: Collection[Track], senses: Senses) -> None:
        """Finish the frame. `scanned` are the tracks that would have been found if there."""
        now = self._now
        # A scan for something else may cut through someone at rest, and box half of them.
        resting = {t for t in self.tracks if t not in scanned and t.changed_at < t.scanned_at}
        sought = [track for track in self.tracks if self._can_be_matched(track)]
        pairs = associate(sought, detections, now, senses)
        found, matched = list(detections), set(pairs.values())
        seen = {track: found[index] for track, index in pairs.items() if track not in resting}
        for index, detection in enumerate(found):
            if index not in matched:
                seen[self._new_track(detection.box, senses)] = detection
        for track, detection in seen.items():
            track.move_to(detection, now)
        # The verifier's few answers a frame go first to those whom it has seen least.
        for track in sorted(self.tracks, key=lambda each: (each.verdicts, -each.history)):
            if track.state is State.LOST and track not in seen:
                self._search_for(track, senses)
            elif track in seen:
                self._follow(track, seen[track], senses)
            elif track in scanned:
                self._miss(track, senses)
            if track in seen or track in scanned:
                track.scanned_at = now

    def visible(self) -> list[Track]:
        """The tracks to report."""
        return [
            track
            for track in self.tracks
            if track.is_counted or (track.state is State.TENTATIVE and track.score)
        ]

    def held(self) -> list[Box]:
        """The boxes to keep out of the background: people, and whatever is about to be one."""
        return [
            track.box
            for track in self.tracks
            if track.is_counted or (track.score >= PERSON_SCORE and track.life > 0)
        ]

    def restore(self, track_id: int, box: Box, score: float) -> None:
        """Someone who was counted before a restart, and is again if still there."""
        track = Track(
            track_id, Motion(box), self._now, self._now, box, State.LOST, clear_score=score
        )
        self.tracks.append(track)
        self._next_id = max(self._next_id, track_id + 1)

    def rescale(self, across: float, down: float) -> None:
        for track in self.tracks:
            track.motion.box = track.origin = track.box.scaled(across, down)

    def _new_track(self, box: Box, senses: Senses) -> Track:
        track = Track(self._next_id, Motion(box), self._now, self._now, box, changed_at=self._now)
        if senses.foreground_share(box) < _PRESENT_SHARE or senses.background_is_young:
            track.learned_box = box
        self.tracks.append(track)
        self._next_id += 1
        return track

    def _is_due(self, track: Track) -> bool:
        if track.state is State.LOST:
            return not track.hits  # restored, and so not yet looked for
        waited = self._now - track.scanned_at
        if track.state is State.TENTATIVE and track.misses > 1:
            return waited >= _RECHECK_SECONDS
        is_sure = track.state is State.STATIONARY or (not track.is_counted and track.hits > 2)
        return not is_sure or track.changed_at > track.scanned_at or waited >= _RECHECK_SECONDS

    def _can_be_matched(self, track: Track) -> bool:
        return track.state is not State.LOST or self._now - track.seen_at < _FIND_AGAIN_SECONDS

    def _is_over(self, track: Track) -> bool:
        """Time alone ends no one: after a pause in the frames, a track first gets its scans."""
        unseen = self._now - self._step - track.seen_at
        if track.state is State.LOST:
            has_look = track.look is not None
            return unseen > (_REMEMBER_LOOK_SECONDS if has_look else _REMEMBER_WALKER_SECONDS)
        if track.state is State.TENTATIVE:
            if track.hits == 1 and track.score < _FOLLOW_SCORE:
                return True
            # A poster or a dummy is remembered, so that it cannot start afresh when leaves hide it.
            lifeless_seconds = track.seen_at - track.born_at if track.life < 0 else 0
            patience = _COAST_SECONDS + min(lifeless_seconds, _REMEMBER_SCENERY_SECONDS)
            return track.misses > 0 and unseen > patience
        return track.state is State.ENDED

    def _follow(self, track: Track, detection: Detection, senses: Senses) -> None:
        """The track has a detection in this frame."""
        odds = log_odds(detection.score)
        if track.learned_box and iou(track.learned_box, track.box) < _SAME_PLACE_IOU:
            track.learned_box = None
        if track.state is State.TENTATIVE:
            self._try_to_confirm(track, odds, senses)
        elif track.state is State.LOST:
            if self._is_person(track, odds) > _REFUTED:
                track.state = State.CONFIRMED
        else:
            self._keep(track, odds, senses)
        track.score = chance_of(self._weights.box.weigh(self.evidence(track, odds)))
        if track.score >= _CLEAR_SCORE or not track.clear_score:
            track.clear_score = max(track.score, _CLEAR_SCORE)
        if track.is_counted and track.speed < _TRAVEL:
            if track.state is State.STATIONARY or track.verified_at >= track.changed_at:
                track.score = max(track.score, track.clear_score)
            if track.score >= PERSON_SCORE:
                track.look = senses.look_of(track.box)
        elif track.is_counted:
            track.look = None
        self._add_to_history(track, odds)
        if track.is_counted and detection.score >= _CLEAR_SCORE and track.hits % 3 == 0:
            self._note_clothes(track, senses)

    def _note_clothes(self, track: Track, senses: Senses) -> None:
        others = [each.box for each in self.tracks if each.is_counted and each is not track]
        if others and not best_overlap(track.box, others):
            clothes = senses.clothes_of(track.box)
            track.clothes = (
                clothes if track.clothes is None else 0.7 * track.clothes + 0.3 * clothes
            )

    def evidence(self, track: Track, odds: float) -> TrackEvidence:
        history = track.history if track.hits > 1 else odds
        lifeless = not track.is_counted and track.life < -1
        return TrackEvidence(
            1.0, odds, history, track.verdict, float(track.is_counted), float(lifeless)
        )

    def _is_person(self, track: Track, odds: float) -> float:
        """By appearance alone, so that being counted is never a reason to stay counted."""
        evidence = self.evidence(track, odds)._replace(counted=0.0, lifeless=0.0)
        return self._weights.person.weigh(evidence)

    def _best_case(self, track: Track, odds: float, senses: Senses) -> float:
        """What `_is_person` would be after a good verdict."""
        verdict = _GOOD_VERDICT if senses.has_verifier else 0.0
        return self._is_person(track, odds) + self._weights.person.verdict * (
            verdict - track.verdict
        )

    def _add_to_history(self, track: Track, odds: float) -> None:
        blend = max(-math.expm1(-self._step / _HISTORY_SECONDS), 1 / (track.hits + track.misses))
        track.history += blend * (odds - track.history)

    def _verify(self, track: Track, senses: Senses, every_seconds: float) -> bool:
        """Ask the verifier, unless it has answered too lately. Returns whether it answered."""
        if self._now - track.verified_at < every_seconds:
            return False
        if (verdict := senses.verify(track.box)) is not None:
            track.add_verdict(verdict, self._now)
        return verdict is not None

    def _try_to_confirm(self, track: Track, odds: float, senses: Senses) -> None:
        least_hits = 2 if self._step < _RECHECK_SECONDS else 3  # else two people may pass for one
        if track.hits < least_hits or self._best_case(track, odds, senses) < _DOUBTFUL:
            return
        self._sense_life(track, senses)
        has_travelled = track.travel >= _TRAVEL and track.hits > 2
        needed = _DOUBTFUL if has_travelled else _CLEAR
        if track.life < 1 and not (has_travelled and track.life > 0):
            if track.life < 0 and not track.verdicts and track.score >= PERSON_SCORE:
                self._verify(track, senses, 0)  # once, so that a post's box scores low
            return
        # One more clear person beside others raises no alarm, and is not worth a verdict.
        is_plain = min(odds, track.history) >= _PLAIN and any(t.is_counted for t in self.tracks)
        if senses.has_verifier and not (is_plain and not track.verdicts):
            # Each refusal doubles the wait, so a pet that plays for an hour costs little.
            wait = min(0.1 * 2**track.verdicts, _RECHECK_SECONDS)
            if self._best_case(track, odds, senses) < needed or not self._verify(
                track, senses, wait
            ):
                return
            if self._is_person(track, odds) < needed:
                return
        elif not is_plain and self._is_person(track, odds) < needed:
            return
        track.state = State.CONFIRMED
        if old := predecessor_of(track, self.tracks, self._now):
            track.id, old.state = old.id, State.ENDED
            return
        for other in self.tracks:
            if other.state is State.CONFIRMED and other is not track:
                if shared_area(other.box, track.origin.grown(0.2 * track.box.size)):
                    other.parted_at = self._now

    def _sense_life(self, track: Track, senses: Senses) -> None:
        share = 0.0
        if track.changed_at == self._now:
            # Two tentative boxes that overlap much are one person, and cannot explain each other.
            others = [
                other.box
                for other in self.tracks
                if other.is_counted
                or (other.score >= PERSON_SCORE and iou(other.box, track.box) < _SAME_PLACE_IOU)
            ]
            share = senses.own_movement(track.box, others)
            if senses.view_has_moved(track.box):
                track.origin = track.box
        seconds = min(self._now - track.scanned_at, _RECHECK_SECONDS)
        gained = min(max(share / _LIVELY_SHARE, -1), 1.2) * min(5 * seconds, 1)
        track.life += gained if gained > 0.1 else gained - _LIFE_SINKS_A_SECOND * seconds
        track.life = min(max(track.life, _LEAST_LIFE), _MOST_LIFE)

    def _keep(self, track: Track, odds: float, senses: Senses) -> None:
        """Recheck a counted person who comes to rest, or no longer looks like one."""
        if self._now - track.changed_at >= _SETTLE_SECONDS:
            if track.state is not State.STATIONARY:
                self._settle(track, odds, senses)
            return
        if track.changed_at == self._now:
            track.state = State.CONFIRMED
        in_doubt = max(odds, track.history) < 0
        if in_doubt and self._verify(track, senses, 2 * _COAST_SECONDS):
            if self._is_person(track, odds) < _REFUTED and not self._looks_same(track, senses):
                self._unconfirm(track)

    def _settle(self, track: Track, odds: float, senses: Senses) -> None:
        if senses.has_verifier and track.verified_at <= track.changed_at:
            track.verdicts = 0  # earlier answers were about another picture
            if not self._verify(track, senses, 0):
                return
        was_left_behind = self._now - track.parted_at < _PARTING_SECONDS
        if was_left_behind or not self._is_occupied(track, senses):
            self._unconfirm(track)
        elif self._is_person(track, odds) < _REFUTED and track.verdict < _REFUTED:
            self._unconfirm(track)
        else:
            track.state = State.STATIONARY
            track.motion.stop()

    def _depart(self, track: Track) -> None:
        track.state = State.ENDED
        self.departed.append(track.id)

    def _unconfirm(self, track: Track) -> None:
        track.state, track.life, track.origin, track.look = State.TENTATIVE, 0.0, track.box, None

    def _is_occupied(self, track: Track, senses: Senses, share: float = _PRESENT_SHARE) -> bool:
        """Whether the track's place holds more than the empty scene, as far as can be known."""
        return track.learned_box is not None or senses.foreground_share(track.box) > share

    def _looks_same(self, track: Track, senses: Senses, least: float = _SAME_LOOK) -> bool:
        return track.look is not None and senses.resemblance(track.box, track.look) > least

    def _miss(self, track: Track, senses: Senses) -> None:
        """The track was scanned for, and has no detection."""
        now = self._now
        if track.is_counted and self._is_still_there(track, senses):
            track.stay(now)
            if track.state is State.CONFIRMED and now - track.changed_at >= _SETTLE_SECONDS:
                self._settle(track, track.history, senses)
            return
        track.misses += 1
        self._add_to_history(track, _MISS_ODDS)
        if not track.is_counted:
            track.score = 0.0
            return
        track.state, expected = State.CONFIRMED, track.expected(now)
        in_front = [t.box for t in self.tracks if t.is_counted and t.seen_at == now]
        is_hidden = is_covered(expected, in_front, _HIDDEN_SHARE)
        if is_hidden and now - track.parted_at < _DOUBLE_SECONDS:
            self._depart(track)  # the track that came out of its box was the same person
            return
        patience = _HIDDEN_SECONDS if is_hidden else _COAST_SECONDS
        shown = senses.foreground_share(expected) > _FILLED_SHARE
        track.score = min(track.score, PERSON_SCORE * (1.1 if shown and is_hidden else 0.6))
        if now - track.seen_at > patience:
            track.state, track.score = State.LOST, 0.0
            self._search_for(track, senses)

    def _is_still_there(self, track: Track, senses: Senses) -> bool:
        if not self._is_occupied(track, senses):
            return False
        if self._looks_same(track, senses):
            return True
        others = [t.box for t in self.tracks if t.is_counted and t.seen_at == self._now]
        if track.speed > 2 * _TRAVEL or is_covered(track.box, others, _HIDDEN_SHARE):
            return False
        if not self._is_occupied(track, senses, _FILLED_SHARE):
            return False
        if track.verified_at > track.changed_at or self._now - track.verified_at < _COAST_SECONDS:
            return track.verdict > _DOUBTFUL and not track.misses
        track.verdicts = 0
        if not (self._verify(track, senses, 0) and track.verdict > _DOUBTFUL):
            return False
        track.look = senses.look_of(track.box)
        return True

    def _search_for(self, track: Track, senses: Senses) -> None:
        """See whether a lost person has left, or is back in their place."""
        now, expected = self._now, track.expected(self._now)
        if track.hits and now - track.seen_at < _FIND_AGAIN_SECONDS and senses.is_at_edge(expected):
            if track.speed > _TRAVEL or senses.foreground_share(track.box) < _FILLED_SHARE:
                self._depart(track)
                return
        if track.changed_at <= track.verified_at or (track.hits and track.look is None):
            return
        if any(t.is_counted and iou(t.box, track.box) > _SAME_PLACE_IOU for t in self.tracks):
            return
        if track.hits and not self._looks_same(track, senses, _LIKE_LOOK):
            return
        track.verdicts = 0
        is_verified = self._verify(track, senses, _COAST_SECONDS) and track.verdict > _DOUBTFUL
        if is_verified or self._looks_same(track, senses):
            for other in self.tracks:
                if other.state is State.TENTATIVE and iou(other.box, track.box) > _SAME_PLACE_IOU:
                    other.state = State.ENDED
            track.state, track.learned_box = State.CONFIRMED, track.box
            track.hits, track.look = max(track.hits, 1), senses.look_of(track.box)
            track.stay(now)
