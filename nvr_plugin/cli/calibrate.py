"""`nvr-plugin calibrate`: footage of one camera in, a profile and its picture out."""

import io
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import click
import cv2
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pydantic import SecretStr, ValidationError
from tqdm import tqdm

from nvr_plugin import open_detector
from nvr_plugin.cli.options import PATH, given, view_options
from nvr_plugin.cli.outputs import PROFILE_START, RESULTS_START, check_outputs, check_text_output
from nvr_plugin.decoding import Decoded
from nvr_plugin.detectors.profile import write_profile
from nvr_plugin.detectors.settings import first_problem
from nvr_plugin.detectors.survey import ENOUGH_PEOPLE, ENOUGH_VOTES, Survey
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically
from nvr_plugin.scale_picture import draw_scale_map
from nvr_plugin.service.logins import Account
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.video import TruncatedVideoError, VideoFile

_OUR_SOFTWARE = "nvr-plugin calibrate"

Frames = Iterator[tuple[float, Decoded]]  # with the seconds since the first


@click.command()
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True)
@click.option("--output", "-o", required=True, type=PATH, help="The profile to write.")
@click.option("--picture", type=PATH, help="The map as a PNG; by default beside the profile.")
@click.option(
    "--seconds",
    default=600,
    type=click.IntRange(1),
    help="How long to watch a stream. Files are read whole.",
)
@click.option("--lens", help="perspective (the default), fisheye or top-down.")
@click.option("--circle", nargs=3, type=float, metavar="X Y RADIUS", help="As `circle` in YAML.")
@click.option("--mask", "masks", multiple=True, help="Ignore a polygon: x,y,x,y,... in fractions.")
@view_options
@click.option("--detector", default="grid", help="What scans: grid or cascade.")
@click.option("--model", type=PATH, help="Weights to use in place of the shipped ones.")
def command(
    videos: tuple[str, ...], output: Path, picture: Path | None, seconds: int, **settings: Any
) -> None:
    """Learn how large people are at each place, from one camera's video files or stream URL."""
    cameras = [_camera_of(video) for video in videos]
    files = [camera.file for camera in cameras if camera.file]
    check_outputs([output], [])
    picture = picture or _free_picture_beside(output)
    check_outputs([output, picture], [*files, settings["model"]])
    check_text_output(output, PROFILE_START, RESULTS_START)
    if picture.suffix.lower() != ".png":
        raise InputError(f"the picture is a PNG, so {picture} must end in .png")
    for path in files:  # the last file's fault should not wait for the work on the others
        with VideoFile(path):
            pass
    if circle := settings["circle"]:
        settings["circle"] = dict(zip(("x", "y", "radius"), circle, strict=True))
    survey = Survey(open_detector(**given(settings)))
    for camera in cameras:
        survey.start_recording()
        for moment, frame in _file(camera.file) if camera.file else _stream(camera, seconds):
            if survey.wants(moment):
                survey.watch(frame, moment)
    _save(survey, output, picture)


def _free_picture_beside(profile: Path) -> Path:
    """The user did not name it, so it replaces no file but an earlier one of ours."""
    for number in count(1):
        path = profile.with_name(f"{profile.stem}{f'-{number}' if number > 1 else ''}.png")
        if not path.exists():
            break
        with suppress(OSError), Image.open(path) as old:
            if old.info.get("Software") == _OUR_SOFTWARE:
                break
    return path


def _camera_of(video: str) -> CameraConfig:
    try:
        return CameraConfig.model_validate({"source": SecretStr(video)})
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def _file(path: Path) -> Frames:
    with VideoFile(path) as video:
        frames = tqdm(video.decoded(), path.name, video.expected_frames, unit="frame", disable=None)
        try:
            yield from ((frame.seconds, frame) for frame in frames)
        except TruncatedVideoError as error:
            click.echo(f"Warning: {error}", err=True)


def _stream(camera: CameraConfig, seconds: int) -> Frames:
    """The time runs from the first frame. A stream that drops is reopened until it is up."""
    source = Source("calibrate", camera, Account())
    source.start()
    try:
        first = source.frames.take(camera.timeout_seconds)
        while first is None and source.awaits_keyframe:
            first = source.frames.take(camera.timeout_seconds)
        if first is None:
            raise InputError(f"the {camera.kind} stream gave no picture")
        yield 0.0, first[0]
        with tqdm(total=seconds, unit="s", disable=None) as bar:
            while (left := first[1] + seconds - time.monotonic()) > 0:
                if taken := source.frames.take(left):
                    yield taken[1] - first[1], taken[0]
                bar.update(int(seconds - left) - bar.n)
    finally:
        source.stop()
        source.join()


def _save(survey: Survey, output: Path, picture: Path) -> None:
    if survey.frame is None or not survey.votes:
        raise InputError("saw nobody walk, so wrote no profile: give footage with people in it")
    bands, lens = survey.bands(), survey.detector.lens
    drawn = draw_scale_map(survey.frame, lens, survey.scale_map, bands)
    write_profile(survey.profile(), output)
    tags, png = PngInfo(), io.BytesIO()
    tags.add_text("Software", _OUR_SOFTWARE)
    Image.fromarray(cv2.cvtColor(drawn, cv2.COLOR_BGR2RGB)).save(png, "PNG", pnginfo=tags)
    write_atomically(picture, png.getvalue())
    click.echo(f"{survey.votes} votes from {survey.people} tracks. Scales to scan:")
    axis = "radius" if survey.detector.settings.lens == "fisheye" else "height"
    for smallest, largest, start, end in bands:
        click.echo(
            f"  {smallest:.0f} to {largest:.0f} px, at {start:.0%} to {end:.0%} of the {axis}"
        )
    click.echo(f"Wrote {output} and {picture}. Give the camera `profile: {output}`.")
    if not survey.saw_enough:
        click.echo(
            f"Warning: saw too few people for a full map, which takes {ENOUGH_VOTES} votes from "
            f"{ENOUGH_PEOPLE} tracks. Give more footage.",
            err=True,
        )
