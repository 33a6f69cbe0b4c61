"""What every configuration file shares: named cameras, defaults, and one clear error."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.errors import InputError
from nvr_plugin.strict_yaml import Document, Place, read_yaml

MAX_NAME_LENGTH = 64
Model = TypeVar("Model", bound=BaseModel)

_RANGE_FAULTS = ("less_than_equal", "greater_than_equal")
_EXPECTED = {
    "string_type": "expected text; put it in 'single quotes'",
    "model_type": "expected indented `key: value` lines",
    "dict_type": "expected indented `name: value` lines",
    "float_parsing": "expected a plain number, such as 5 or 0.5",
    "list_type": "expected a list, such as [a, b] or lines that start with '- '",
    "int_parsing": "expected a whole number",
    "bool_parsing": "expected true or false",
}


def safe_id(name: str) -> str:
    """The form of a name that goes into topics and file names: `Café door` is `cafe_door`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = re.sub(r"[^a-z0-9]+", "_", letters).strip("_")[:MAX_NAME_LENGTH]
    if plain and not any(letter.isalnum() and not letter.isascii() for letter in letters):
        return plain
    # Letters with no ASCII form would vanish, and different names would share an id.
    return f"{plain}_{hashlib.sha256(letters.encode()).hexdigest()[:8]}".lstrip("_")


def check_names(names: Iterable[str]) -> None:
    """Refuse names that cannot be shown, or that would share an id."""
    owners: dict[str, str] = {}
    for name in names:
        if not name.strip() or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise ValueError(f"a name must have 1 to {MAX_NAME_LENGTH} printable characters")
        if (owner := owners.setdefault(safe_id(name), name)) != name:
            raise ValueError(f"'{owner}' and '{name}' would share the id {safe_id(name)}")


def beside_config(path: Path, info: ValidationInfo) -> Path:
    """Relative paths start at the configuration's folder, wherever the program was started."""
    try:
        return Path((info.context or {}).get("folder", "")) / path.expanduser()
    except RuntimeError:
        raise ValueError("the home folder after '~' is unknown") from None


ConfigPath = Annotated[Path, AfterValidator(beside_config)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class CameraSettings(DetectorSettings):
    """A detector's settings as they stand in a configuration file."""

    @field_validator("model", "profile")
    @classmethod
    def _resolve(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        return path and beside_config(path, info)


class CamerasFile(Section):
    """Base of a file whose subclass declares `defaults` and then `cameras`, a dict by name."""

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        defaults, cameras = data.get("defaults", {}), data.get("cameras")
        if not isinstance(defaults, dict) or not isinstance(cameras, dict):
            return data
        merged = {
            name: defaults | own if isinstance(own, dict) else own for name, own in cameras.items()
        }
        return data | {"cameras": merged}

    @field_validator("cameras", check_fields=False)
    @classmethod
    def _check_cameras(cls, cameras: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not cameras:
            raise ValueError("list at least one camera")
        check_names(cameras)
        return cameras


def read_config(path: Path, model: type[Model]) -> Model:
    """Read and validate a YAML file. Any fault is one InputError with file, line and cause."""
    return validate_config(read_yaml(path), model)


def validate_config(document: Document, model: type[Model], **context: Any) -> Model:
    context["folder"] = document.path.absolute().parent
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise _explain(document, fault, model) from None


def _explain(document: Document, fault: Mapping[str, Any], model: type[BaseModel]) -> InputError:
    place: Place = fault["loc"]
    known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in document.line_of)
    line, kind = document.line_of[known], fault["type"]
    if kind in ("model_type", "dict_type", "extra_forbidden") and (
        slip := document.typing_slip(line, line + 1)
    ):
        return slip
    if kind == "extra_forbidden":
        place, cause = place[:-1], _unknown_key(place, model)
    elif kind == "missing" and isinstance(place[-1], str):
        place, cause = place[:-1], f"'{place[-1]}' is missing"
    elif fault["input"] == {} and kind.endswith("_type"):
        cause = "no value is given; a value that starts with # or & needs 'single quotes'"
    elif kind in _RANGE_FAULTS and {"zones", "masks", "lines"} & set(place):
        cause = "points are fractions of the frame, from 0 to 1; divide pixels by its size"
    else:
        cause = _EXPECTED.get(kind, fault["msg"].removeprefix("Value error, "))
    where = ".".join(map(str, place))
    return document.error(line, f"{where}: {cause}" if where else cause)


def _unknown_key(place: Place, model: type[BaseModel]) -> str:
    key = re.split(r"[^\w -]", str(place[-1]))[0]  # what follows a colon may be a password
    schema = model.model_json_schema()
    allowed = list(_schema_at(schema, place[:-1]).get("properties", {}))
    if close := get_close_matches(key.lower(), allowed, n=1):
        return f"unknown key '{key}'; did you mean '{close[0]}'?"
    return f"unknown key '{key}'; check its indentation. Known here: {', '.join(allowed)}"


def _schema_at(root: dict[str, Any], place: Place) -> dict[str, Any]:
    schema = root
    for step in place:
        schema = schema.get("properties", {}).get(step) or schema.get("additionalProperties") or {}
        schema = schema.get("anyOf", [schema])[0]
        if "$ref" in schema:
            schema = root["$defs"][schema["$ref"].rsplit("/")[-1]]
    return schema
