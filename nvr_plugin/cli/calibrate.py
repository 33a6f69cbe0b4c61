"""`nvr-plugin calibrate`: footage of one camera in, a profile and its picture out."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import click
import cv2
from pydantic import SecretStr, ValidationError
from tqdm import tqdm

from nvr_plugin import open_detector
from nvr_plugin.cli.options import PATH, check_outputs, given
from nvr_plugin.detectors.calibration import ENOUGH_PEOPLE, ENOUGH_VOTES, Calibration
from nvr_plugin.detectors.profile import write_profile
from nvr_plugin.detectors.settings import first_problem
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically
from nvr_plugin.scale_picture import draw_scale_map
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.service.sources import Source
from nvr_plugin.video import TruncatedVideoError, VideoFile, grey_of

Frames = Iterator[tuple[float, av.VideoFrame]]  # with the seconds since the first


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
@click.option("--lens", help="perspective (the default) or fisheye.")
@click.option("--circle", nargs=3, type=float, metavar="X Y RADIUS", help="As `circle` in YAML.")
@click.option("--mask", "masks", multiple=True, help="Ignore a polygon: x,y,x,y,... in fractions.")
@click.option("--detector", default="grid", help="What scans: grid or cascade.")
@click.option("--model", type=PATH, help="Weights to use in place of the shipped ones.")
def command(
    videos: tuple[str, ...], output: Path, picture: Path | None, seconds: int, **settings: Any
) -> None:
    """Learn how large people are at each place, from one camera's video files or stream URL."""
    cameras = [_camera_of(video) for video in videos]
    files = [camera.file for camera in cameras if camera.file]
    check_outputs([output], [])
    picture = picture or output.with_suffix(".png")
    check_outputs([output, picture], [*files, settings["model"]])
    if picture.suffix.lower() != ".png":
        raise InputError(f"the picture is a PNG, so {picture} must end in .png")
    for path in files:  # the last file's fault should not wait for the work on the others
        with VideoFile(path):
            pass
    if circle := settings["circle"]:
        settings["circle"] = dict(zip(("x", "y", "radius"), circle, strict=True))
    calibration = Calibration(open_detector(**given(settings)))
    for camera in cameras:
        calibration.start_recording()
        for moment, frame in _file(camera.file) if camera.file else _stream(camera, seconds):
            if calibration.wants(moment):
                calibration.watch(grey_of(frame), moment)
    _save(calibration, output, picture)


def _camera_of(video: str) -> CameraConfig:
    try:
        return CameraConfig.model_validate({"source": SecretStr(video)})
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def _file(path: Path) -> Frames:
    with VideoFile(path) as video:
        frames = tqdm(video.decoded(), path.name, video.expected_frames, unit="frame", disable=None)
        try:
            yield from ((seconds, frame) for _, seconds, frame in frames)
        except TruncatedVideoError as error:
            click.echo(f"Warning: {error}", err=True)


def _stream(camera: CameraConfig, seconds: int) -> Frames:
    """The time runs from the first frame. A stream that drops is reopened until it is up."""
    source = Source("calibrate", camera)
    source.start()
    try:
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


def _save(calibration: Calibration, output: Path, picture: Path) -> None:
    if calibration.frame is None or not calibration.votes:
        raise InputError("saw nobody walk, so wrote no profile: give footage with people in it")
    bands, lens = calibration.bands(), calibration.detector.lens
    drawn = draw_scale_map(calibration.frame, lens, calibration.scale_map, bands)
    write_profile(calibration.profile(), output)
    write_atomically(picture, cv2.imencode(".png", drawn)[1].tobytes())
    click.echo(f"{calibration.votes} votes from {calibration.people} tracks. Scales to scan:")
    axis = "radius" if calibration.detector.settings.lens == "fisheye" else "height"
    for smallest, largest, start, end in bands:
        click.echo(
            f"  {smallest:.0f} to {largest:.0f} px, at {start:.0%} to {end:.0%} of the {axis}"
        )
    click.echo(f"Wrote {output} and {picture}. Give the camera `profile: {output}`.")
    if not calibration.saw_enough:
        click.echo(
            f"Warning: saw too few people for a full map, which takes {ENOUGH_VOTES} votes from "
            f"{ENOUGH_PEOPLE} tracks. Give more footage.",
            err=True,
        )
