import json
import shutil

import cv2
import pytest
from click.testing import CliRunner

from model_export.cli import main
from tests.staging import ASSETS, Camera, Figure

PERSON = Figure("standing-0", 160, 100, 80)


@pytest.fixture(scope="session")
def model_export():
    """Runs `model-export` in this process."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def data_sets(tmp_path_factory):
    """One person at `PERSON` in each of the three formats, an empty place, and cut-outs."""
    root, camera = tmp_path_factory.mktemp("data"), Camera((320, 180), detector="motion")
    for name in "yolo/images", "yolo/labels", "voc", "coco":
        (root / name).mkdir(parents=True)
    for name in "yolo/images", "voc", "coco":
        cv2.imwrite(str(root / name / "a.jpg"), camera.frame(PERSON))
    cv2.imwrite(str(root / "yolo/images/nobody.jpg"), camera.frame())
    x, y, width, height, _ = PERSON.box
    left, top, right, bottom = PERSON.box.corners()
    row = f"0 {x / 320} {y / 180} {width / 320} {height / 180}\r\n2 0.1 0.1 0.1 0.1\r\n"
    (root / "yolo/labels/a.txt").write_text(row, "utf-8-sig")
    (root / "voc/a.xml").write_text(
        f"<annotation><object><name>person</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object></annotation>"
    )
    coco = {
        "categories": [{"id": 7, "name": "person"}],
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 7, "bbox": [left, top, width, height]}],
    }
    (root / "coco/all.json").write_text(json.dumps(coco))
    shutil.copytree(ASSETS, root / "cutouts")
    return root
