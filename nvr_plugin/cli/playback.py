"""Running a detector over a video file, for `detect` and `demo`."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from nvr_plugin import Detector, People
from nvr_plugin.drawing import annotate
from nvr_plugin.video import TruncatedVideoError, VideoFile, bgr_of, grey_of, write_video


@dataclass(frozen=True)
class FrameResult:
    number: int
    seconds: float
    width: int
    height: int
    people: People


def detect_in_video(
    video: VideoFile,
    detector: Detector,
    on_result: Callable[[FrameResult], None],
    annotated: Path | None,
    show_progress: bool,
) -> TruncatedVideoError | None:
    """Returns, not raises, the error of a video that breaks off, so that outputs are kept."""
    hide_bar = None if show_progress else True  # None: show it on a terminal only
    with (
        write_video(annotated, video.fps) if annotated else nullcontext() as writer,
        tqdm(total=video.expected_frames, unit="frame", disable=hide_bar) as bar,
    ):
        try:
            for number, seconds, frame in video.decoded():
                picture = bgr_of(frame) if detector.needs_colour else grey_of(frame)
                people = detector.detect(picture, seconds)
                on_result(FrameResult(number, seconds, picture.shape[1], picture.shape[0], people))
                if writer:
                    writer.write(annotate(bgr_of(frame), people), seconds)
                bar.update()
        except TruncatedVideoError as error:
            return error
    return None
