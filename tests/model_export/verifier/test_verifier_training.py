import shutil

import cv2
import numpy as np
import pytest
import torch

from model_export.data.corpus import Label, Sample, labelled
from model_export.training import load_weights
from model_export.verifier import trainer
from model_export.verifier.crops import Crops, Subjects
from model_export.verifier.factorising import factorise, square_convolutions
from model_export.verifier.mining import is_clear_of_people
from model_export.verifier.network import VerifierNetwork, even_out, read_exported
from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.verifier import CLASSES, CROP_SIZE, SHIPPED, Verifier, as_input
from nvr_plugin.vision.boxes import Box
from tests.staging import Camera, Figure


def test_it_trains_and_its_export_is_the_trained_network(
    model_export, data_sets, monkeypatch, tmp_path
):
    torch.set_num_threads(1)
    monkeypatch.setattr(trainer, "pretrained", VerifierNetwork)  # no download
    data = shutil.copytree(data_sets / "yolo", tmp_path / "yolo"), data_sets / "cutouts"
    corpus, run, target = tmp_path / "corpus", tmp_path / "run", tmp_path / "verifier.onnx"
    model_export("prepare", *data, "-o", corpus, "--colour")
    options = "--detector", "verifier", "--minutes", 0.05, "--workers", 0
    assert model_export("train", corpus, "-o", run, *options).exit_code == 0
    assert model_export("export", run, "--detector", "verifier", "-o", target).exit_code == 0
    network, crop = (
        VerifierNetwork(factorised=True).eval(),
        np.load(run / "samples.npy")[:1].astype("f"),
    )
    load_weights(network, run)
    expected = network(torch.from_numpy(crop)).detach().numpy()
    assert np.ptp(expected) > 0
    assert load_network(target, "onnxruntime")(crop) == pytest.approx(
        expected, abs=0.1 * float(np.ptp(expected))
    )


def test_from_straight_above_the_floor_beside_people_is_shown_as_nothing():
    picture = cv2.rectangle(np.full((200, 200, 3), 40, "B"), (20, 20, 50, 50), (255,) * 3, -1)
    still = Sample("still", picture, labelled([(20, 20, 70, 70)], Label.PERSON), from_above=True)
    subjects = Subjects({"door": [still], "places": [Sample("still", picture[80:, 80:] * 3)]}, [])
    floors = [Crops(subjects, seed, top_down=True)._beside_people() for seed in range(20)]
    assert all(each.picture is picture and each.label == Label.THING for each in floors)
    assert all(is_clear_of_people(each.box, still) for each in floors)


def test_the_shipped_file_is_read_back_to_train_on():
    frame, network = Camera().frame(Figure("standing-0", 320, 220, 110)), read_exported(SHIPPED)
    even_out(network)
    for crop in frame[155:285, 275:365], frame[:90, :90]:
        planes = as_input([cv2.merge([cv2.resize(crop, CROP_SIZE)] * 3)])
        logits = network(torch.from_numpy(planes)).detach().numpy()
        assert logits == pytest.approx(load_network(SHIPPED, "onnxruntime")(planes), abs=0.6)


def test_factorising_keeps_filters_that_are_of_low_rank():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(64, 128, 3, 2, 1, bias=False))
    halves = torch.randn(40, 64, 3), torch.randn(128, 40, 3)
    network[0].weight.data = torch.einsum("rch,nrw->nchw", *halves) / 200
    planes = torch.randn(32, 64, 8, 8)
    before = network(planes).detach()
    factorise(network, network, planes.split(16))
    assert not square_convolutions(network)
    assert torch.allclose(network(planes), before, atol=0.01) and before.std() > 0.5


@pytest.mark.parametrize("backend", ["onnxruntime", "opencv"])
def test_the_shipped_one_tells_a_person_from_the_yard(backend):
    verifier, figure = Verifier(backend, "perspective"), Figure("standing-0", 320, 220, 110)
    frame = Camera().frame(figure)
    assert CLASSES[verifier.logits(frame, figure.box).argmax()] == "person"
    assert (
        verifier.person_odds(frame, figure.box)
        > 1
        > 0
        > verifier.person_odds(frame, Box(500, 250, 40, 110))
    )
    assert SHIPPED.stat().st_size < 12e6
