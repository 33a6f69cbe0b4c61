import json

import numpy as np
import pytest

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.identities import Identities
from nvr_plugin.evaluation.presence import Presence, faults_in
from tests.videos import block_box, sliding_block, write_clip


def wandering(seed):
    """Frames of labels, boxes and track ids, with misses, false boxes and swapped ids."""
    random = np.random.default_rng(seed)
    places, tracks = random.uniform(0, 150, (5, 2)), np.arange(5)
    for frame in range(120):
        places += random.normal(0, 3, places.shape)
        if random.random() < 0.1:
            tracks[random.integers(5)] = 10 + frame
        if random.random() < 0.05:
            random.shuffle(tracks)
        rows = [[n, *place, 30, 60, 1] for n, place in enumerate(places) if random.random() < 0.9]
        corners, shown = places + random.normal(0, 4, places.shape), random.random(5) < 0.85
        yield (
            FrameLabels.from_rows(rows),
            np.hstack([corners, corners + np.array([30, 60])])[shown],
            tracks[shown],
        )


# As py-motmetrics 1.4 scores the same frames.
@pytest.mark.parametrize(
    ("seed", "idf1", "switches"), [(0, 0.37394, 31), (1, 0.27573, 36), (2, 0.3308, 34)]
)
def test_identities_agree_with_the_reference(seed, idf1, switches):
    identities = Identities()
    for labels, xyxy, track_ids in wandering(seed):
        identities.add("clip", xyxy, track_ids, labels)
    assert (identities.idf1(), identities.switches) == (pytest.approx(idf1, abs=1e-4), switches)


@pytest.mark.parametrize(
    ("start", "end", "too_few", "too_many"),
    [
        (5, 10, [], []),
        (6.6, 12.9, [], []),
        (6.8, 13.3, [6.6], [13.0, 13.2]),
        (5, 6.1, [9.2, 9.4, 9.6, 9.8], []),
        (3.7, 10, [], [3.8]),
    ],
)
def test_too_few_and_too_many(start, end, too_few, too_many):
    presence = [
        Presence(0, 4, 0, 0),
        Presence(4, 5, 0, 1),
        Presence(5, 10, 1, 1),
        Presence(10, 20, 0, 0),
    ]
    counts = {frame / 5: int(start <= frame / 5 < end) for frame in range(100)}
    assert faults_in(counts, presence, 5) == (too_few, too_many)


def test_slow_frames_get_three_of_them():
    counts = {0: 0, 2: 0, 4: 0, 6: 0, 8: 1}
    assert faults_in(counts, [Presence(0, 10, 1, 1)], 0.5).too_few == [6]


def test_eval_scores_visits_and_confirmed_people_and_thins_clips(cli, tmp_path):
    rows = [(index + 1, 1, *block_box(index), 1) for index in range(10, 40)]
    write_clip(tmp_path / "boxes", sliding_block(), rows)
    for name, most in ("right", 1), ("wrong", 0):
        write_clip(tmp_path / name, sliding_block(), [], labels="none", presence=[[0, 8, 0, most]])

    def groups(*options):
        return json.loads(cli("eval", tmp_path, "--detector", "motion", "--json", *options).stdout)[
            "groups"
        ]

    whole, thinned = groups(), groups("--fps", 1)
    assert (whole["visits"]["right"], whole["visits"]["visits"]) == (0.5, 1)
    assert 0.8 < whole["people"]["idf1"] == whole["people"]["confirmed_f1"] < whole["people"]["f1"]
    assert thinned["people"]["confirmed_f1"] < whole["people"]["confirmed_f1"]
    assert (
        cli("eval", tmp_path, "--detector", "motion", "--at-least", "visits.right=1").exit_code == 1
    )
