"""False and broken visits: the detector and the service's event logic, faster than real time."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path

import click
import cv2

from benchmarks.service import distractions, scenes
from benchmarks.tables import print_table
from nvr_plugin.detectors.registry import build_detector
from nvr_plugin.drawing import annotate
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.steps import Moment
from nvr_plugin.vision.frames import Picture
from nvr_plugin.visits import Visits

_EMPTY_CLIPS = ("cdnet-traffic", "dvrscan-brightness", "sbi-foliage", "sbi-highwayii")


def _watch(
    name: str, frames: Iterable[Picture], fps: float, config: CameraConfig, pictures: Path | None
) -> tuple[str, int, int, int]:
    """The name, the scene's seconds, its visits, and the seconds for which it was occupied."""
    detector, visits = build_detector(config), Visits(name)
    begun = occupied = index = 0
    for index, frame in enumerate(frames, start=1):
        now = index / fps
        people = detector.detect(frame, now)
        changes = visits.update(people, (frame.shape[1], frame.shape[0]), Moment(now, now))
        begun += sum(change.type == "new" for change in changes)
        occupied += bool(visits.by_track)
        for kind in {change.type for change in changes} - {"update"} if pictures else ():
            cv2.imwrite(f"{pictures}/{name} {now:.1f} {kind}.png", annotate(frame, people))
    return name, round(index / fps), begun, round(occupied / fps)


def _sitter(footage: Path) -> Iterator[Picture]:
    lobby = scenes.lobby(footage, distractions.SIZE)
    arrival = scenes.walk_in_and_sit(lobby, 170, distractions.FPS)
    frames = chain([lobby] * 25, arrival, repeat(arrival[-1]))
    return scenes.with_noise(islice(frames, 3600 * distractions.FPS))


@click.command(help=__doc__)
@scenes.footage_argument
@scenes.detector_option
@click.option("--pets", type=scenes.FOLDER, help="The cats and dogs test split: adds the hour.")
@click.option("--pictures", type=scenes.FOLDER, help="Save each visit's first and last frame here.")
def main(footage: Path, detector: str, pets: Path | None, pictures: Path | None) -> None:
    config = CameraConfig.model_validate({"source": "unused", "detector": detector})
    columns = ["Seconds", "Visits", "Seconds occupied"]

    def clip(name: str) -> tuple[str, int, int, int]:
        folder = footage / "val" / name
        fps = json.loads((folder / "clip.json").read_text())["fps"]
        return _watch(name, scenes.read_clip(folder), fps, config, pictures)

    print_table(["Nobody there", *columns], map(clip, _EMPTY_CLIPS))
    sitter = _watch("sitting still", _sitter(footage), distractions.FPS, config, pictures)
    print_table(["One visit", *columns], [clip("cdnet-office"), sitter])
    if pets:
        rows = [
            _watch(name, frames, distractions.FPS, config, pictures)
            for name, frames in distractions.the_hour(footage, pets)
        ]
        totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
        print_table(["The composed hour", *columns], [*rows, ["In all", *totals]])


if __name__ == "__main__":
    main()
