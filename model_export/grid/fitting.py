"""Fitting a grid model's calibration: logistic regressions on what it sees in labelled clips."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from nvr_plugin.detectors.grid.files import MANIFEST, Calibration, read_manifest
from nvr_plugin.detectors.grid.model import GridModel
from nvr_plugin.detectors.grid.scoring import BoxWeights, Evidence, Guess
from nvr_plugin.detectors.pipeline import Pipeline
from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.detectors.verifier import Verifier
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import Clip, FrameLabels
from nvr_plugin.evaluation.matching import MIN_IGNORED_SHARE, MIN_IOU, overlaps_of
from nvr_plugin.files import write_atomically
from nvr_plugin.tracking.appearance import Appearance, bounded
from nvr_plugin.tracking.track import Track
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.boxes import Box, corner_array
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.regions import Region
from nvr_plugin.vision.scene import Scene

# Each fit is drawn towards these, so that what the clips hardly show keeps a sensible weight.
_START = Calibration(
    boxes=BoxWeights(prior=-1.5, finder=1.2, judge=0.9, smallness=-0.5, foreground=1.5, ghost=-3),
    tracks=TrackWeights(
        box=TrackEvidence(0, detection=0.7, history=0.3, verdict=0.2, counted=1, lifeless=-0.3),
        person=TrackEvidence(0, detection=0.2, history=0.3, verdict=0.8),
    ),
)
_PULL = 0.004  # towards the start, against a mean loss over all rows
_ON_PERSON_IOU, _ON_PERSON_SHARE = 0.25, 0.6

_Rows = list[tuple[Box, Sequence[float]]]


class _NotingModel(GridModel):
    rows: _Rows

    def candidates(
        self, scene: Scene, regions: Sequence[Region], hints: Sequence[Box]
    ) -> tuple[list[Guess], list[Evidence]]:
        guesses, table = super().candidates(scene, regions, hints)
        rows = zip(guesses, table, strict=True)
        self.rows += [(guess.box, row) for guess, row in rows if not guess.class_id]
        return guesses, table


class _NotingAppearance(Appearance):
    rows: dict[Track, TrackEvidence]

    def evidence(self, track: Track, odds: float) -> TrackEvidence:
        self.rows[track] = super().evidence(track, odds)
        return self.rows[track]


def fit_calibration(folder: Path, clips: Sequence[Clip], lens: LensName) -> Calibration:
    """Tracks are fed by box scores, so they are fitted second. The manifest takes the result."""
    manifest, settings = read_manifest(folder), DetectorSettings(model=folder, lens=lens)
    fitted = _START.model_copy()
    boxes = _watch(clips, settings, fitted)["boxes"]
    if not _has_right_and_wrong(boxes):
        raise InputError("the clips give too little to fit: they need both people and false boxes")
    fitted.boxes = BoxWeights(*_regress(boxes, _START.boxes))
    tables = _watch(clips, settings, fitted)
    fitted.tracks = TrackWeights(
        box=TrackEvidence(*_regress(tables["tracks"], _START.tracks.box)),
        person=TrackEvidence(*_regress(tables["people"], _START.tracks.person)),
    )
    manifest.calibration = fitted
    write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())
    return fitted


def _watch(
    clips: Sequence[Clip], settings: DetectorSettings, calibration: Calibration
) -> dict[str, list[np.ndarray]]:
    """For each kind of weights, a table a clip: rows of evidence, and last whether it was right."""
    tables: dict[str, list[np.ndarray]] = defaultdict(list)
    verifier = Verifier(settings.backend, settings.lens)
    for clip in tqdm(clips, "watching", unit="clip", disable=None):
        model, appearance = _NotingModel(settings), _NotingAppearance(calibration.tracks)
        model.box_weights = calibration.boxes
        pipeline, labels = Pipeline(settings, model, appearance), clip.read_labels()
        found: dict[str, list[list[float]]] = defaultdict(list)
        for number, seconds, picture in clip.frames():
            model.rows, appearance.rows = [], {}
            pipeline.detect(picture, seconds)
            if known := labels.get(number):
                tracks: _Rows = [(track.box, row) for track, row in appearance.rows.items()]
                # Few false tracks ever reach the verifier, so here it is asked about them all.
                people: _Rows = [
                    (
                        track.box,
                        TrackEvidence(*row[:3], bounded(verifier.person_odds(picture, track.box))),
                    )
                    for track, row in appearance.rows.items()
                    if track.hits > 1
                ]
                found["boxes"] += _marked(model.rows, known, must_fit=True)
                found["tracks"] += _marked(tracks, known, must_fit=True)
                found["people"] += _marked(people, known, must_fit=False)
        for name, rows in found.items():
            tables[name] += [np.array(rows)] if rows else []
    return tables


def _marked(rows: _Rows, labels: FrameLabels, must_fit: bool) -> list[list[float]]:
    xyxy = corner_array(box for box, _ in rows)
    overlaps = overlaps_of(xyxy, labels.people)
    fits = overlaps.iou >= (MIN_IOU if must_fit else _ON_PERSON_IOU)
    right = (fits if must_fit else fits | (overlaps.of_smaller > _ON_PERSON_SHARE)).sum(axis=1) > 0
    ignored = (overlaps_of(xyxy, labels.ignored).of_first >= MIN_IGNORED_SHARE).any(axis=1)
    return [[*rows[index][1], right[index]] for index in np.flatnonzero(right | ~ignored)]


def _has_right_and_wrong(tables: Sequence[np.ndarray]) -> bool:
    return bool(tables) and bool(np.ptp(np.vstack(tables)[:, -1]))


def _regress(tables: Sequence[np.ndarray], start: Sequence[float]) -> list[float]:
    """A long clip counts for more than a short one, but far less than in proportion."""
    if not _has_right_and_wrong(tables):
        return list(start)
    evidence, right = np.hsplit(np.vstack(tables), [-1])
    shares = np.concatenate([np.full(len(table), len(table) ** -0.5) for table in tables])
    shares /= shares.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, apart = evidence @ weights, weights - start
        errors = np.logaddexp(0, odds) - right[:, 0] * odds
        slope = (shares * (expit(odds) - right[:, 0])) @ evidence
        return shares @ errors + _PULL * apart @ apart, slope + 2 * _PULL * apart

    return minimize(loss, np.array(start, float), jac=True).x.round(3).tolist()
