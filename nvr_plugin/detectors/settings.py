"""The settings of one detector: the same in `open_detector` and on a camera in YAML."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from nvr_plugin.vision.lens import LensName

Backend = Literal["onnxruntime", "opencv"]
Fraction = Annotated[float, Field(ge=0, le=1)]

# The module of each is imported only when a camera chooses it.
DETECTOR_CLASSES = {
    "grid": "nvr_plugin.detectors.grid.detector:GridDetector",
    "cascade": "nvr_plugin.detectors.cascade.detector:CascadeDetector",
    "unified-5": "nvr_plugin.detectors.unified:Unified5Detector",
    "unified-4": "nvr_plugin.detectors.unified:Unified4Detector",
    "hog": "nvr_plugin.detectors.hog:HogDetector",
    "motion": "nvr_plugin.detectors.motion:MotionDetector",
    "yolo": "nvr_plugin.detectors.yolo.detector:YoloDetector",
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


class Circle(BaseModel):
    """A fisheye's image circle."""

    model_config = ConfigDict(extra="forbid")

    x: Fraction = Field(description="The centre, as a fraction of the frame's width.")
    y: Fraction = Field(description="The centre, as a fraction of the frame's height.")
    radius: float = Field(ge=0.1, le=2, description="As a fraction of the frame's width.")


class DetectorSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    detector: str = Field(
        "grid", description="Which detector.", json_schema_extra={"enum": [*DETECTOR_CLASSES]}
    )
    lens: LensName = Field("perspective", description="`fisheye` is one that looks straight down.")
    min_score: Fraction = Field(
        0.5, description="The least score reported. Raising it trades misses for false boxes."
    )
    profile: Path | None = Field(None, description="A profile to start from, as `calibrate` saves.")
    model: Path | None = Field(None, description="Other weights than the shipped ones.")
    masks: list[Polygon] = Field(
        [], description="Polygons, in fractions of the frame. Whoever stands in one is ignored."
    )
    backend: Backend = Field("onnxruntime", description="What runs the networks.")
    circle: Circle | None = Field(None, description="Replaces the image circle that was found.")

    @field_validator("detector")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in DETECTOR_CLASSES:
            raise ValueError(f"{name!r} is not a detector; use {', '.join(DETECTOR_CLASSES)}")
        return name


def first_problem(error: ValidationError) -> str:
    """One line that names the field and the cause."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
