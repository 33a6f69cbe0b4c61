import numpy as np
import torch

from model_export.muon import Muon
from model_export.training import Run, fit, inner_weights, read_checkpoint


def test_it_steps_as_pytorch_s_does_on_the_same_weights_as_a_matrix():
    torch.manual_seed(0)
    start = torch.randn(16, 8, 3, 3)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.flatten(1).clone())
    muon = Muon([ours], weight_decay=0.05)
    muon.param_groups[0]["lr"] = 0.1
    reference = torch.optim.Muon([theirs], 0.1, 0.05, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(4, *start.shape):
        ours.grad, theirs.grad = gradient, gradient.flatten(1).clone()
        muon.step()
        reference.step()
    assert (ours - start).std() > 0.04
    torch.testing.assert_close(ours.flatten(1), theirs, atol=0.005, rtol=0)


def test_a_run_that_began_without_it_resumes_with_it(tmp_path):
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 4, 3, bias=False), torch.nn.BatchNorm2d(4))

    def losses(planes):
        return {"all": (model(planes) - planes[:, :1, 1:-1, 1:-1]).square().mean()}

    def batches(seed):
        while True:
            yield [np.random.default_rng(seed).random((2, 2, 5, 5), np.float32)]

    fit(model, losses, batches, Run(tmp_path, 0.001))
    first = read_checkpoint(tmp_path)
    fit(
        model,
        losses,
        batches,
        Run(tmp_path, first["seconds"] / 60 + 0.001),
        orthogonal=inner_weights(model),
    )
    last = read_checkpoint(tmp_path)
    assert last["steps"] > first["steps"]
    assert last["optimizer"]["state"][0]["step"] == first["steps"]  # AdamW no longer moves it
