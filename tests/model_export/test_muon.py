import torch

from model_export.muon import Muon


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
