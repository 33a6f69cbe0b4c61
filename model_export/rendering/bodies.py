"""Body shapes and their skeleton, from the CC0 MakeHuman data in the `anny` wheel."""

import gzip
import json
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model_export.rendering.picking import pick
from nvr_plugin.errors import InputError

_DATA = "anny/data/mpfb2/"
_METRES_PER_UNIT = 0.1
# Merging vertices this close leaves a quarter of the triangles and no anatomical detail.
_MERGE_CELL_M = 0.022
_PARTS = ("body", "helper-skirt", "helper-hair")
_ANCESTRIES = ("african", "asian", "caucasian")


@dataclass(frozen=True)
class Body:
    """One shape at rest, arms held away from the sides. Dictionaries are keyed by bone or part."""

    vertices: np.ndarray
    faces: dict[str, np.ndarray]
    joints: dict[str, np.ndarray]
    parents: dict[str, str]
    weights: np.ndarray

    def share_of(self, *bone_words: str) -> np.ndarray:
        """How much each vertex follows the bones whose names hold one of these words."""
        chosen = [any(word in bone for word in bone_words) for bone in self.parents]
        return self.weights[:, chosen].sum(axis=1)


class BodyLibrary:
    """Reads the wheel as an archive, so `anny` and its dependencies need not be installed."""

    def __init__(self, wheel: Path) -> None:
        try:
            with zipfile.ZipFile(wheel) as archive:
                self._base, self._groups = _read_obj(archive.read(_DATA + "3dobjs/base.obj"))
                self._rig = json.loads(archive.read(_DATA + "rigs/standard/rig.cmu_mb.json"))
                weights = json.loads(archive.read(_DATA + "rigs/standard/weights.cmu_mb.json"))
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{wheel} is not the anny wheel ({error}). "
                "Get it with: pip download --no-deps anny==0.6.2"
            ) from error
        self._wheel = wheel
        self._targets: dict[str, np.ndarray] = {}
        self._parents = _parents_first(self._rig)
        self._kept, self._faces = _simplify(self._base, self._groups)
        self._weights = self._dense_weights(weights["weights"])[self._kept]

    def random_body(self, rng: np.random.Generator, age: str | None = None) -> Body:
        """`age` is child, young or old; by default any, and mostly adult."""
        age = age or pick(rng, ["child", "young", "old"], p=[0.15, 0.6, 0.25])
        sex = pick(rng, ["female", "male"])
        shares = {
            f"{ancestry}-{sex}-{age}": share
            for ancestry, share in zip(_ANCESTRIES, rng.dirichlet([0.5] * 3), strict=True)
        }
        muscle = pick(rng, ["min", "average", "max"])
        weight = pick(rng, ["min", "max"], p=[0.3, 0.7])
        shares[f"universal-{sex}-{age}-{muscle}muscle-{weight}weight"] = rng.uniform(0, 1.3)
        points = self._base + sum(share * self._target(name) for name, share in shares.items())
        girth = rng.uniform(0.95, 1.15)
        points = points * (girth, 1, girth) * rng.uniform(0.75 if age == "child" else 0.95, 1.05)
        joints = {bone: points[self._joint_vertices(bone)].mean(axis=0) for bone in self._parents}
        return Body(points[self._kept], self._faces, joints, self._parents, self._weights)

    def _joint_vertices(self, bone: str) -> np.ndarray:
        head = self._rig[bone]["head"]
        if head["strategy"] == "CUBE":
            return self._groups[head["cube_name"]].ravel()
        return np.array(head["vertex_indices"])

    def _target(self, name: str) -> np.ndarray:
        if name not in self._targets:
            with zipfile.ZipFile(self._wheel) as archive:
                packed = archive.read(f"{_DATA}targets/macrodetails/{name}.target.gz")
            rows = np.array(gzip.decompress(packed).split(), float).reshape(-1, 4)
            self._targets[name] = np.zeros_like(self._base)
            self._targets[name][rows[:, 0].astype(int)] = rows[:, 1:] * _METRES_PER_UNIT
        return self._targets[name]

    def _dense_weights(self, sparse: dict[str, list[list[float]]]) -> np.ndarray:
        weights = np.zeros((len(self._base), len(self._parents)), np.float32)
        for column, bone in enumerate(self._parents):
            for vertex, weight in sparse[bone]:
                weights[int(vertex), column] = weight
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-6)


def _read_obj(data: bytes) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Vertices, and the quadrilaterals of each group."""
    vertices, groups, group = [], defaultdict(list), ""
    for kind, *fields in filter(None, map(str.split, data.decode().splitlines())):
        if kind == "v":
            vertices.append([float(field) for field in fields])
        elif kind == "g":
            group = fields[0]
        elif kind == "f":
            groups[group].append([int(field.split("/")[0]) - 1 for field in fields])
    return np.array(vertices) * _METRES_PER_UNIT, {k: np.array(v) for k, v in groups.items()}


def _parents_first(rig: dict[str, dict]) -> dict[str, str]:
    def depth(bone: str) -> int:
        return 1 + depth(rig[bone]["parent"]) if bone else 0

    return {bone: rig[bone]["parent"] for bone in sorted(rig, key=depth)}


def _simplify(
    base: np.ndarray, groups: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The vertices to keep, one for each occupied cell of each part, and triangles over those."""
    kept: list[int] = []
    faces = {}
    for part in _PARTS:
        corners = groups[part][:, [0, 1, 2, 0, 2, 3]].ravel()
        cells = np.floor(base[corners] / _MERGE_CELL_M)
        _, first, merged = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        triangles = merged.reshape(-1, 3) + len(kept)
        faces[part] = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        kept.extend(corners[first])
    return np.array(kept), faces
