"""From trained networks to a model folder, and back."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch

from model_export.grid.networks import Grid, folded
from model_export.onnx_files import in_8_bits, traced, weights_of, with_half_weights
from model_export.onnx_rewrites import take_bytes
from nvr_plugin.detectors.grid.files import (
    MANIFEST,
    Calibration,
    Manifest,
    Part,
    checked_file,
    file_name,
)
from nvr_plugin.detectors.grid.geometry import CROP_SIZE, SIDE_STEP_PX
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.background import NEUTRAL

_FREE_AXES: dict[Part, dict[int, int]] = {
    "finder": {2: SIDE_STEP_PX, 3: SIDE_STEP_PX},
    "judge": {0: 1},
}


def write_model(
    grid: Grid, samples: np.ndarray, folder: Path, calibration: Calibration | None = None
) -> None:
    """`samples` are scenes as `losses` takes them. They set the ranges of the 8-bit files."""
    grid = folded(grid).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    scenes = samples.astype(np.float32) - NEUTRAL
    crops = np.array([[cv2.resize(plane, CROP_SIZE) for plane in scene] for scene in scenes])
    for planes in scenes, crops:
        planes[0, 0, 0, :2] = -NEUTRAL, 255 - NEUTRAL  # so that a grey level is exactly one step
    examples = {"finder": list(scenes[:, None]), "judge": [crops]}
    files = {}
    for part, free_axes in _FREE_AXES.items():
        model = traced(getattr(grid, part), torch.from_numpy(examples[part][0]), free_axes)
        files[file_name(part, int8=False)] = with_half_weights(model).SerializeToString()
        quantised = in_8_bits(model, examples[part])
        take_bytes(quantised.graph)
        files[file_name(part, int8=True)] = quantised.SerializeToString()
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    manifest = Manifest(format_version=2, sha256=digests, calibration=calibration)
    files[MANIFEST] = manifest.model_dump_json(indent=2).encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)


def read_model(folder: Path) -> Grid:
    """A model folder's networks in PyTorch, with their batch norms folded."""
    weights = {
        f"{part}.{name}": values
        for part in _FREE_AXES
        for name, values in weights_of(onnx.load(checked_file(folder, part, int8=False))).items()
    }
    grid = folded(Grid.shaped_for(weights))
    grid.load_state_dict({name: weights[name] for name in grid.state_dict()})
    return grid
