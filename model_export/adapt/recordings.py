"""The user's videos, read at the rate and size at which a camera is watched."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from nvr_plugin.detectors.settings import DetectorSettings
from nvr_plugin.detectors.viewing import orientation_of
from nvr_plugin.errors import InputError
from nvr_plugin.video import Frame, TruncatedVideoError, VideoFile
from nvr_plugin.vision.frames import Size
from nvr_plugin.vision.orientation import Orientation

LEAST_SECONDS = 60
MOST_SECONDS = 2 * 3600

_LEAST_SIDE_PX, _LONGEST_SIDE_PX = 48, 1280
_LEAST_STEP_SECONDS = 0.14
_ROUNDING_SECONDS = 0.5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    path: Path
    empty: bool  # the user says that nobody is in it
    size: Size  # at which it is read, upright and with square pixels
    seconds: float
    rotate: int = 0

    def frames(self, start_seconds: float = 0) -> Iterator[Frame]:
        """At most seven frames a second, as BGR. A file that breaks off gives what it has."""
        last = -math.inf
        with VideoFile(self.path) as video:
            try:
                for frame in video.decoded():
                    number, seconds = frame.number, frame.seconds
                    if 0 <= seconds - last < _LEAST_STEP_SECONDS:
                        continue
                    last = seconds
                    if seconds >= start_seconds:
                        picture = frame.bgr()
                        picture = Orientation(picture.shape[1::-1], rotate=self.rotate).upright(
                            picture
                        )
                        picture = cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)
                        yield Frame(number, seconds, picture)
            except TruncatedVideoError as error:
                _log.warning("%s", error)


def open_recordings(
    videos: Sequence[Path], empty: Sequence[Path], view: DetectorSettings
) -> list[Recording]:
    """Refuses what the files' headers and first frames already show to be of no use."""
    recordings: list[Recording] = []
    for index, path in enumerate([*videos, *empty]):
        own_size, seconds = _measure(path, view)
        if min(own_size) < _LEAST_SIDE_PX:
            raise InputError(
                f"{path} has {own_size[0]}x{own_size[1]} frames, too small to learn from"
            )
        size = recordings[0].size if recordings else _working_size(own_size)
        if abs(math.log(own_size[0] * size[1] / (own_size[1] * size[0]))) > 0.03:
            raise InputError(
                f"{path} has frames of another shape than {videos[0]}; "
                "give recordings of one camera"
            )
        if any(path.samefile(each.path) for each in recordings):
            raise InputError(f"{path} is given twice")
        recordings.append(Recording(path, index >= len(videos), size, seconds, view.rotate))
    check_length(sum(each.seconds for each in recordings))
    return recordings


def check_length(seconds: float) -> None:
    if seconds < LEAST_SECONDS - _ROUNDING_SECONDS:
        raise InputError(f"the footage lasts {seconds:.0f} s in all; at least a minute is needed")
    if seconds > MOST_SECONDS:
        raise InputError(
            f"the footage lasts {math.ceil(seconds / 60)} minutes in all; "
            f"the limit is {MOST_SECONDS // 60}, so choose the parts with people"
        )


def _measure(path: Path, view: DetectorSettings) -> tuple[Size, float]:
    with VideoFile(path) as video:
        first = next(video.decoded())
        width, height = orientation_of(first.grey(), first.pixel_aspect, view).size
        count, fps = video.expected_frames, video.fps
    if count is None:  # a raw stream has no header to tell its length
        thumbnails = Recording(path, False, (1, 1), 0).frames()
        return (width, height), max(frame.seconds for frame in thumbnails) + 1 / fps
    return (width, height), count / fps


def _working_size(size: Size) -> Size:
    zoom = min(1, _LONGEST_SIDE_PX / max(size))
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))
