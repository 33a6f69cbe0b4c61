import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from model_export.data.ceiling import turned_upright
from model_export.data.clips import write_labelled_clip
from model_export.data.corpus import Label, Sample, labelled, read_corpus
from model_export.data.labelling import mended
from model_export.data.teachers import KINDS
from model_export.synthesis.stock import Stock
from nvr_plugin.cli.demo import CLIP
from nvr_plugin.evaluation.clips import read_clip
from tests.model_export.conftest import PERSON


@pytest.mark.parametrize("name", ["yolo", "voc", "coco"])
def test_each_format_gives_the_same_box(model_export, data_sets, tmp_path, name):
    assert model_export("prepare", data_sets / name, "-o", tmp_path).exit_code == 0
    boxes = np.vstack([sample.of(Label.PERSON) for sample in read_corpus(tmp_path)[name]])
    assert boxes == pytest.approx(np.array([PERSON.box.corners()]), abs=0.1)


def test_a_clip_brings_its_real_foreground(model_export, tmp_path):
    clip = tmp_path / "clips" / "yard"
    clip.mkdir(parents=True)
    shutil.copy(CLIP, clip / "video.mp4")
    (clip / "clip.json").write_text(json.dumps({"fps": 5, "labels": "none"}))
    model_export("prepare", clip.parent, "-o", tmp_path / "corpus")
    samples = read_corpus(tmp_path / "corpus")["clips"]
    assert len(samples) == read_clip(clip).frame_count
    assert np.ptp(samples[0].difference) < 3
    assert max(np.ptp(sample.difference) for sample in samples) > 60
    assert any(len(sample.of(Label.IGNORE)) for sample in samples)


def test_an_unlabelled_ceiling_clip_is_cut_into_pieces_for_a_teacher(model_export, tmp_path):
    clip = tmp_path / "clips" / "hall"
    clip.mkdir(parents=True)
    shutil.copy(CLIP, clip / "video.mp4")
    (clip / "clip.json").write_text(json.dumps({"fps": 5, "labels": "none", "lens": "fisheye"}))
    assert model_export("prepare", clip.parent, "-o", tmp_path / "corpus").exit_code == 0
    samples = read_corpus(tmp_path / "corpus")["clips"]
    assert {(each.picture.shape, each.trust) for each in samples} == {((224, 224), "good")}
    assert all(len(each.of(Label.IGNORE)) for each in samples)


def test_a_piece_of_a_still_keeps_the_regions_to_ignore():
    masks = cv2.rectangle(np.zeros((400, 400), np.uint8), (180, 60, 40, 60), 1, cv2.FILLED)
    boxes = np.array([[180, 60, 220, 120, Label.PERSON], [230, 70, 260, 110, Label.IGNORE]], "f")
    still = Sample("still", masks * 200, boxes, masks=masks, from_above=True)
    ((piece,),) = turned_upright({"door": [still]}).values()
    zoom = 224 / 180
    expected = 112 + zoom * np.array([[30, -20, 60, 20]])
    assert piece.of(Label.IGNORE) == pytest.approx(expected, abs=0.5)


def test_pixels_in_a_yolo_file_are_refused_by_name(model_export, data_sets, tmp_path):
    folder = shutil.copytree(data_sets / "yolo", tmp_path / "yolo")
    (folder / "labels/a.txt").write_text("0 160 100 26 80")
    result = model_export("prepare", folder, "-o", tmp_path / "corpus")
    assert result.exit_code == 1
    assert "a.jpg" in result.output
    assert "fractions" in result.output


@pytest.mark.parametrize(("trust", "unseen"), [("good", Label.PERSON), ("noisy", Label.IGNORE)])
def test_a_teacher_adds_people_and_doubts_only_noisy_labels(trust, unseen):
    sample = Sample("still", np.zeros((9, 9), "B"), labelled([[0, 0, 10, 30]], Label.PERSON), trust)
    found = teacher_rows((50, Label.PERSON, 0.99), (100, Label.PERSON, 0.5), (200, Label.THING, 1))
    labels = {row[0]: row[4] for row in mended(sample, found).tolist()}
    assert labels == {0: unseen, 50: Label.PERSON, 100: Label.IGNORE, 200: Label.THING}


def test_a_teacher_names_cars_and_pets_even_where_nobody_is_known_to_be():
    sample = Sample("clip", np.zeros((9, 9), "B"), trust="exact")
    found = teacher_rows((0, Label.PERSON, 0.99), (50, Label.CAR, 0.99), (100, Label.DOG, 0.5))
    labels = {row[0]: row[4] for row in mended(sample, found).tolist()}
    assert labels == {50: Label.CAR, 100: Label.MOVER}


def test_rendered_pets_are_cut_outs_of_their_own_label(model_export, tmp_path):
    assert model_export("render", "pets", tmp_path, "--count", 2).exit_code == 0
    (tmp_path / "recipe.yaml").write_text("sets: {cats: {folder: cat, cutouts: cat}}")
    model_export("prepare", tmp_path / "recipe.yaml", "-o", tmp_path / "corpus")
    stock = Stock(read_corpus(tmp_path / "corpus"))
    assert (len(stock.objects[Label.CAT]), len(stock.rendered), len(stock.places)) == (2, 0, 0)


def test_a_still_from_above_gives_upright_boxes_by_its_outlines():
    masks = cv2.rectangle(np.zeros((400, 400), "B"), (300, 190, 60, 20), 1, cv2.FILLED)
    boxes = labelled([[300, 190, 360, 210]], Label.PERSON)
    still = Sample("still", masks * 200, boxes, masks=masks, from_above=True)
    ((piece,),) = turned_upright({"ceiling": [still]}).values()
    left, top, right, bottom = piece.of(Label.PERSON)[0]
    assert (bottom - top) / (right - left) == pytest.approx(3, abs=0.2)
    assert piece.picture[piece.masks == 1].mean() > 180


def teacher_rows(*seen):
    return np.array(
        [
            [left, 0, left + 10, 30, *(score * (kind == label) for kind in KINDS)]
            for left, label, score in seen
        ],
        np.float32,
    )


def test_a_version_1_corpus_opens_and_packing_resumes_on_it(model_export, data_sets, tmp_path):
    corpus = shutil.copytree(Path(__file__).parents[2] / "stored" / "corpus-1", tmp_path / "corpus")
    receipt = corpus / "yolo.packed"
    receipt.write_text(receipt.read_text().replace("FOLDER", str(data_sets / "yolo")))
    assert model_export("prepare", data_sets / "yolo", "-o", corpus).exit_code == 0
    person, nobody = read_corpus(corpus)["yolo"]
    assert person.of(Label.PERSON)[0] == pytest.approx(PERSON.box.corners(), abs=0.1)
    assert nobody.shows_nobody and not person.from_above


def test_clothing_gives_each_person_and_their_clothes_alone(model_export, tmp_path):
    folder = tmp_path / "ccp"
    for name in "photos", "annotations/pixel-level":
        (folder / name).mkdir(parents=True)
    parts = np.zeros((200, 100), np.uint8)
    parts[20:60, 40:60], parts[60:180, 20:80] = 1, 2
    savemat(folder / "label_list.mat", {"label_list": np.array([["null", "skin", "coat"]], object)})
    savemat(folder / "annotations/pixel-level/1.mat", {"groundtruth": parts})
    cv2.imwrite(str(folder / "photos/1.jpg"), parts * 99)
    assert model_export("prepare", folder, "-o", tmp_path / "corpus").exit_code == 0
    person, coat = read_corpus(tmp_path / "corpus")["ccp"]
    assert (person.picture.shape, len(person.boxes)) == ((160, 60), 0)
    assert coat.of(Label.THING).tolist() == [[0, 0, 60, 120]]


def test_a_teachers_boxes_make_a_clip(tmp_path):
    rows = teacher_rows((10, Label.PERSON, 0.99), (200, Label.PERSON, 0.5))
    teacher = SimpleNamespace(find=lambda pictures, side_px: [rows])
    write_labelled_clip(CLIP, tmp_path / "clip", teacher, every=4, start_seconds=1)
    clip = read_clip(tmp_path / "clip")
    labels = clip.read_labels()
    assert (clip.labels, clip.frame_count) == ("model", len(list(clip.frames())))
    assert (labels[5].people.tolist(), len(labels[5].ignored)) == ([[10, 0, 20, 30]], 1)
