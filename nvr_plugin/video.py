"""Reading video files as timestamped pictures, and writing pictures as H.264."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation

from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing
from nvr_plugin.vision.frames import MAX_SIDE, full_range

logger = logging.getLogger(__name__)

# Formats whose first plane is 8-bit luma and nothing else.
_LUMA_FIRST = {"nv12", "nv21"} | {
    f"{family}{chroma}p" for family in ("yuv", "yuvj") for chroma in (411, 420, 422, 440, 444)
}
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
# FFmpeg plays text files as terminal art.
_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}
_FALLBACK_FPS = 25.0
_DURATION_SLACK_SECONDS = 1.0
_MILLISECOND = Fraction(1, 1000)


class TruncatedVideoError(InputError):
    """The file breaks off. Raised after every frame that could be read."""


class Frame(NamedTuple):
    number: int  # from 1
    seconds: float  # since the first frame
    picture: np.ndarray


def grey_of(frame: av.VideoFrame) -> np.ndarray:
    """The upright, full-range grey picture; from the luma plane where the format has one."""
    if frame.format.name not in _LUMA_FIRST:
        return cv2.cvtColor(bgr_of(frame), cv2.COLOR_BGR2GRAY)
    plane: Any = frame.planes[0]  # a buffer, which its stubs do not say
    luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]
    is_full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    return _upright(luma.copy() if is_full_range else full_range(luma), frame)


def bgr_of(frame: av.VideoFrame) -> np.ndarray:
    """The upright colour picture."""
    picture = frame.to_ndarray(format="bgr24", threads=1)
    return _upright(np.ascontiguousarray(picture), frame)


def _upright(picture: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    turn = _QUARTER_TURNS.get(round(frame.rotation / 90) % 4)
    return picture if turn is None else cv2.rotate(picture, turn)


class VideoFile:
    """A video file, open for one pass. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = _open_container(path)
        try:
            self._stream = self._video_stream()
        except InputError:
            self._container.close()
            raise
        self._stream.codec_context.thread_count = 1
        self._last_packet_is_whole = True
        self._packets_end_seconds: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def fps(self) -> float:
        return float(self._stream.guessed_rate or self._stream.average_rate or _FALLBACK_FPS)

    @property
    def expected_frames(self) -> int | None:
        """What the header promises: good for a progress bar only."""
        seconds = (self._container.duration or 0) / av.time_base
        return self._stream.frames or round(seconds * self.fps) or None

    def frames(self, colour: bool = True) -> Iterator[Frame]:
        """Every frame in order, as BGR or full-range grey."""
        for number, seconds, frame in self.decoded():
            yield Frame(number, seconds, bgr_of(frame) if colour else grey_of(frame))

    def decoded(self) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Like `frames`, for a caller that wants both grey and colour."""
        number, seconds, start = 0, 0.0, None
        for number, frame in enumerate(self._decode(), start=1):
            self._check_size(frame.width, frame.height)
            time = (number - 1) / self.fps if frame.time is None else frame.time
            start = time if start is None else start
            seconds = time - start
            yield number, seconds, frame
        if number == 0:
            raise InputError(f"{self.path} has no frame that can be decoded")
        if not self._last_packet_is_whole or self._ended_early():
            raise TruncatedVideoError(
                f"{self.path} breaks off after frame {number}, at {seconds:.1f} s"
            )

    def _video_stream(self) -> av.VideoStream:
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise InputError(f"{self.path} holds no video that can be decoded")
        if stream.codec_context.name in _TEXT_CODECS:
            raise InputError(f"{self.path} is text, not a video")
        self._check_size(stream.codec_context.width, stream.codec_context.height)
        return stream

    def _check_size(self, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise InputError(
                f"{self.path} has {width}x{height} frames; the limit is {MAX_SIDE} pixels a side"
            )

    def _decode(self) -> Iterator[av.VideoFrame]:
        skipped = 0
        for packet in self._packets():
            try:
                yield from self._stream.codec_context.decode(packet)
                self._last_packet_is_whole = not packet.is_corrupt
            except av.FFmpegError:
                self._last_packet_is_whole = False
                skipped += 1
        try:
            yield from self._stream.codec_context.decode(None)
        except av.FFmpegError:
            self._last_packet_is_whole = False
        if skipped and self._last_packet_is_whole:
            logger.warning("%s: skipped %d damaged frames", self.path, skipped)

    def _packets(self) -> Iterator[av.Packet]:
        """The video's packets. The others count too, because the header's duration covers them."""
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._packets_end_seconds = max(end, self._packets_end_seconds or 0.0)
                if packet.size and packet.stream_index == self._stream.index:
                    yield packet
        except av.FFmpegError:
            self._last_packet_is_whole = False

    def _ended_early(self) -> bool:
        if self._packets_end_seconds is None or not self._container.duration:
            return False
        missing_seconds = self._container.duration / av.time_base - self._packets_end_seconds
        return missing_seconds > max(_DURATION_SLACK_SECONDS, 2 / self.fps)


def open_input(url: str, **options: Any) -> av.container.InputContainer:
    """Open a file or stream, whatever the encoding of its tags."""
    if int(av.__version__.split(".")[0]) < 19:  # the newest for Python 3.11 has to be told
        options["metadata_errors"] = "replace"
    return av.open(url, "r", **options)


def _open_container(path: Path) -> av.container.InputContainer:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a video")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    try:
        # Without the prefix, FFmpeg reads the start of `12:30.mp4` as a protocol.
        return open_input(f"file:{path}")
    except av.error.PermissionError as error:
        raise InputError(f"{path} cannot be read: permission denied") from error
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is not a video, or was cut off before its index was written"
        ) from error


class VideoWriter:
    """Encodes BGR pictures at the size of the first one. Made by `write_video`."""

    def __init__(self, container: av.container.OutputContainer, fps: float) -> None:
        self._container = container
        self._fps = fps
        self._stream: av.VideoStream | None = None
        self._last_ms = -1

    def write(self, picture: np.ndarray, seconds: float) -> None:
        # H.264 in 4:2:0 needs even sides.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        self._stream = self._stream or self._add_stream(picture.shape[1], picture.shape[0])
        frame = av.VideoFrame.from_ndarray(picture, format="bgr24").reformat(
            self._stream.width,
            self._stream.height,
            "yuv420p",
            interpolation=Interpolation.AREA,
            threads=1,
        )
        ms = round(seconds * 1000)
        self._last_ms = ms if ms > self._last_ms else self._last_ms + int(1000 / self._fps) + 1
        frame.pts, frame.time_base = self._last_ms, _MILLISECOND
        self._container.mux(self._stream.encode(frame))

    def flush(self) -> None:
        if self._stream is None:
            raise InputError("there is no frame to write")
        self._container.mux(self._stream.encode(None))

    def _add_stream(self, width: int, height: int) -> av.VideoStream:
        # Look-ahead would hold dozens of frames in memory.
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "23", "threads": "1"}
        rate = Fraction(self._fps).limit_denominator(1001)
        stream = self._container.add_stream("libx264", rate, options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.time_base = _MILLISECOND
        return stream


@contextmanager
def write_video(path: Path, fps: float) -> Iterator[VideoWriter]:
    """An MP4 file that appears at `path` only when the block ends without an error."""
    with (
        replacing(path) as partial,
        av.open(f"file:{partial}", "w", "mp4", {"movflags": "faststart"}) as container,
    ):
        writer = VideoWriter(container, fps)
        yield writer
        writer.flush()
