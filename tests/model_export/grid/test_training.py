import numpy as np
import pytest
import torch

from model_export.data.corpus import Label, read_corpus
from model_export.grid.exporter import read_model
from model_export.grid.losses import decode_cells, losses
from model_export.grid.networks import Grid, unfold
from model_export.grid.tilt import Tilt
from model_export.grid.trainer import batch_of, read_run
from model_export.synthesis.scenes import Mix, Scenes
from model_export.synthesis.stock import Stock
from model_export.training import load_weights, read_checkpoint
from nvr_plugin import open_detector
from nvr_plugin.detectors.grid.files import SHIPPED
from nvr_plugin.detectors.networks import load_network
from tests.staging import Camera, Figure


@pytest.fixture(scope="module")
def run(model_export, data_sets, tmp_path_factory):
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("run")
    data = data_sets / "yolo", data_sets / "cutouts"
    result = model_export("train", *data, "-o", folder, "--minutes", 0.01, "--workers", 0)
    assert result.exit_code == 0, result.output
    assert "training: 100%" in result.output
    return folder


@pytest.fixture(scope="module")
def stock(run):
    return Stock(read_corpus(run / "corpus"))


def test_training_resumes(model_export, run):
    before = read_checkpoint(run)
    minutes = before["seconds"] / 60 + 0.002
    model_export("train", run / "corpus", "-o", run, "--minutes", minutes, "--workers", 0)
    after = read_checkpoint(run)
    assert after["steps"] > before["steps"]
    assert {int(each["step"]) for each in after["optimizer"]["state"].values()} == {after["steps"]}


def test_a_damaged_checkpoint_is_named(model_export, tmp_path):
    (tmp_path / "checkpoint.pt").write_bytes(b"PK not really")
    result = model_export("export", tmp_path, "-o", tmp_path / "model")
    assert result.exit_code == 1
    assert "checkpoint.pt is damaged" in result.output


def test_an_export_is_the_trained_network_and_opens_as_a_detector(model_export, run, tmp_path):
    assert model_export("export", run, "-o", tmp_path).exit_code == 0
    grid, planes = Grid().eval(), torch.randn(3, 2, 64, 48) * 40
    load_weights(grid, run)
    for part in "finder", "judge":
        batch = planes[: 1 if part == "finder" else 3]
        exported = load_network(tmp_path / f"{part}.onnx", "onnxruntime")(batch.numpy())
        assert exported == pytest.approx(getattr(grid, part)(batch).detach().numpy(), abs=0.01)
        assert b".py" not in (tmp_path / f"{part}.onnx").read_bytes()[:3000]
    assert open_detector(model=tmp_path).detect(Camera().frame(), 0).xyxy.shape[1] == 4


@pytest.mark.parametrize(
    ("name", "backend", "tolerance_px"),
    [
        ("finder", "onnxruntime", 0.01),
        ("finder", "opencv", 0.01),
        ("finder.int8", "onnxruntime", 2),
    ],
)
def test_pytorch_and_both_runtimes_give_the_same_boxes(name, backend, tolerance_px):
    grey = Camera().frame(Figure("standing-0", 300, 220, 50))[160:288, 208:400] - np.float32(128)
    planes = np.stack([grey, 0 * grey])[None]
    logits, boxes = decode_cells(
        read_model(SHIPPED["perspective"]).finder(torch.from_numpy(planes)).detach()
    )
    if name.endswith("int8"):
        planes = (planes + 128).transpose(0, 2, 3, 1).astype(np.uint8)
    cells = load_network(SHIPPED["perspective"] / f"{name}.onnx", backend)(planes)
    best = logits.argmax()
    assert boxes[0, best].numpy() == pytest.approx((92, 60, 17, 50), abs=5)
    assert decode_cells(torch.from_numpy(cells))[1][0, best].numpy() == pytest.approx(
        boxes[0, best].numpy(), abs=tolerance_px
    )


def test_the_losses_prefer_the_shipped_model_and_true_labels(stock):
    planes, rows = map(torch.from_numpy, batch_of(Scenes(stock, 0), 16))

    def total(grid, rows):
        torch.manual_seed(0)
        with torch.no_grad():
            return sum(losses(grid, planes, rows).values())

    shipped = read_model(SHIPPED["perspective"])
    assert total(shipped, rows) < 0.7 * total(Grid(), rows)
    assert total(shipped, rows) < 0.7 * total(shipped, rows.flip(0))


def test_scenes_follow_their_seed_and_people_show_in_the_difference(stock):
    mix = Mix(clips=0, stills=0, staged=1, nobody=0, without_background=0)
    first, second = (batch_of(Scenes(stock, 3, mix=mix), 30) for _ in range(2))
    assert np.array_equal(first[0], second[0])
    inside = np.zeros((30, 160, 160), bool)
    for mask, rows in zip(inside, first[1].astype(int), strict=True):
        for left, top, right, bottom, _ in rows[rows[:, 4] == Label.PERSON]:
            mask[top:bottom, left:right] = True
    strength = np.abs(first[0][:, 1] - 128.0)
    assert strength[inside].mean() > 1.5 * strength[~inside].mean()


def test_a_model_gets_its_batch_norms_back_unchanged():
    grid, planes = read_model(SHIPPED["perspective"]), torch.randn(4, 2, 64, 48) * 40
    before = [each(planes).detach().numpy() for each in grid.children()]
    unfold(grid, lambda: [each(planes) for each in grid.children()])
    assert grid.state_dict().keys() == Grid().state_dict().keys()
    for network, expected in zip(grid.eval().children(), before, strict=True):
        assert network(planes).detach().numpy() == pytest.approx(expected, abs=0.01)


def test_a_tilt_moves_boxes_with_the_picture():
    torch.manual_seed(0)
    planes, boxes = torch.zeros(8, 2, 96, 128), torch.tensor([[[90.0, 30, 4, 4]]] * 8)
    planes[..., 28:32, 88:92] = 1
    tilt = Tilt(planes, 0.5)
    moved = tilt.moved(boxes)
    assert moved[:, 0, :2].std(0).min() > 2
    for plane, (x, y, _, _) in zip(tilt.planes, moved[:, 0].tolist(), strict=True):
        assert plane[0, int(y), int(x)] > 0.9
    assert tilt.moved_back(moved).numpy() == pytest.approx(boxes.numpy(), abs=1e-3)


def test_more_classes_leave_the_person_s_outputs_as_they_were(stock):
    grid, planes = read_model(SHIPPED["perspective"]), torch.randn(2, 2, 64, 48) * 40
    before = grid.judge(planes).detach()
    grid.set_classes(4)
    torch.testing.assert_close(grid.judge(planes).detach()[:, :5], before)
    planes, rows = map(torch.from_numpy, batch_of(Scenes(stock, 0), 8))
    rows[..., 4][rows[..., 4] == Label.PERSON] = Label.DOG
    losses(grid, planes, rows)["find"].backward()
    person, *_, car, dog, cat = grid.finder.head.bias.grad.tolist()
    assert dog < 0 <= min(person, car, cat)


@pytest.mark.parametrize("kind", ["grid-ceiling", "grid-top-down"])
def test_the_ceiling_trainer_starts_from_a_model(model_export, run, tmp_path, kind):
    options = "--detector", kind, "--start", SHIPPED["fisheye"], "--workers", 0
    result = model_export("train", run / "corpus", "-o", tmp_path, "--minutes", 0.001, *options)
    assert result.exit_code == 0, result.output
    grid = read_run(tmp_path)
    started = read_model(SHIPPED["fisheye"]).judge.head.weight.detach().numpy()
    assert grid.judge.head.weight.detach().numpy() == pytest.approx(started, abs=0.002)
