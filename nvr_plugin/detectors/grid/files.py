"""A grid model on disk: a folder with each network in float and in 8 bits, and a manifest."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from nvr_plugin.detectors.networks import SHIPPED_MODELS
from nvr_plugin.errors import InputError
from nvr_plugin.vision.lens import LensName

SHIPPED: dict[LensName, Path] = {
    "perspective": SHIPPED_MODELS / "grid",
    "fisheye": SHIPPED_MODELS / "grid-ceiling",
}
MANIFEST = "model.json"

Part = Literal["finder", "judge"]


class Manifest(BaseModel):
    format_version: Literal[1]
    sha256: dict[str, str]  # by file name: damaged weights would still load, and find nobody


def file_name(part: Part, int8: bool) -> str:
    return f"{part}.int8.onnx" if int8 else f"{part}.onnx"


def checked_file(folder: Path, part: Part, int8: bool) -> Path:
    path = folder / file_name(part, int8)
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(
            f"{folder} is not a grid model, which is a folder with {MANIFEST} and {path.name}: "
            f"{error.strerror}"
        ) from None
    except ValidationError:
        raise InputError(f"{folder / MANIFEST} is damaged, or from a newer release") from None
    if manifest.sha256.get(path.name) != digest:
        raise InputError(f"the model {path} is damaged: its checksum is not that in {MANIFEST}")
    return path
