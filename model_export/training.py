"""The training loop of every network: it runs for a set time, and resumes from its checkpoint."""

import math
import pickle
import random
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from tqdm import tqdm

from model_export.muon import Muon
from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing

CHECKPOINT = "checkpoint.pt"
FORMAT_VERSION = 1

_SAVE_EVERY_SECONDS = 30
_WARM_UP_SHARE = 0.03
_LONGEST_STEP_SECONDS = 5
_ECHOED_BYTES = 8e9
_WEIGHT_DECAY = 0.05

Batches = Callable[[int], Iterator[Sequence[np.ndarray]]]  # an endless supply, from a seed


@dataclass(frozen=True)
class Run:
    folder: Path
    minutes: float
    workers: int = 0  # processes that make scenes; 0 makes them in this one
    seed: int = 0
    start: Path | None = None  # another run's folder, whose weights this one starts from
    rate: float | None = None  # the highest learning rate, in place of the trainer's own


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def read_checkpoint(folder: Path) -> dict[str, Any]:
    path = folder / CHECKPOINT
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise InputError(f"{folder} holds no {CHECKPOINT}") from None
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
        raise InputError(f"{path} is damaged") from None
    if checkpoint.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is not a checkpoint of this release")
    return checkpoint


def load_weights(model: nn.Module, folder: Path) -> None:
    try:
        model.load_state_dict(read_checkpoint(folder)["model"])
    except RuntimeError:
        raise InputError(f"{folder} holds the checkpoint of another network") from None


def fit(
    model: nn.Module,
    losses: Callable[..., dict[str, Tensor]],
    batches: Batches,
    run: Run,
    learning_rate: float = 3e-3,
    echoes: int = 0,
    orthogonal: Sequence[nn.Parameter] = (),
    fixed_norms: bool = False,
) -> None:
    """Minimise the sum of `losses(*batch)`, with a learning rate that falls as time runs out.

    A GPU outruns the making of scenes, so up to `echoes` earlier batches follow each new one.
    The `orthogonal` convolution weights learn by Muon, and all others by AdamW. With
    `fixed_norms`, batch norms keep their statistics, which small batches would only spoil.
    """
    device = best_device()
    torch.backends.cudnn.benchmark = True
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for norm in (each for each in model.modules() if isinstance(each, nn.BatchNorm2d)):
        norm.train(not fixed_norms)
    optimizer = _optimizer(model)
    optimizers = [Muon(orthogonal, _WEIGHT_DECAY), optimizer] if orthogonal else [optimizer]
    seconds, steps = 0.0, 0
    if (run.folder / CHECKPOINT).exists():
        load_weights(model, run.folder)
        saved = read_checkpoint(run.folder)
        optimizer.load_state_dict(saved["optimizer"])
        seconds, steps = saved["seconds"], saved["steps"]
    run.folder.mkdir(parents=True, exist_ok=True)
    total, saved_at = run.minutes * 60, seconds
    if seconds >= total:
        return
    feed = DataLoader(
        _Feed(batches, run.seed * 10**9 + steps * 100),
        batch_size=None,
        num_workers=run.workers,
        # Forked workers share the corpus; any other kind would each be sent a copy.
        multiprocessing_context="fork" if run.workers and sys.platform == "linux" else None,
        pin_memory=device.type == "cuda",
    )
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s{postfix}"
    with tqdm(None, "training", total, initial=seconds, bar_format=layout, mininterval=2) as bar:
        last, means = time.monotonic(), dict[str, Tensor]()
        for batch in _echoed(feed, echoes, device):
            parts = losses(*batch)
            model.zero_grad()
            torch.stack([*parts.values()]).sum().backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            for each in optimizers:
                for group in each.param_groups:
                    group["lr"] = (run.rate or learning_rate) * _schedule(seconds / total)
                each.step()
            means = {n: means.get(n, v).detach().lerp(v.detach(), 0.02) for n, v in parts.items()}
            # Compiling and tuning make a GPU's first steps very slow, and are not training.
            elapsed, last = min(time.monotonic() - last, _LONGEST_STEP_SECONDS), time.monotonic()
            seconds, steps = seconds + elapsed, steps + 1
            if steps % 20 == 1:
                shown = {name: f"{float(mean):.3f}" for name, mean in means.items()}
                bar.set_postfix(shown | {"steps": str(steps)}, refresh=False)
            bar.update(min(seconds, total) - bar.n)
            if seconds >= min(total, saved_at + _SAVE_EVERY_SECONDS):
                _save(run.folder, model, optimizer, seconds, steps)
                saved_at = seconds
            if seconds >= total:
                break


def compiled(losses: Callable[..., dict[str, Tensor]]) -> Callable[..., dict[str, Tensor]]:
    """On a GPU, small networks spend most of their time between operations unless compiled."""
    return torch.compile(losses, dynamic=False) if best_device().type == "cuda" else losses


def inner_weights(model: nn.Module) -> list[nn.Parameter]:
    """Those that suit Muon: of convolutions that a batch norm follows."""
    layers = [each for each in model.modules() if isinstance(each, nn.Conv2d) and each.bias is None]
    return [cast(nn.Parameter, each.weight) for each in layers]


def mixed_precision() -> torch.autocast:
    """bfloat16 where the processor has it; elsewhere it would be many times slower."""
    device = best_device().type
    fast = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=fast)


class _Feed(IterableDataset):
    def __init__(self, batches: Batches, seed: int) -> None:
        self._batches, self._seed = batches, seed

    def __iter__(self) -> Iterator[Sequence[np.ndarray]]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        return self._batches(self._seed + (worker.id if worker else 0))


def _echoed(
    feed: Iterable[Sequence[Tensor]], echoes: int, device: torch.device
) -> Iterator[list[Tensor]]:
    """New batches, and earlier ones while the next is not ready."""
    batches, recent = iter(feed), deque[list[Tensor]]()
    if not echoes:
        yield from ([each.to(device) for each in batch] for batch in batches)
    with ThreadPoolExecutor(1) as fetcher:
        coming = fetcher.submit(next, batches)
        while True:
            batch, coming = coming.result(), fetcher.submit(next, batches)
            recent.append([each.to(device, non_blocking=True) for each in batch])
            if len(recent) * batch[0].nbytes > _ECHOED_BYTES:
                recent.popleft()
            yield recent[-1]
            for _ in range(echoes):
                if not coming.done():
                    yield random.choice(recent)


def _optimizer(model: nn.Module) -> torch.optim.Optimizer:
    own = list(model.parameters())
    groups = [
        {"params": [each for each in own if each.ndim > 1], "weight_decay": _WEIGHT_DECAY},
        {"params": [each for each in own if each.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def _schedule(share: float) -> float:
    return min(1.0, 0.02 + share / _WARM_UP_SHARE) * (1 + math.cos(math.pi * share)) / 2


def _save(
    folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer, seconds: float, steps: int
) -> None:
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    progress = {"format_version": FORMAT_VERSION, "seconds": seconds, "steps": steps}
    with replacing(folder / CHECKPOINT) as draft, draft.open("wb") as file:
        torch.save(state | progress, file)
