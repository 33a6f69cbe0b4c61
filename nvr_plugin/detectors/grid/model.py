"""`grid`: the finder proposes objects in the regions, and the judge looks at each."""

from collections.abc import Sequence
from dataclasses import replace
from operator import mul
from typing import NamedTuple

from nvr_plugin.detectors.grid.files import SHIPPED, SHIPPED_FOR_OBJECTS, read_calibration
from nvr_plugin.detectors.grid.networks import GridNetworks
from nvr_plugin.detectors.grid.scoring import (
    LEAST_SCORE,
    Evidence,
    Guess,
    evidence,
    likely_verdict,
    one_an_object,
)
from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.boxes import Box, best_overlap, iou, is_covered
from nvr_plugin.vision.detections import NOTHING, Detections
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scales import FixedScales, ScanLimits
from nvr_plugin.vision.scene import Scene

LIMITS = ScanLimits(
    person_px=52,
    spread=3,
    budget_px=96_000,
    tile_px=320,
    margin_px=11,
    overhead_px=8000,
    blob_over_smallest=1.5,
    fixed=FixedScales(swept_px=15, moving_px=30),
)

# Where both networks mean the same person, a box between theirs is better than either.
AGREED_LOGIT, AGREED_IOU, FINDER_SHARE = -0.5, 0.6, 0.4

_MAX_PROPOSALS = 100
_JUDGED_A_HINT, _MAX_JUDGED = 1.25, 64
_STILL_MARGIN = 0.5  # what more is asked of a proposal with no foreground, such as a post
_PRESENT_SHARE = 0.05
_FOUND_IOU, _BEHIND_SHARE = 0.35, 0.6
_PLAIN_LOGIT, _PLAIN_IOU = 0.3, 0.6


class Effort(NamedTuple):
    limits: ScanLimits
    least_judged: int  # the cap on judged proposals a frame, which rises with the hints
    least_logit: float  # of a proposal; lowering it finds few more people, for much more judging
    least_score: float = LEAST_SCORE  # of a box that the tracker gets


_EFFORTS: dict[LensName, Effort] = {
    "perspective": Effort(LIMITS, 8, -0.9),
    # Wedges overlap, and from above the networks are less sure, so more is left to the judge.
    "fisheye": Effort(replace(LIMITS, budget_px=192_000), 16, -1.4),
    # People are large, and finer scales would find their heads and feet. They are fast too, so
    # the track of a faint box ahead of someone would take them from their own.
    "top-down": Effort(replace(LIMITS, fixed=FixedScales(swept_px=6, moving_px=12)), 16, -1.4, 0.4),
}


class GridModel(Model):
    uses_verifier = True

    def __init__(self, settings: DetectorSettings, effort: Effort | None = None) -> None:
        has_objects = settings.objects != ["person"] and settings.lens == "perspective"
        folder = settings.model or (SHIPPED_FOR_OBJECTS if has_objects else SHIPPED[settings.lens])
        self._effort = effort or _EFFORTS[settings.lens]
        self.networks = GridNetworks(folder, settings.backend, settings.objects)
        self.labels, self.limits = self.networks.labels, self._effort.limits
        calibration = read_calibration(folder, settings.lens)
        self.box_weights, self.track_weights = calibration.boxes, calibration.tracks

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        guesses, table = self.candidates(scene, regions, hints)
        if not guesses:
            return NOTHING
        odds = [sum(map(mul, row, self.box_weights)) for row in table]
        return one_an_object(guesses, odds, hints, self._effort.least_score)

    def candidates(
        self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]
    ) -> tuple[list[Guess], list[Evidence]]:
        """Every box that may be an object, and the evidence for each."""
        proposals = self._proposals(scene, regions)
        found = [each.box for each in proposals]
        # The judge looks for whoever the finder missed, unless it would find the one in front.
        doubtful = [
            Guess(box, self._effort.least_logit)
            for box in hints
            if best_overlap(box, found) < _FOUND_IOU and not is_covered(box, found, _BEHIND_SHARE)
        ]
        # It is the dearest step, so it is spared those who are plainly where they were expected.
        spared: list[Guess] = []
        for each in proposals:
            is_plain = (
                each.logit > _PLAIN_LOGIT and best_overlap(each.box, scene.known) > _PLAIN_IOU
            )
            (spared if is_plain else doubtful).append(each)
        cap = min(max(round(_JUDGED_A_HINT * len(hints)), self._effort.least_judged), _MAX_JUDGED)
        if len(doubtful) > cap:  # then the finder's word stands for the clearest, and the faintest
            clear = [each for each in doubtful if each.logit > _PLAIN_LOGIT][: len(doubtful) - cap]
            rest = [each for each in doubtful if each not in clear]
            doubtful, spared = rest[:cap], spared + clear + rest[cap:]
        return self._weighed(scene, doubtful, spared)

    def _proposals(self, scene: Scene, regions: Sequence[Region]) -> list[Guess]:
        """The finder's, best first."""
        least, background = self._effort.least_logit, scene.background
        return [
            each
            for each in self.networks.propose(scene, regions, least)[:_MAX_PROPOSALS]
            if each.logit > least + _STILL_MARGIN
            or not background
            or background.is_young
            or background.foreground_share(each.box) > _PRESENT_SHARE
        ]

    def _weighed(
        self, scene: Scene, doubtful: list[Guess], spared: list[Guess]
    ) -> tuple[list[Guess], list[Evidence]]:
        verdicts = self.networks.refine(scene, [each.box for each in doubtful]) if doubtful else []
        verdicts += [Guess(box, likely_verdict(logit), class_id) for box, logit, class_id in spared]
        guesses, rows = [], []
        for proposal, (box, logit, class_id) in zip(doubtful + spared, verdicts, strict=True):
            if box is not proposal.box:
                box = _blend(proposal.box, proposal.logit, box)
            if (box := box.clipped(scene.size)).area > 1:
                guesses.append(Guess(box, logit, class_id))
                rows.append(evidence(box, proposal.logit, logit, scene.background))
        return guesses, rows


def _blend(proposal: Box, finder_logit: float, judged: Box) -> Box:
    if finder_logit < AGREED_LOGIT or iou(proposal, judged) < AGREED_IOU:
        return judged
    pairs = zip(judged, proposal, strict=True)
    x, y, width, height, _ = [own + FINDER_SHARE * (other - own) for own, other in pairs]
    return Box(x, y, width, height, judged.angle)
