"""A grid model on disk: a folder with each network in float and in 8 bits, and a manifest."""

import hashlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_serializer

from nvr_plugin.detectors.grid.scoring import BoxWeights
from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.errors import InputError
from nvr_plugin.tracking.weights import TrackEvidence, TrackWeights
from nvr_plugin.vision.lens import LensName

SHIPPED: dict[LensName, Path] = {
    "perspective": SHIPPED_MODELS / "grid",
    "fisheye": SHIPPED_MODELS / "grid-ceiling",
    "top-down": SHIPPED_MODELS / "grid-top-down",
}
SHIPPED_FOR_OBJECTS = SHIPPED_MODELS / "grid-objects"
MANIFEST = "model.json"

Part = Literal["finder", "judge"]


class Calibration(BaseModel):
    """The weights that turn evidence into scores. They are fitted to one pair of networks."""

    model_config = ConfigDict(allow_inf_nan=False)

    boxes: BoxWeights
    tracks: TrackWeights

    @field_serializer("boxes", "tracks")
    def _by_name(self, weights: Any) -> dict[str, Any]:
        return {
            name: each._asdict() if isinstance(each, TrackEvidence) else each
            for name, each in weights._asdict().items()
        }


class Manifest(BaseModel):
    format_version: Literal[1, 2]  # from 2, the 8-bit files take bytes
    sha256: dict[str, str]  # by file name: damaged weights would still load, and find nobody
    calibration: Calibration | None = None


def file_name(part: Part, int8: bool) -> str:
    return f"{part}.int8.onnx" if int8 else f"{part}.onnx"


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(_read(folder, MANIFEST))
    except ValidationError:
        raise InputError(f"{folder / MANIFEST} is damaged, or from a newer release") from None


def read_calibration(folder: Path, lens: LensName) -> Calibration:
    """A model that was never fitted takes the shipped model's."""
    calibration = read_manifest(folder).calibration or read_manifest(SHIPPED[lens]).calibration
    assert calibration
    return calibration


def checked_file(folder: Path, part: Part, int8: bool) -> Path:
    name = file_name(part, int8)
    if read_manifest(folder).sha256.get(name) != hashlib.sha256(_read(folder, name)).hexdigest():
        raise InputError(
            f"the model {folder / name} is damaged: its checksum is not that in {MANIFEST}"
        )
    return folder / name


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise InputError(
            f"{folder} is not a grid model, which is a folder with {MANIFEST} and ONNX files: "
            f"{name}: {error.strerror}"
        ) from None
