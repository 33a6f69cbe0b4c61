"""`grid`: the finder proposes people in the regions, and the judge looks at each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nvr_plugin.detectors.grid.files import SHIPPED, read_calibration
from nvr_plugin.detectors.grid.networks import GridNetworks
from nvr_plugin.detectors.grid.scoring import evidence, likely_verdict, one_a_person
from nvr_plugin.detectors.model import Model
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.vision.boxes import Box, best_overlap, iou, is_covered
from nvr_plugin.vision.detections import NOTHING, Boxes, Detections, box_array
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.odds import chances_of_all, log_odds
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


_EFFORTS: dict[LensName, Effort] = {
    "perspective": Effort(LIMITS, 8, -0.9),
    # Wedges overlap, and from above the networks are less sure, so more is left to the judge.
    "fisheye": Effort(replace(LIMITS, budget_px=192_000), 16, -1.4),
}


class GridModel(Model):
    uses_verifier = True

    def __init__(self, settings: DetectorSettings, effort: Effort | None = None) -> None:
        folder = settings.model or SHIPPED[settings.lens]
        self._effort = effort or _EFFORTS[settings.lens]
        self.networks, self.limits = GridNetworks(folder, settings.backend), self._effort.limits
        calibration = read_calibration(folder, settings.lens)
        self.box_weights, self.track_weights = np.array(calibration.boxes), calibration.tracks

    def detect(self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]) -> Detections:
        boxes, table = self.candidates(scene, regions, hints)
        if not len(boxes):
            return NOTHING
        return one_a_person(
            Detections(boxes, chances_of_all(table @ self.box_weights)), box_array(hints)
        )

    def candidates(
        self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]
    ) -> tuple[Boxes, np.ndarray]:
        """Every box that may be a person, and the evidence for each."""
        proposals = self._proposals(scene, regions)
        found = [box for box, _ in proposals]
        # The judge looks for whoever the finder missed, unless it would find the one in front.
        doubtful = [
            (box, self._effort.least_logit)
            for box in hints
            if best_overlap(box, found) < _FOUND_IOU and not is_covered(box, found, _BEHIND_SHARE)
        ]
        # It is the dearest step, so it is spared those who are plainly where they were expected.
        spared: list[tuple[Box, float]] = []
        for box, logit in proposals:
            is_plain = logit > _PLAIN_LOGIT and best_overlap(box, scene.known) > _PLAIN_IOU
            (spared if is_plain else doubtful).append((box, logit))
        cap = min(max(round(_JUDGED_A_HINT * len(hints)), self._effort.least_judged), _MAX_JUDGED)
        if len(doubtful) > cap:  # then the finder's word stands for the clearest, and the faintest
            clear = [each for each in doubtful if each[1] > _PLAIN_LOGIT][: len(doubtful) - cap]
            rest = [each for each in doubtful if each not in clear]
            doubtful, spared = rest[:cap], spared + clear + rest[cap:]
        if not doubtful and not spared:
            return NOTHING.boxes, NOTHING.scores
        return self._weighed(scene, doubtful, spared)

    def _proposals(self, scene: Scene, regions: Sequence[Region]) -> list[tuple[Box, float]]:
        """Boxes with the finder's logit, best first."""
        least, background = self._effort.least_logit, scene.background
        found = self.networks.propose(scene, regions, least)[:_MAX_PROPOSALS]
        return [
            (box, logit)
            for box, score in found
            if (logit := log_odds(score)) > least + _STILL_MARGIN
            or not background
            or background.is_young
            or background.foreground_share(box) > _PRESENT_SHARE
        ]

    def _weighed(
        self, scene: Scene, doubtful: list[tuple[Box, float]], spared: list[tuple[Box, float]]
    ) -> tuple[Boxes, np.ndarray]:
        refined = self.networks.refine(scene, [box for box, _ in doubtful]) if doubtful else []
        blended = [_blend(*each, box) for each, (box, _) in zip(doubtful, refined, strict=True)]
        boxes = box_array([box.clipped(scene.size) for box in blended + [b for b, _ in spared]])
        finder = np.array([logit for _, logit in doubtful + spared])
        judge = likely_verdict(finder)
        judge[: len(refined)] = [logit for _, logit in refined]
        kept = boxes[:, 2] * boxes[:, 3] > 1
        return boxes[kept], evidence(boxes, finder, judge, scene.background)[kept]


def _blend(proposal: Box, finder_logit: float, judged: Box) -> Box:
    if finder_logit < AGREED_LOGIT or iou(proposal, judged) < AGREED_IOU:
        return judged
    pairs = zip(judged[:4], proposal[:4], strict=True)
    x, y, width, height = (own + FINDER_SHARE * (other - own) for own, other in pairs)
    return Box(x, y, width, height, judged.angle)
