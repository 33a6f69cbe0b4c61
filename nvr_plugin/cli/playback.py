"""Running a detector over a video file, for `detect` and `demo`."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from nvr_plugin import Detector, People
from nvr_plugin.cli.outputs import refusal
from nvr_plugin.drawing import annotate
from nvr_plugin.errors import InputError
from nvr_plugin.video import Thinning, TruncatedVideoError, VideoFile, write_video


@dataclass(frozen=True)
class FrameResult:
    number: int
    seconds: float
    width: int
    height: int
    people: People


def check_annotated(path: Path) -> None:
    """An annotated video may replace an earlier one, but no recording."""
    if not path.is_file():
        return
    try:
        with VideoFile(path) as video:
            is_recording = not video.is_ours
    except InputError:
        return
    if is_recording:
        raise refusal(path)


def detect_in_video(
    video: VideoFile,
    detector: Detector,
    on_result: Callable[[FrameResult], None],
    annotated: Path | None,
    show_progress: bool,
    fps: float = math.inf,
) -> TruncatedVideoError | None:
    """Returns, not raises, the error of a video that breaks off, so that outputs are kept."""
    hide_bar = None if show_progress else True  # None: show it on a terminal only
    thinning = Thinning(fps)
    with (
        write_video(annotated, min(video.fps, fps)) if annotated else nullcontext() as writer,
        tqdm(total=video.expected_frames, unit="frame", disable=hide_bar) as bar,
    ):
        try:
            for frame in video.decoded():
                bar.update()
                if not thinning.takes(frame.seconds):
                    continue
                people = detector.detect_decoded(frame, frame.seconds)
                orientation = detector.orientation
                on_result(FrameResult(frame.number, frame.seconds, *orientation.frame_size, people))
                if writer:
                    drawn = annotate(frame.bgr(), people)
                    writer.write(drawn, frame.seconds, orientation.pixel_aspect)
        except TruncatedVideoError as error:
            return error
    return None
