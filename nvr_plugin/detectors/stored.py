"""Reading the JSON files that detectors store."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from nvr_plugin.detectors.settings import first_problem
from nvr_plugin.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, kind: type[Stored], noun: str, max_bytes: int) -> Stored:
    """Any fault is one InputError, which calls the file by `noun`."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is not a {noun}: it is over {max_bytes // 10**6} MB")
        return kind.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(f"cannot read the {noun} {path}: {error.strerror}") from None
    except ValidationError as error:
        raise InputError(f"the {noun} {path} is damaged: {first_problem(error)}") from None
