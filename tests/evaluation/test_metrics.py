import numpy as np
import pytest

from nvr_plugin.evaluation.clips import FrameLabels
from nvr_plugin.evaluation.metrics import Figures, Tally, mean_figures


def corners(xywh):
    xywh = np.array(xywh, float).reshape(-1, 4)
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def test_a_person_is_matched_once_and_ignored_regions_excuse_only_misses():
    tally = Tally()
    rows = [
        [1, 0, 0, 10, 20, 1],
        [2, 100, 0, 10, 20, 1],
        [3, 200, 0, 9, 9, 1],
        [-1, 90, 0, 50, 50, 0],
    ]
    boxes = {
        0.9: (0, 0, 10, 20),  # a hit
        0.8: (1, 0, 10, 20),  # the same person again
        0.7: (100, 0, 10, 20),  # a hit, though inside the ignored region
        0.6: (135, 0, 10, 10),  # half inside it
        0.55: (136, 0, 10, 10),  # less than half inside it
        0.3: (200, 0, 9, 9),  # a hit that counts for AP only
        0.01: (300, 0, 9, 9),
    }
    tally.add_boxes(corners([*boxes.values()]), np.array([*boxes]), FrameLabels.from_rows(rows))
    figures = tally.figures()
    assert tally.hits == [True, False, True, False, True]
    assert figures.ap50 == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    assert (figures.precision, figures.recall, figures.fppi) == pytest.approx((0.5, 2 / 3, 2))
    assert figures.f1 == pytest.approx(4 / 7)


def test_finding_nobody_scores_zero_and_an_empty_scene_has_no_ap():
    busy, empty = Tally(), Tally()
    busy.add_boxes(corners([]), np.array([]), FrameLabels.from_rows([[1, 0, 0, 9, 9, 1]]))
    empty.add_boxes(corners([0, 0, 9, 9]), np.array([0.9]), FrameLabels.from_rows([]))
    assert busy.figures() == Figures(0, 0, 0, 0, 0)
    assert empty.figures() == Figures(None, None, None, None, 1, 0)
    assert mean_figures([busy.figures(), empty.figures()]) == Figures(0, 0, 0, 0, 0.5, 0)


@pytest.mark.parametrize("seed", range(5))
def test_ap_agrees_with_pycocotools(seed):
    random = np.random.default_rng(seed)
    tally, truth, found = Tally(), [], []
    for frame in range(40):
        boxes = random.uniform((0, 0, 20, 40), (200, 100, 50, 100), (random.integers(6), 4))
        counts = random.random(len(boxes)) > 0.2
        guesses = np.repeat(boxes, 2, axis=0) + random.normal(0, 5, (2 * len(boxes), 4))
        scores = random.uniform(0.05, 1, len(guesses))
        rows = [[-1, *box, count] for box, count in zip(boxes, counts, strict=True)]
        tally.add_boxes(corners(guesses), scores, FrameLabels.from_rows(rows))
        truth += [{"image_id": frame, "bbox": row[1:5], "iscrowd": int(not row[5])} for row in rows]
        found += [
            {"image_id": frame, "bbox": box.tolist(), "score": score}
            for box, score in zip(guesses, scores, strict=True)
        ]
    expected = coco_ap50(truth, found, frames=40)
    assert 0.2 < expected < 0.9
    assert tally.figures().ap50 == pytest.approx(expected, abs=2e-4)


def coco_ap50(truth, found, frames):
    coco = pytest.importorskip("pycocotools.coco")
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    labels = coco.COCO()
    labels.dataset = {
        "info": {},
        "images": [{"id": frame} for frame in range(frames)],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": number, "category_id": 1, "area": 1, **each}
            for number, each in enumerate(truth, start=1)
        ],
    }
    labels.createIndex()
    boxes = labels.loadRes([{"category_id": 1, **each} for each in found])
    evaluation = cocoeval.COCOeval(labels, boxes, "bbox")
    evaluation.params.iouThrs = np.array([0.5])
    evaluation.params.recThrs = np.linspace(0, 1, 10_001)  # fine enough to be the exact area
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][0, :, 0, 0, -1].mean()
