"""`nvr-plugin detect`: a video file in, boxes out."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from nvr_plugin import open_detector
from nvr_plugin.cli.options import (
    PATH,
    detector_options,
    fps_option,
    given,
    objects_option,
    view_options,
)
from nvr_plugin.cli.outputs import PROFILE_START, RESULTS_START, check_outputs, check_text_output
from nvr_plugin.cli.playback import FrameResult, check_annotated, detect_in_video
from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing
from nvr_plugin.video import VideoFile

FORMAT_VERSION = 1


def json_line(result: FrameResult) -> str:
    found = result.people
    rows = [
        {
            "box": [round(side, 1) for side in found.xyxy[index].tolist()],
            "score": round(float(found.confidence[index]), 3),
            "track_id": int(found.track_id[index]),
            "confirmed": bool(found.confirmed[index]),
            "anchor": [round(place, 1) for place in found.anchor[index].tolist()],
            "label": str(found.label[index]),
        }
        for index in range(len(found))
    ]
    record = {
        "format_version": FORMAT_VERSION,
        "frame": result.number,
        "time": round(result.seconds, 3),
        "width": result.width,
        "height": result.height,
        "people": [row for row in rows if row["label"] == "person"],
        "objects": [row for row in rows if row["label"] != "person"],
    }
    return json.dumps(record) + "\n"


def mot_lines(result: FrameResult) -> str:
    people = result.people
    return "".join(
        f"{result.number},{track_id},{left:.1f},{top:.1f},{right - left:.1f},{bottom - top:.1f},"
        f"{score:.3f},-1,-1,-1\n"
        for (left, top, right, bottom), track_id, score in zip(
            people.xyxy, people.track_id, people.confidence, strict=True
        )
    )


FORMATS = {"jsonl": json_line, "mot": mot_lines}


@contextmanager
def _open_output(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with replacing(path) as partial, partial.open("a", encoding="utf-8") as file:
        yield file


@click.command()
@click.argument("video", type=PATH)
@click.option("--output", "-o", type=PATH, help="Write the boxes here, not to standard output.")
@click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="jsonl")
@click.option("--annotate", type=PATH, help="Write an MP4 video with the boxes drawn in.")
@click.option("--lens", help="perspective (the default), fisheye or top-down.")
@click.option("--min-score", type=float, help="Leave out boxes under this score; 0.5 by default.")
@click.option("--mask", "masks", multiple=True, help="Ignore a polygon: x,y,x,y,... in fractions.")
@fps_option
@objects_option
@view_options
@detector_options
def command(
    video: Path,
    output: Path | None,
    format_name: str,
    annotate: Path | None,
    fps: float,
    **settings: Any,
) -> None:
    """Find the people, or other objects, in a video file."""
    check_outputs([output, annotate], [video, settings["model"], settings["profile"]])
    if annotate and annotate.suffix.lower() != ".mp4":
        raise InputError(f"the annotated video is MP4, so {annotate} must end in .mp4")
    if output:
        check_text_output(output, RESULTS_START, PROFILE_START)
    if annotate:
        check_annotated(annotate)
    render = FORMATS[format_name]
    with VideoFile(video, all_cores=True) as source:
        detector = open_detector(**given(settings))
        if format_name == "mot" and len(detector.settings.objects) > 1:
            raise InputError("the mot format has no labels: ask for one object, or use jsonl")
        with _open_output(output) as file:
            broken = detect_in_video(
                source,
                detector,
                lambda result: print(render(result), end="", file=file, flush=True),
                annotate,
                show_progress=not file.isatty(),
                fps=fps,
            )
    if broken:
        raise InputError(f"{broken}. The results up to there were written")
