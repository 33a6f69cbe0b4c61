"""The settings of one detector: the same in `open_detector` and on a camera in YAML."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from nvr_plugin.errors import InputError
from nvr_plugin.vision.labels import LABELS, LabelName
from nvr_plugin.vision.lens import LensName

Backend = Literal["onnxruntime", "opencv"]
Fraction = Annotated[float, Field(ge=0, le=1)]

# The module of each is imported only when a camera chooses it.
MODEL_CLASSES = {
    "grid": "nvr_plugin.detectors.grid.model:GridModel",
    "cascade": "nvr_plugin.detectors.cascade.model:CascadeModel",
    "unified-5": "nvr_plugin.detectors.unified:Unified5Model",
    "unified-4": "nvr_plugin.detectors.unified:Unified4Model",
    "hog": "nvr_plugin.detectors.hog:HogModel",
    "motion": "nvr_plugin.detectors.motion:MotionModel",
    "yolo": "nvr_plugin.detectors.yolo.model:YoloModel",
}


def _as_points(value: Any) -> Any:
    """Also take Frigate's forms: `x,y,x,y` and a list of `x,y`."""
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list | tuple) or any(isinstance(v, list | tuple) for v in value):
        return value
    numbers = [part.strip() for each in value for part in str(each).strip(", \n").split(",")]
    if len(numbers) % 2:
        raise ValueError(f"has {len(numbers)} numbers, but each point needs an x and a y")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


Polygon = Annotated[
    list[tuple[Fraction, Fraction]],
    Field(min_length=3),
    BeforeValidator(
        _as_points, json_schema_input_type=list[tuple[Fraction, Fraction]] | list[str] | str
    ),
]


def _as_polygons(value: Any) -> Any:
    """Also take a single polygon: one text, or a list of its points or numbers."""

    def numbers_in(item: Any) -> int:
        if isinstance(item, list | tuple):
            return sum(map(numbers_in, item))
        return str(item).count(",") + 1

    is_points = isinstance(value, list | tuple) and value and max(map(numbers_in, value)) <= 2
    return [value] if is_points or isinstance(value, str) else value


Masks = Annotated[
    list[Polygon], BeforeValidator(_as_polygons, json_schema_input_type=list[Polygon] | Polygon)
]


def _as_ratio(value: Any) -> Any:
    """Also take a width and a height, as in `16:9`, `16/9` and `1920x1080`."""
    if isinstance(value, str) and len(sides := re.split("[:/x]", value.lower())) > 1:
        try:
            width, height = map(float, sides)
            return width / height
        except (ValueError, ZeroDivisionError):
            raise ValueError(f"{value!r} is not a width and a height, such as 16:9") from None
    return value


Aspect = Annotated[
    float, Field(ge=0.2, le=5), BeforeValidator(_as_ratio, json_schema_input_type=str | float)
]
Rotation = Annotated[
    Literal[0, 90, 180, 270],
    BeforeValidator(lambda value: int(value) if str(value).isdecimal() else value),
]


def _as_labels(value: Any) -> Any:
    """Also take one text, as in `person, car`."""
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        return value
    names = [str(name).strip().lower() for name in names]
    if unknown := [name for name in names if name not in LABELS]:
        raise ValueError(f"{unknown[0]!r} is not a label; use {', '.join(LABELS)}")
    if not names:
        raise ValueError(f"needs a label: {', '.join(LABELS)}")
    return [label for label in LABELS if label in names]


Objects = Annotated[
    list[LabelName], BeforeValidator(_as_labels, json_schema_input_type=list[LabelName] | str)
]


class Circle(BaseModel):
    """A fisheye's image circle."""

    model_config = ConfigDict(extra="forbid")

    x: Fraction = Field(description="The centre, as a fraction of the frame's width.")
    y: Fraction = Field(description="The centre, as a fraction of the frame's height.")
    radius: float = Field(ge=0.1, le=2, description="As a fraction of the frame's width.")


class DetectorSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    detector: str = Field(
        "grid", description="Which detector.", json_schema_extra={"enum": [*MODEL_CLASSES]}
    )
    lens: LensName = Field(
        "perspective",
        description="Looking straight down: `fisheye` over a room, and `top-down` low over a door.",
    )
    objects: Objects = Field(["person"], description="What to report.")
    min_score: Fraction = Field(
        0.5, description="The least score reported. Raising it trades misses for false boxes."
    )
    profile: Path | None = Field(None, description="A profile to start from, as `calibrate` saves.")
    model: Path | None = Field(None, description="Other weights than the shipped ones.")
    masks: Masks = Field(
        [], description="Polygons, in fractions of the frame. Whoever stands in one is ignored."
    )
    backend: Backend = Field("onnxruntime", description="What runs the networks.")
    circle: Circle | None = Field(None, description="Replaces the image circle that was found.")
    rotate: Rotation = Field(0, description="Clockwise degrees that make the picture upright.")
    aspect: Aspect | None = Field(
        None, description="The true shape of a squeezed view before `rotate`, such as `16:9`."
    )

    @field_validator("detector")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in MODEL_CLASSES:
            raise ValueError(f"{name!r} is not a detector; use {', '.join(MODEL_CLASSES)}")
        return name


def parse_settings(given: Mapping[str, Any]) -> DetectorSettings:
    try:
        return DetectorSettings.model_validate(given)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def first_problem(error: ValidationError) -> str:
    """One line that names the field and the cause."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
