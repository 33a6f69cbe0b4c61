"""A recipe: which folders to train on, and how to read each."""

from pathlib import Path

from pydantic import Field

from model_export.data.corpus import Trust
from nvr_plugin.config import ConfigPath, Section, read_config, safe_id
from nvr_plugin.vision.labels import LabelName


class Source(Section):
    folder: ConfigPath
    people: list[int] = Field([0], description="The YOLO classes that are people.")
    cars: list[int] = Field([], description="Those that are cars, vans, lorries or buses.")
    dogs: list[int] = Field([], description="Those that are dogs.")
    cats: list[int] = Field([], description="Those that are cats.")
    animals: list[int] = Field([], description="Those that are other animals.")
    cutouts: LabelName = Field("person", description="What its cut-outs show.")
    unless: list[int] = Field([], description="Skip pictures with one of these YOLO classes.")
    skip: list[str] = Field([], description="Skip pictures and clips named like these patterns.")
    trust: Trust = Field("good", description="How far a teacher may change the labels.")
    every: int = Field(1, ge=1, description="Take one picture in so many.")
    most_alike: int = Field(4, ge=1, description="Keep so many stills that look much the same.")
    side_px: int = Field(320, ge=64, description="Shrink stills to this longer side.")
    from_above: bool = Field(False, description="Its people are seen from nearly straight above.")
    whole_frames: bool = Field(False, description="Do not cut fisheye clips into upright pieces.")


class Recipe(Section):
    sets: dict[str, Source] = Field(min_length=1)


def read_sources(paths: list[Path]) -> dict[str, Source]:
    """The sets of recipes, and of folders that are read with the default options."""
    sources: dict[str, Source] = {}
    for path in paths:
        if path.is_dir():
            found = {path.resolve().name: Source.model_construct(folder=path)}
        else:
            found = read_config(path, Recipe).sets
        for name, source in found.items():
            name = safe_id(name)
            sources[f"{name}-{len(sources)}" if name in sources else name] = source
    return sources
