import shutil

import cv2

from nvr_plugin.detectors.grid.files import SHIPPED, read_manifest
from tests.staging import Camera, walk
from tests.videos import write_clip


def test_labels_that_disagree_with_the_model_lower_its_scores(model_export, tmp_path):
    camera, figures = Camera(), walk(100, 540, 220, 110, 8)
    frames = [cv2.cvtColor(camera.frame(figure), cv2.COLOR_GRAY2BGR) for figure in figures]
    scores = []
    for labelled in 36, 3:
        rows = [
            (n + 1, 1, *each.box.corners()[:2], *each.box[2:4], 1) for n, each in enumerate(figures)
        ]
        clip = write_clip(tmp_path / f"clip-{labelled}", frames, rows[:labelled])
        model = shutil.copytree(SHIPPED["perspective"], tmp_path / f"model-{labelled}")
        assert model_export("fit", model, clip).exit_code == 0
        assert read_manifest(model).sha256 == read_manifest(SHIPPED["perspective"]).sha256
        fitted = Camera(model=model, min_score=0)
        scores.append([fitted.show(figure) for figure in figures[:9]][-1].confidence.max())
    assert scores[0] > 0.8 and scores[1] < 0.5
