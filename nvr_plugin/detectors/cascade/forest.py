"""Random forests over byte features, from compact JSON or from ONNX-ML."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Protocol, Self

import numba
import numpy as np
from pydantic import BaseModel, Field, model_validator

from nvr_plugin.detectors.cascade.compiling import compiled
from nvr_plugin.detectors.cascade.features import Features
from nvr_plugin.detectors.networks import load_network
from nvr_plugin.detectors.stored import read_stored
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import Floats

LEAF_STEPS = 100  # a leaf's probability is stored in hundredths
MOST_NODES = 2**16 - 1  # in a tree
MAX_FILE_BYTES = 50_000_000

_SETTLED_ERRORS = 1.0  # standard errors under the threshold at which a row leaves
_TREE_SPREAD = 0.6  # the variance of the trees' answers, as a share of that of yes-or-no answers

_Node = Annotated[int, Field(ge=-1 - LEAF_STEPS)]
_Tree = Annotated[list[_Node], Field(min_length=1, max_length=MOST_NODES)]


class Forest(Protocol):
    def probabilities(self, features: Features, least: float = 0.0) -> Floats:
        """Each row's probability of a person. A row that will not reach `least` may get 0."""


class ForestFile(BaseModel):
    """Trees in preorder. `feature * 256 + threshold` is a split, `-1 - hundredths` a leaf."""

    format_version: Literal[1]
    feature_count: int = Field(ge=1, le=256)
    trees: list[_Tree] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_trees(self) -> Self:
        """The compiled walk checks no bounds, so nothing may point outside a tree or a row."""
        for tree in self.trees:
            if max(tree) >= self.feature_count * 256:
                raise ValueError("a split names a feature that does not exist")
            open_branches = 1 + np.cumsum(np.where(np.array(tree) < 0, -1, 1))
            if open_branches[-1] or not open_branches[:-1].all():
                raise ValueError("a tree is not whole")
        return self


class JsonForest:
    """Walked by compiled code, which lets a row leave once its result is settled."""

    def __init__(self, stored: ForestFile) -> None:
        self.feature_count = stored.feature_count
        self._roots = np.cumsum([0, *map(len, stored.trees[:-1])]).astype(np.uint32)
        self._nodes = _link(np.concatenate(stored.trees).astype(np.int64))

    def probabilities(self, features: Features, least: float = 0.0) -> Floats:
        if features.shape[1] != self.feature_count:
            raise ValueError(f"expected {self.feature_count} features, not {features.shape[1]}")
        return _vote(self._nodes, self._roots, np.ascontiguousarray(features), least)


class OnnxForest:
    """Run by ONNX Runtime, through every tree."""

    def __init__(self, path: Path) -> None:
        self._network = load_network(path, "onnxruntime")

    def probabilities(self, features: Features, least: float = 0.0) -> Floats:
        if not len(features):
            return np.zeros(0, np.float32)
        return self._network(features.astype(np.float32)).ravel()


def read_forest(path: Path, feature_count: int) -> Forest:
    """The forest in a `.json` or `.onnx` file. Cameras that use the same file share it."""
    forest: Forest
    if path.suffix == ".onnx":
        forest = OnnxForest(path)
    else:
        forest = _read_json_forest(path.resolve(), path.stat().st_mtime_ns)
    try:
        (_,) = forest.probabilities(np.zeros((1, feature_count), np.uint8))
    except Exception:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path} is not a forest over {feature_count} features") from None
    return forest


def read_forest_file(path: Path) -> ForestFile:
    return read_stored(path, ForestFile, "forest", MAX_FILE_BYTES)


@lru_cache(maxsize=8)
def _read_json_forest(path: Path, modified_ns: int) -> JsonForest:
    return JsonForest(read_forest_file(path))


@compiled("u4[::1](i8[::1])")
def _link(preorder: np.ndarray) -> np.ndarray:
    """Add to each split, in its upper half, the distance to its right child. A leaf has none."""
    nodes = np.empty(len(preorder), np.uint32)
    waiting, depth = np.empty(len(preorder), np.int64), 0
    for index, code in enumerate(preorder):
        if code >= 0:
            nodes[index], waiting[depth] = code, index
            depth += 1
            continue
        nodes[index] = -1 - code
        if depth:
            depth -= 1
            nodes[waiting[depth]] += (index + 1 - waiting[depth]) << 16
    return nodes


@numba.njit(inline="always")
def _step(nodes: np.ndarray, at: np.uint32, row: np.ndarray) -> np.uint32:
    """The next node, without a branch to mispredict. A leaf leads to itself."""
    node = nodes[at]
    to_right, goes_right = node >> 16, row[np.uint8(node >> 8)] > np.uint8(node)
    return np.uint32(at + (to_right if goes_right else min(to_right, 1)))


@compiled("f4[::1](u4[::1], u4[::1], u1[:, ::1], f8)")
def _vote(nodes: np.ndarray, roots: np.ndarray, features: Features, least: float) -> Floats:
    """Four trees at a time, whose loads overlap, over the rows that are still in."""
    trees = len(roots)
    sums = np.zeros(len(features), np.float32)
    rows, count = np.arange(len(features)), len(features)
    for first in range(0, trees, 4):
        asked = min(first + 4, trees)
        # The trees asked so far are a sample of the forest, drawn without replacement.
        error = math.sqrt(max(least * (1 - least), 0) * _TREE_SPREAD * (1 / asked - 1 / trees))
        needed = (least - _SETTLED_ERRORS * error) * asked * LEAF_STEPS
        starts = [roots[min(first + each, trees - 1)] for each in range(4)]
        still_in = 0
        for index in rows[:count]:
            row = features[index]
            a, b, c, d = starts[0], starts[1], starts[2], starts[3]
            while (nodes[a] | nodes[b] | nodes[c] | nodes[d]) >> 16:
                a, b = _step(nodes, a, row), _step(nodes, b, row)
                c, d = _step(nodes, c, row), _step(nodes, d, row)
            leaves = nodes[a], nodes[b], nodes[c], nodes[d]
            for each in range(asked - first):
                sums[index] += leaves[each]
            if sums[index] >= needed:
                rows[still_in] = index
                still_in += 1
            else:
                sums[index] = 0
        count = still_in
    return sums / np.float32(trees * LEAF_STEPS)
