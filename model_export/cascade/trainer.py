"""Training the two forests, in rounds that each mine the mistakes of the last."""

import time
from pathlib import Path
from zipfile import BadZipFile

import click
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from model_export.cascade.exporters import as_json, as_onnx
from model_export.cascade.windows import Examples, WindowCutter
from model_export.data.corpus import read_corpus
from model_export.synthesis.stock import Stock
from model_export.training import Run
from nvr_plugin.detectors.cascade.chain import STAGES, Chain
from nvr_plugin.detectors.cascade.forest import ForestFile, JsonForest, read_forest_file
from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing, write_atomically

FORMAT_VERSION = 1
TREES = (80, 100)
MAX_DEPTH = 20

_LEAVES = (1500, 2800)  # in a tree; keeps the two files under 4 MB
_ROUND_SHARES = (0.1, 0.15, 0.25, 0.25, 0.25)  # of the time for cutting windows
_MINING_TREES = 20  # are enough to find mistakes, in the rounds before the last
_MOST_ROWS_A_TREE = 150_000
_STRAIGHT_DOWN = "ceiling", "overhead"  # sets named so hold nobody of the window's shape
_WINDOWS = "windows.npz"


def train(corpus: Path, run: Run) -> None:
    """`run.minutes` of CPU time go to cutting windows. Fitting takes about as long again."""
    if run.start:
        raise InputError("forests cannot start from another run")
    done, people, examples = _read_windows(run.folder / _WINDOWS)
    stock = Stock(read_corpus(corpus, wanted=lambda name: not name.startswith(_STRAIGHT_DOWN)))
    run.folder.mkdir(parents=True, exist_ok=True)
    for index in range(done, len(_ROUND_SHARES)):
        chain = None
        if index:
            forests = _fit(people, examples, (_MINING_TREES, _MINING_TREES), run)
            chain = Chain(*map(JsonForest, forests))
        cutter = WindowCutter(stock, run.seed * 100 + index)
        batches = _cut(cutter, chain, run.minutes * 60 * _ROUND_SHARES[index])
        people = np.concatenate([people, *([kind] * len(b.haar) for kind, b in batches)]) > 0
        examples = Examples(*map(np.vstack, zip(examples, *(b for _, b in batches), strict=True)))
        if people.all() or not people.any():
            raise InputError("the data gave no upright, whole people: add some, or more minutes")
        with replacing(run.folder / _WINDOWS) as draft, draft.open("wb") as file:
            np.savez(
                file,
                format_version=FORMAT_VERSION,
                rounds=index + 1,
                people=people,
                **examples._asdict(),
            )
        click.echo(f"round {index + 1}: {people.sum()} positives, {(~people).sum()} negatives")
    for name, forest in zip(STAGES, _fit(people, examples, TREES, run), strict=True):
        write_atomically(run.folder / f"{name}.json", forest.model_dump_json().encode())


def export(run_folder: Path, target: Path) -> None:
    """Writes a folder of JSON, or of ONNX-ML if its name ends in `.onnx`."""
    forests = {name: read_forest_file(run_folder / f"{name}.json") for name in STAGES}
    target.mkdir(parents=True, exist_ok=True)
    for name, forest in forests.items():
        if target.suffix == ".onnx":
            write_atomically(target / f"{name}.onnx", as_onnx(forest).SerializeToString())
        else:
            write_atomically(target / f"{name}.json", forest.model_dump_json().encode())


def _read_windows(path: Path) -> tuple[int, np.ndarray, Examples]:
    """The rounds that an interrupted run has finished, and their windows."""
    if not path.exists():
        return 0, np.zeros(0, bool), Examples(*(np.zeros((0, n), "B") for n in STAGES.values()))
    try:
        with np.load(path) as saved:
            if saved["format_version"] == FORMAT_VERSION:
                examples = Examples(saved["haar"], saved["ocs_lbp"])
                return int(saved["rounds"]), saved["people"], examples
    except (BadZipFile, EOFError, KeyError, ValueError):
        raise InputError(f"{path} is damaged") from None
    raise InputError(f"{path} is not of this release")


def _cut(cutter: WindowCutter, chain: Chain | None, seconds: float) -> list[tuple[bool, Examples]]:
    batches: list[tuple[bool, Examples]] = []
    end = time.process_time() + seconds
    while time.process_time() < end:
        batches += cutter.cut(chain)
    return batches


def _fit(
    people: np.ndarray, examples: Examples, trees: tuple[int, int], run: Run
) -> list[ForestFile]:
    forests = []
    for features, count, leaves in zip(examples, trees, _LEAVES, strict=True):
        forest = RandomForestClassifier(
            count,
            criterion="entropy",
            max_depth=MAX_DEPTH,
            max_leaf_nodes=leaves,
            min_samples_leaf=3,
            max_samples=min(len(people), _MOST_ROWS_A_TREE),
            random_state=run.seed,
            n_jobs=max(1, run.workers),
        )
        forests.append(as_json(forest.fit(features, people.astype(int))))
    return forests
