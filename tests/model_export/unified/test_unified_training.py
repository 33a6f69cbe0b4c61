import cv2
import numpy as np
import onnx
import pytest
import torch
from torch import nn

from model_export.data.corpus import Label, read_corpus
from model_export.synthesis.batches import reframed
from model_export.synthesis.canvas import Canvas
from model_export.synthesis.company import bring_together, turned
from model_export.synthesis.dice import Dice
from model_export.synthesis.scenes import TrainingScene
from model_export.training import read_checkpoint
from model_export.unified.feed import example_of
from model_export.unified.losses import targets_of, yolo_loss
from model_export.unified.migration import separate_networks
from model_export.unified.networks import FullyConnected, Unified
from nvr_plugin import open_detector
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.detectors.unified import CELLS, SIDE_PX, decode
from tests.staging import Camera, Figure
from tests.videos import block_box, sliding_block, write_clip

# The first two share a cell.
PEOPLE = np.array([[45, 40, 53, 58, 1], [50, 38, 62, 60, 1], [120, 90, 180, 220, 1]], "f")


@pytest.fixture(autouse=True)
def repeatable():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def corners_of(cells):
    found = decode(cells, (SIDE_PX, SIDE_PX))
    return np.array(sorted(box.corners() for box, score in found if score >= 0.5))


def test_the_least_loss_decodes_to_the_labelled_people():
    targets = targets_of(torch.tensor(PEOPLE)[None])
    cells = (0.3 * torch.rand(1, CELLS, CELLS, 11) + 0.1).requires_grad_()
    optimizer = torch.optim.SGD([cells], 0.02)
    for _ in range(200):
        optimizer.zero_grad()
        yolo_loss(cells, targets).backward()
        optimizer.step()
    np.testing.assert_allclose(corners_of(cells.detach().numpy()), PEOPLE[:, :4], atol=0.1)


def test_a_box_in_an_ignored_region_costs_nothing():
    targets = targets_of(torch.tensor([[[0, 0, 45.0, 45, Label.IGNORE]]]))
    inside, outside = torch.zeros(2, 1, CELLS, CELLS, 11)
    inside[0, 1, 1, 4] = outside[0, 3, 3, 4] = 1
    assert (yolo_loss(inside, targets), yolo_loss(outside, targets)) == (0, 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_rectangles_and_targets_stay_on_the_person(seed):
    torch.manual_seed(seed)
    empty = np.full((210, 280), 170, np.uint8)
    picture = cv2.rectangle(empty.copy(), (70, 50, 30, 75), 20, cv2.FILLED)
    scene = TrainingScene(picture, empty, empty, np.array([[70, 50, 100, 125, Label.PERSON]], "f"))
    planes, rows = (torch.tensor(each)[None].float() for each in example_of(scene))
    planes[:, 0] = 170 - planes[:, 0]  # so that what lies beyond the edge is like the floor
    planes, rows = reframed(planes, rows, from_above=seed % 2)
    targets = targets_of(rows)[0].numpy()
    cells = np.concatenate([targets.reshape(CELLS, CELLS, -1), np.ones((CELLS, CELLS, 1))], -1)
    for plane in np.uint8(planes[0] > 75):
        left, top, width, height = cv2.boundingRect(plane)
        drawn = [[left, top, left + width, top + height]]
        np.testing.assert_allclose(corners_of(cells), drawn, atol=2)


@pytest.mark.parametrize("convolutions", [5, 4])
def test_the_plain_network_gives_what_was_trained(convolutions):
    network, planes = Unified(2, {"own": convolutions}), 255 * torch.rand(2, 2, SIDE_PX, SIDE_PX)
    network(planes)  # gives the batch norms something to fold
    for name, parameter in network.named_parameters():
        if parameter.requires_grad and name.endswith(("free", "bias")):
            parameter.data.normal_(0, 1)
    expected = network.eval()(planes)["own"].flatten(1)
    torch.testing.assert_close(network.plain("own")(planes), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("convolutions", [5, 4])
def test_a_checkpoint_of_the_first_release_gives_the_same_network(convolutions):
    body, sizes = nn.Sequential(), (2, 16, 64, 112, 32, 32)
    for index, kernel in enumerate((5, 3, 3, 5, 3)[:convolutions]):
        stride, norm = 1 if index else 2, nn.BatchNorm2d(sizes[index + 1])
        nn.init.normal_(norm.weight)
        body.append(nn.Conv2d(*sizes[index : index + 2], kernel, stride, kernel // 2, bias=False))
        body.extend([norm, *[nn.MaxPool2d(2)] * (index < 4), nn.LeakyReLU(0.1)])
    first, last = FullyConnected(32, 16, 2), FullyConnected(16, 11, 1)
    head = nn.Sequential(first, nn.LeakyReLU(0.1), nn.Dropout(0.01), last)
    name, planes = f"unified-{convolutions}", 255 * torch.rand(2, 2, SIDE_PX, SIDE_PX)
    old = nn.ModuleDict({name: nn.ModuleDict({"body": body, "head": head})})
    body(planes)
    old.eval()
    (network,) = separate_networks(old.state_dict())
    expected = head(body(planes)).permute(0, 2, 3, 1).flatten(1)
    torch.testing.assert_close(network.plain(name)(planes), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("quarters", range(4))
def test_people_of_several_frames_keep_their_boxes_in_a_new_place(quarters):
    def frame(left, top):
        empty = np.full((SIDE_PX, SIDE_PX), 120, np.uint8)
        picture = cv2.rectangle(empty.copy(), (left, top, 30, 50), 220, cv2.FILLED)
        return turned(Canvas(picture, empty, [[left, top, left + 30, top + 50, 1]]), quarters)

    place = Canvas(*np.full((2, SIDE_PX, SIDE_PX), 40, np.uint8))
    bring_together(place, [frame(20, 30), frame(24, 30), frame(150, 100)], Dice(0))
    stats = cv2.connectedComponentsWithStats(np.uint8(place.picture > 130))[2][1:, :4]
    drawn = sorted([left, top, left + wide, top + tall] for left, top, wide, tall in stats.tolist())
    assert len(drawn) == 2  # the second would stand inside the first
    assert drawn == sorted(place.labels()[:, :4].tolist())
    assert (place.background == 40).all()


@pytest.mark.parametrize("convolutions", [5, 4])
def test_the_shipped_networks_have_the_paper_s_layers(convolutions):
    path = SHIPPED_MODELS / "unified" / f"unified-{convolutions}.onnx"
    kinds = [node.op_type for node in onnx.load(path).graph.node]
    assert [kinds.count(kind) for kind in ("Conv", "MaxPool", "Gemm")] == [convolutions, 4, 2]
    assert path.stat().st_size < 4_000_000


def test_a_trained_model_runs_in_a_camera(model_export, data_sets, tmp_path):
    run, model, kind = tmp_path / "run", tmp_path / "model", ("--detector", "unified")
    data = data_sets / "yolo", data_sets / "cutouts"
    trained = model_export("train", *data, "-o", run, *kind, "--minutes", 0.002, "--workers", 0)
    assert trained.exit_code == 0, trained.output
    assert model_export("export", run, "-o", model, *kind).exit_code == 0
    assert sorted(path.name for path in model.iterdir()) == ["unified-4.onnx", "unified-5.onnx"]
    frame = Camera(detector="motion").frame(Figure("standing-0", 160, 100, 80))
    detector = open_detector("unified-4", model=model / "unified-4.onnx")
    assert detector.detect(frame, 0).xyxy.shape[1] == 4


def test_the_paper_s_protocol_also_trains_rgb_only(model_export, tmp_path):
    frames = [each * np.array([1, 1, 0], np.uint8) for each in sliding_block(14)]
    rows = [(index + 1, 1, *block_box(index), 1) for index in range(10, 14)]
    write_clip(tmp_path / "clips" / "a", frames, rows, lens="fisheye")
    recipe = "sets: {room: {folder: clips, whole_frames: true, from_above: true}}"
    (tmp_path / "recipe.yaml").write_text(recipe)
    model_export("prepare", tmp_path / "recipe.yaml", "--colour", "-o", tmp_path / "corpus")
    (samples,) = read_corpus(tmp_path / "corpus").values()
    assert {each.picture.shape for each in samples} == {frames[0].shape[:2]}
    words = "--detector", "unified-paper", "--minutes", 0.002, "--workers", 0
    model_export("train", tmp_path / "corpus", "-o", tmp_path, *words)
    assert read_checkpoint(tmp_path)["model"]["colour.body.0.weight"].shape[1] == 3
