"""What a detector has learned about its camera, as a file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from nvr_plugin.detectors.stored import read_stored
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.frames import MAX_SIDE
from nvr_plugin.vision.labels import LabelName
from nvr_plugin.vision.lens import LensName
from nvr_plugin.vision.scale_map import POSITIONS, SIZES

MAX_PROFILE_BYTES = 1_000_000

_Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
_Place = Annotated[float, Field(ge=-MAX_SIDE, le=2 * MAX_SIDE)]
_Length = Annotated[float, Field(gt=0, le=4 * MAX_SIDE)]
_Votes = Annotated[float, Field(ge=0, le=1e12)]
_VoteRow = Annotated[list[_Votes], Field(min_length=POSITIONS, max_length=POSITIONS)]


class SavedTrack(BaseModel):
    """A confirmed track. The box is centre, size and clockwise turn in radians."""

    model_config = ConfigDict(allow_inf_nan=False)

    id: int = Field(ge=1, lt=2**62)
    box: tuple[_Place, _Place, _Length, _Length, float]
    score: float = Field(ge=0, le=1)
    label: LabelName = "person"


_VoteTable = Annotated[list[_VoteRow], Field(min_length=SIZES, max_length=SIZES)]


class SavedKind(BaseModel):
    votes: _VoteTable
    tracks: list[SavedTrack] = []


class Profile(BaseModel):
    """`votes` and `tracks` are those of people."""

    format_version: Literal[1]
    lens: LensName
    frame_size: tuple[_Side, _Side]
    votes: _VoteTable
    tracks: list[SavedTrack] = []
    objects: dict[str, SavedKind] = {}  # by the name of the kind


def read_profile(path: Path) -> Profile:
    return read_stored(path, Profile, "profile", MAX_PROFILE_BYTES)


def write_profile(profile: Profile, path: Path) -> None:
    write_atomically(path, profile.model_dump_json().encode())
