"""Reading video files as timestamped pictures, and writing pictures as H.264."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation

from nvr_plugin.decoding import Decoded, Decoder, open_input
from nvr_plugin.errors import InputError
from nvr_plugin.files import replacing
from nvr_plugin.vision.orientation import Orientation

logger = logging.getLogger(__name__)

_DURATION_SLACK_SECONDS = 1.0
_TIME_SLACK_SECONDS = 0.001  # many containers round times to this
_MILLISECOND = Fraction(1, 1000)
_OUR_COMMENT = "Written by nvr-plugin"


class TruncatedVideoError(InputError):
    """The file breaks off. Raised after every frame that could be read."""


class Frame(NamedTuple):
    number: int  # from 1
    seconds: float  # since the first frame
    picture: np.ndarray


class Thinning:
    """Picks the first frame in each step of 1/`fps` seconds."""

    def __init__(self, fps: float) -> None:
        self._fps, self._due = fps, 0.0

    def takes(self, seconds: float) -> bool:
        if (step := (seconds + _TIME_SLACK_SECONDS) * self._fps) < self._due:
            return False
        self._due = step if math.isinf(step) else math.floor(step) + 1
        return True


class VideoFile:
    """A video file, open for one pass. Use it in a `with` block."""

    def __init__(self, path: Path, all_cores: bool = False) -> None:
        self.path = path
        self._container = _open_container(path)
        try:
            self._decoder = Decoder(self._container, str(path), all_cores)
        except InputError:
            self._container.close()
            raise
        self.fps = self._decoder.fps
        self._packets_end_seconds: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def expected_frames(self) -> int | None:
        """What the header promises: good for a progress bar only."""
        seconds = (self._container.duration or 0) / av.time_base
        return self._decoder.stream.frames or round(seconds * self.fps) or None

    @property
    def is_ours(self) -> bool:
        return self._container.metadata.get("comment") == _OUR_COMMENT

    def frames(self, colour: bool = True) -> Iterator[Frame]:
        """Every frame in order, as BGR or full-range grey, stretched to square pixels."""
        for each in self.decoded():
            picture = each.bgr() if colour else each.grey()
            square = Orientation((picture.shape[1], len(picture)), each.pixel_aspect).upright(
                picture
            )
            yield Frame(each.number, each.seconds, square)

    def decoded(self) -> Iterator[Decoded]:
        """Every frame that can be decoded. Damage on the way is one warning at the end."""
        decoder, gaps, ends_at = self._decoder, [], 0.0
        for packet in self._packets():
            for each in decoder.decode(packet):
                if each.seconds - ends_at > self._slack_seconds:
                    gaps.append(f"{ends_at:.1f} to {each.seconds:.1f} s")
                lasts = float((each.frame.duration or 0) * (decoder.stream.time_base or 0))
                ends_at = each.seconds + lasts
                yield each
        if not decoder.count:
            raise InputError(f"{self.path} has no frame that can be decoded")
        if not decoder.last_packet_is_whole or self._ended_early():
            raise TruncatedVideoError(
                f"{self.path} breaks off after frame {decoder.count}, at {decoder.seconds:.1f} s"
            )
        faults = [f"damaged frames ({decoder.damaged})"] if decoder.damaged else []
        if gaps:
            more = f" and in {len(gaps) - 3} more gaps" if len(gaps) > 3 else ""
            faults.append(f"frames missing from {', '.join(gaps[:3])}{more}")
        if faults:
            logger.warning("Warning: %s has %s", self.path, ", and ".join(faults))

    @property
    def _slack_seconds(self) -> float:
        return max(_DURATION_SLACK_SECONDS, 2 / self.fps)

    def _packets(self) -> Iterator[av.Packet | None]:
        """Those of every stream, because the header's duration covers them all. None ends them."""
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._packets_end_seconds = max(end, self._packets_end_seconds or end)
                yield packet
        except av.FFmpegError:
            self._decoder.last_packet_is_whole = False
        yield None

    def _ended_early(self) -> bool:
        if self._packets_end_seconds is None or not self._container.duration:
            return False
        start = min(self._container.start_time or 0, 0)  # below zero where timestamps wrap
        end_seconds = (start + self._container.duration) / av.time_base
        return end_seconds - self._packets_end_seconds > self._slack_seconds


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

    def write(self, picture: np.ndarray, seconds: float, pixel_aspect: float = 1.0) -> None:
        # H.264 in 4:2:0 needs even sides.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        self._stream = self._stream or self._add_stream(
            picture.shape[1], len(picture), pixel_aspect
        )
        frame = av.VideoFrame.from_ndarray(picture, format="bgr24").reformat(
            self._stream.codec_context.width,
            self._stream.codec_context.height,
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

    def _add_stream(self, width: int, height: int, pixel_aspect: float) -> av.VideoStream:
        # Look-ahead would hold dozens of frames in memory.
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "23", "threads": "1"}
        rate = Fraction(self._fps).limit_denominator(1001)
        stream = self._container.add_stream("libx264", rate, options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = _MILLISECOND
        codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        return stream


@contextmanager
def write_video(path: Path, fps: float) -> Iterator[VideoWriter]:
    """An MP4 file that appears at `path` only when the block ends without an error."""
    with (
        replacing(path) as partial,
        av.open(f"file:{partial}", "w", "mp4", {"movflags": "faststart"}) as container,
    ):
        container.metadata["comment"] = _OUR_COMMENT
        writer = VideoWriter(container, fps)
        yield writer
        writer.flush()
