"""What the page may change. It can name no file, model or environment variable."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, ValidationError

from nvr_plugin.config import Section, check_names, safe_id
from nvr_plugin.detectors.settings import Fraction
from nvr_plugin.errors import InputError
from nvr_plugin.service.config_file import ConflictError
from nvr_plugin.service.editing.yaml_text import YamlText
from nvr_plugin.service.settings import CameraConfig, ServiceConfig
from nvr_plugin.strict_yaml import VARIABLE, Place

Setting = Literal[
    "objects",
    "fps",
    "min_score",
    "hold_seconds",
    "lens",
    "rotate",
    "aspect",
    "transport",
    "verify_tls",
    "snapshots",
]
SETTINGS: tuple[str, ...] = get_args(Setting)
MAX_SHAPES, MAX_CORNERS = 100, 200
_SHAPES = {"zones", "masks", "lines"}
_REVISION_KEY = secrets.token_bytes()  # or a revision would let a password be guessed offline


def shapes_revision(camera: CameraConfig) -> str:
    return hashlib.sha256(camera.model_dump_json(include=_SHAPES).encode()).hexdigest()[:16]


def settings_revision(camera: CameraConfig) -> str:
    content = json.dumps([camera.url(), camera.model_dump_json(exclude=_SHAPES)])
    return hmac.new(_REVISION_KEY, content.encode(), "sha256").hexdigest()[:16]


def _check_text(text: str) -> str:
    if not text.isprintable():
        raise ValueError("only printable characters are allowed")
    if VARIABLE.search(text):
        raise ValueError("${NAME} names an environment variable, which only the file may do")
    return text


def _check_name(name: str) -> str:
    check_names([name])
    if name.strip() == "<<":
        raise ValueError("YAML reserves this name")
    return name.strip()


Text = Annotated[str, Field(max_length=2000), AfterValidator(_check_text)]
Name = Annotated[str, AfterValidator(_check_name)]


class Edit(Section):
    def apply(self, text: YamlText, config: ServiceConfig) -> None:
        """`config` is what `text` means now, which may be newer than what the page has seen."""
        raise NotImplementedError

    @property
    def renamed(self) -> dict[str, str]:
        return {}


class PicturesEdit(Edit):
    pictures: bool

    def apply(self, text: YamlText, config: ServiceConfig) -> None:
        text.put(("history", "pictures"), self.pictures)


class CameraRemoval(Edit):
    camera: str
    settings_revision: str
    shapes_revision: str

    def apply(self, text: YamlText, config: ServiceConfig) -> None:
        camera, seen = (
            _existing(config, self.camera),
            (self.settings_revision, self.shapes_revision),
        )
        if (settings_revision(camera), shapes_revision(camera)) != seen:
            raise ConflictError
        text.remove(("cameras", self.camera))


class CameraEdit(Edit):
    """Adds a camera, or changes the one named `camera`. What is not given stays."""

    camera: str | None = None
    settings_revision: str = ""
    name: Name
    source: Text | None = None
    username: Text | None = None
    password: Text | None = None
    settings: dict[Setting, bool | float | Text | list[Text]] = Field(
        {}, description='"" removes a setting.'
    )

    @property
    def renamed(self) -> dict[str, str]:
        return {self.camera: self.name} if self.camera not in (None, self.name) else {}

    def apply(self, text: YamlText, config: ServiceConfig) -> None:
        old = None if self.camera is None else _existing(config, self.camera)
        if old and settings_revision(old) != self.settings_revision:
            raise ConflictError
        for other in config.cameras.keys() - {self.camera}:
            if safe_id(other) == safe_id(self.name):
                raise InputError(f"there is already a camera named {other}")
        if old is None and not self.source:
            raise InputError("give the camera's address")
        for earlier, name in self.renamed.items():
            text.rename(("cameras", earlier), name)
        place = ("cameras", self.name)
        if self.source:
            self._put_source(text, place, self.source.strip(), old)
        for key, value in (self._login() | self.settings).items():
            if value != "":
                text.put((*place, key), value)
            elif text.get((*place, key)) is not None:
                text.remove((*place, key))

    def _login(self) -> dict[str, Any]:
        login = {"username": self.username, "password": self.password}
        return {key: value for key, value in login.items() if value}

    def _put_source(
        self, text: YamlText, place: Place, source: str, old: CameraConfig | None
    ) -> None:
        try:
            new = CameraConfig.model_validate({"source": source})
        except ValidationError as error:
            raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        if new.file:
            raise InputError(
                "an address starts with rtsp:// or http://; only the file can name a video"
            )
        text.put((*place, "source"), source)
        if old and old.origin == new.origin and not new.account[1]:
            return
        # Another host gets only the login that was typed for it. An empty one hides the defaults'.
        for key in ("username", "password"):
            if any(text.get((*owner, key)) is not None for owner in (place, ("defaults",))):
                text.put((*place, key), "")
        if text.get((*place, "password")) is not None:
            text.put((*place, "username"), "")


class Shape(Section):
    was: str | int | None = None  # its name when it was read, or a mask's place in the list
    points: list[tuple[Fraction, Fraction]] = Field(max_length=MAX_CORNERS)


class NamedShape(Shape):
    name: Name


class ShapesEdit(Edit):
    camera: str
    shapes_revision: str
    zones: list[NamedShape] = Field(max_length=MAX_SHAPES)
    lines: list[NamedShape] = Field(max_length=MAX_SHAPES)
    masks: list[Shape] = Field(max_length=MAX_SHAPES)

    def apply(self, text: YamlText, config: ServiceConfig) -> None:
        camera, place = _existing(config, self.camera), ("cameras", self.camera)
        if shapes_revision(camera) != self.shapes_revision:
            raise ConflictError
        _put_named(text, (*place, "zones"), camera.zones, self.zones)
        _put_named(text, (*place, "lines"), camera.lines, self.lines)
        _put_masks(text, (*place, "masks"), camera.masks, self.masks)


def _existing(config: ServiceConfig, name: str) -> CameraConfig:
    if name not in config.cameras:
        raise ConflictError
    return config.cameras[name]


def _put_named(
    text: YamlText, place: Place, old: Mapping[str, Any], shapes: list[NamedShape]
) -> None:
    if len({safe_id(shape.name) for shape in shapes}) < len(shapes):
        raise InputError(f"two {place[-1]} have the same name")
    kept = {str(shape.was): shape for shape in shapes if shape.was in old}
    for name in old.keys() - kept.keys():
        text.remove((*place, name))
    # By way of a spare name, since two shapes may have swapped theirs.
    spares = {was: f"s{secrets.token_hex(8)}" for was, shape in kept.items() if shape.name != was}
    for was, spare in spares.items():
        text.rename((*place, was), spare)
    for was, spare in spares.items():
        text.rename((*place, spare), kept[was].name)
    for shape in shapes:
        if list(old.get(str(shape.was), ())) != shape.points or shape.was is None:
            text.put((*place, shape.name), shape.points)


def _put_masks(text: YamlText, place: Place, old: list[Any], masks: list[Shape]) -> None:
    if (wanted := [mask.points for mask in masks]) == old:
        return
    typed = text.get(place)
    if not (old and isinstance(typed, list) and len(typed) == len(old)):
        text.put(place, wanted)  # they are inherited, or are one polygon without a list round it
        return
    kept = {mask.was: mask for mask in masks}
    for count, mask in enumerate(mask for mask in masks if mask.was is None):
        text.put((*place, len(old) + count), mask.points)
    for index in reversed(range(len(old))):
        if index not in kept:
            text.remove((*place, index))
        elif kept[index].points != old[index]:
            text.put((*place, index), kept[index].points)
