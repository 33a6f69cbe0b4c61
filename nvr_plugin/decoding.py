"""The one decoding loop, for files and streams, and the pictures that its frames give."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange

from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import MAX_SIDE, Luma, Picture
from nvr_plugin.vision.orientation import MOST_SQUEEZED

# Formats whose first plane is 8-bit luma and nothing else.
_LUMA_FIRST = {"nv12", "nv21"} | {
    f"{family}{chroma}p" for family in ("yuv", "yuvj") for chroma in (411, 420, 422, 440, 444)
}
_QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg plays text files as terminal art
_FALLBACK_FPS = 25.0
_DISTRUST_SECONDS = 5.0  # bounded, because some cameras refresh gradually and rarely send keyframes


class Decoded(NamedTuple):
    """A frame whose pictures are made only on request, turned as the stream's flag says."""

    number: int  # from 1
    seconds: float  # since the first frame; always rises
    frame: av.VideoFrame
    pixel_aspect: float  # the true width of a pixel over its height
    is_sound: bool  # neither damaged, nor built on a damaged or missing frame

    def luma(self) -> Luma:
        """Uncopied, where the format has such a plane."""
        frame = self.frame
        if (name := frame.format.name) not in _LUMA_FIRST:
            return Luma(cv2.cvtColor(self.bgr(), cv2.COLOR_BGR2GRAY), is_video_range=False)
        plane: Any = frame.planes[0]  # a buffer, which its stubs do not say
        luma = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]
        is_full = frame.color_range == ColorRange.JPEG or name.startswith("yuvj")
        return Luma(self._turned(luma), not is_full)

    def grey(self) -> Picture:
        """Full-range."""
        return self.luma().grey()

    def bgr(self) -> Picture:
        return self._turned(np.ascontiguousarray(self.frame.to_ndarray(format="bgr24", threads=1)))

    def _turned(self, picture: np.ndarray) -> Picture:
        turn = _QUARTER_TURNS.get(_quarter_turns(self.frame))
        return picture if turn is None else cv2.rotate(picture, turn)


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def open_input(url: str, **options: Any) -> InputContainer:
    """Open a file or stream, whatever the encoding of its tags."""
    if int(av.__version__.split(".")[0]) < 19:  # the newest for Python 3.11 has to be told
        options["metadata_errors"] = "replace"
    return av.open(url, "r", **options)


class Decoder:
    """Decodes a container's video. `subject` is what errors call it.

    With `all_cores` it is quicker, for a little more CPU, and frames come out later.
    """

    def __init__(self, container: InputContainer, subject: str, all_cores: bool = False) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise InputError(f"{subject} holds no video that can be decoded")
        self.stream, self._codec, self._subject = stream, stream.codec_context, subject
        if self._codec.name in _TEXT_CODECS:
            raise InputError(f"{subject} is text, not a video")
        self._check_size(self._codec.width, self._codec.height)
        self._codec.thread_type, self._codec.thread_count = "AUTO", 0 if all_cores else 1
        self._codec.options = {"max_pixels": str(MAX_SIDE**2)}
        self.fps = float(stream.guessed_rate or stream.average_rate or _FALLBACK_FPS)
        self.count = self.damaged = 0
        self.seconds = 0.0  # of the latest frame
        self.awaits_keyframe = False  # set it to skip packets, undecoded, up to the next one
        self.last_packet_is_whole = True
        self._has_only_dts = container.format.name == "avi"  # its other times are FFmpeg's guesses
        self._stamp: float | None = None
        self._distrust_until = 0.0

    @property
    def pixel_aspect(self) -> float:
        """Before the rotation flag. A shape that no camera has is a wrong flag."""
        shape = float(self.stream.sample_aspect_ratio or self._codec.sample_aspect_ratio or 1)
        return shape if 1 / MOST_SQUEEZED <= shape <= MOST_SQUEEZED else 1.0

    def decode(self, packet: av.Packet | None) -> Iterator[Decoded]:
        """The frames that a packet of any stream completes. None gives the last ones."""
        if packet is not None:
            if not packet.size or packet.stream_index != self.stream.index:
                return
            if self.awaits_keyframe and not packet.is_keyframe:
                return
            self.awaits_keyframe, self.last_packet_is_whole = False, not packet.is_corrupt
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            frames, self.last_packet_is_whole = [], False
            self._note_damage()
        for frame in frames:
            self._check_size(frame.width, frame.height)
            self._advance(frame)
            if frame.is_corrupt:
                self._note_damage()
            elif frame.key_frame:
                self._distrust_until = 0.0
            shape = self.pixel_aspect ** (-1 if _quarter_turns(frame) % 2 else 1)
            is_sound = self.seconds >= self._distrust_until
            yield Decoded(self.count, self.seconds, frame, shape, is_sound)

    def _advance(self, frame: av.VideoFrame) -> None:
        """A time that is missing, repeats or goes back is one more step at the stated rate."""
        ticks, unit = frame.dts if self._has_only_dts else frame.pts, self.stream.time_base
        stamp = None if ticks is None or not unit else float(ticks * unit)
        if self.count:
            step = 0.0 if stamp is None or self._stamp is None else stamp - self._stamp
            self.seconds += step if step > 0 else 1 / self.fps
        self.count, self._stamp = self.count + 1, stamp

    def _note_damage(self) -> None:
        self.damaged += 1
        self._distrust_until = self.seconds + _DISTRUST_SECONDS

    def _check_size(self, width: int, height: int) -> None:
        if max(width, height) > MAX_SIDE:
            raise InputError(
                f"{self._subject} has {width}x{height} frames; "
                f"the limit is {MAX_SIDE} pixels a side"
            )
