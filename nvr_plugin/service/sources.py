"""Keeps one camera's stream open, and decodes it."""

import errno
import logging
import ssl
import threading
import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from nvr_plugin.service.newest import Newest
from nvr_plugin.service.retry import Backoff
from nvr_plugin.service.settings import CameraConfig
from nvr_plugin.video import open_input
from nvr_plugin.vision.frames import MAX_SIDE

logger = logging.getLogger(__name__)

_DISTRUST_SECONDS = 5.0
_LONGEST_FILE_STEP_SECONDS = 10.0
_OTHER_TRANSPORT = {"tcp": "udp", "udp": "tcp"}
_TRANSPORT_FAULTS = (av.error.ExitError, av.error.TimeoutError, av.error.ProtocolNotFoundError)


class SourceError(Exception):
    """Its text is ours, and safe to log."""


class Decoder:
    """Gives only sound frames: none before a keyframe, none flagged, none built on those."""

    def __init__(self, codec: av.VideoCodecContext) -> None:
        self.damaged = 0
        self._codec = codec
        self._codec.thread_count = 1
        self._codec.options = {"max_pixels": str(MAX_SIDE**2)}
        self._distrust_until = float("inf")

    def await_keyframe(self) -> None:
        self._distrust_until = float("inf")

    def decode(self, packet: av.Packet, now: float) -> Iterator[av.VideoFrame]:
        if self._distrust_until == float("inf"):
            if not packet.is_keyframe:
                return
            self._distrust_until = 0.0
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            frames = []
            self._note_damage(now)
        for frame in frames:
            if frame.is_corrupt:
                self._note_damage(now)
            elif frame.key_frame or now >= self._distrust_until:
                self._distrust_until = 0.0
                yield frame

    def _note_damage(self, now: float) -> None:
        # Bounded, because some cameras refresh gradually and send keyframes rarely.
        self.damaged += 1
        self._distrust_until = now + _DISTRUST_SECONDS


class Backlog:
    """Notices that decoding cannot keep up: reads of a live stream then never have to wait."""

    _PATIENCE_SECONDS = 2.0
    _WAITED_SECONDS = 0.005

    def __init__(self, now: float) -> None:
        self._last_waited = now

    def is_behind(self, read_began: float, now: float) -> bool:
        if now - read_began >= self._WAITED_SECONDS:
            self._last_waited = now
        return now - self._last_waited > self._PATIENCE_SECONDS


class Source(threading.Thread):
    """Puts every sound frame into `frames`, and reopens the source for as long as it takes."""

    def __init__(self, name: str, config: CameraConfig) -> None:
        super().__init__(name=name, daemon=True)
        self.frames: Newest[av.VideoFrame] = Newest(config.fps)
        self.decoded = self.damaged = self.reconnects = 0
        self._config = config
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self.frames.close()

    def run(self) -> None:
        backoff = Backoff()
        while not self._stopping.is_set():
            decoded_before = self.decoded
            ended = self._play_once()
            if self.decoded > decoded_before:
                backoff.reset()
                if ended and not self._config.loop:
                    break
                if ended:
                    continue
                self.reconnects += 1
            self._stopping.wait(backoff.next_seconds())
        self.frames.close()

    def _play_once(self) -> bool:
        """Whether a file has played to its end."""
        try:
            with self._open() as container:
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                    raise SourceError("it holds no video that can be decoded")
                play = self._play_file if self._config.file else self._play_live
                play(container, stream)
            return self._config.file is not None
        except (av.FFmpegError, SourceError) as error:
            cause = self._explain(error)
            logger.warning("%s: %s failed: %s; trying again", self.name, self._config.kind, cause)
        except Exception:
            logger.exception("%s: reading failed; trying again", self.name)
        return False

    def _open(self) -> InputContainer:
        began, timeout = time.monotonic(), self._config.timeout_seconds
        try:
            return open_input(
                self._config.url(), container_options=_options(self._config), timeout=timeout
            )
        except av.FFmpegError:
            if time.monotonic() - began < timeout:
                raise
            # FFmpeg calls a silent RTSP server "invalid data".
            raise SourceError(f"no answer for {timeout:g} s") from None

    def _explain(self, error: Exception) -> str:
        if not isinstance(error, av.FFmpegError):
            return str(error)
        # Never str(error): that holds the URL.
        cause = str(error.strerror)
        if isinstance(error, av.error.ExitError):
            cause = f"no video for {self._config.timeout_seconds:g} s"
        if self._config.is_encrypted and self._config.verify_tls and error.errno == errno.EIO:
            return f"{cause} (if its certificate is self-signed, set `verify_tls: false`)"
        refused = isinstance(error, _TRANSPORT_FAULTS) or "not supported" in cause
        if refused and self._config.scheme == "rtsp":
            other = _OTHER_TRANSPORT[self._config.transport]
            return f"{cause} (if the camera is on, try `transport: {other}`)"
        return cause

    def _play_live(self, container: InputContainer, stream: av.VideoStream) -> None:
        decoder = Decoder(stream.codec_context)
        last_frame = read_began = time.monotonic()
        backlog = Backlog(read_began)
        for packet in container.demux():
            now = time.monotonic()
            if self._stopping.is_set():
                return
            if now - last_frame > 3 * self._config.timeout_seconds:
                raise SourceError("data arrives, but no sound picture")
            if backlog.is_behind(read_began, now):
                logger.warning("%s: decoding cannot keep up; use a smaller stream", self.name)
                decoder.await_keyframe()
            elif packet.size and packet.stream_index == stream.index:
                for frame in self._decode(decoder, packet):
                    self.frames.put(frame)
                    last_frame = now
            read_began = time.monotonic()
        raise SourceError("the stream ended")

    def _play_file(self, container: InputContainer, stream: av.VideoStream) -> None:
        decoder = Decoder(stream.codec_context)
        due, previous, decoded_before = time.monotonic(), None, self.decoded
        for packet in container.demux(stream):
            for frame in self._decode(decoder, packet):
                step = 0.0 if previous is None or frame.time is None else frame.time - previous
                due += step if 0 < step <= _LONGEST_FILE_STEP_SECONDS else 1 / self._config.fps
                previous = frame.time
                if self._stopping.wait(due - time.monotonic()):
                    return
                self.frames.put(frame)
        if self.decoded == decoded_before:
            raise SourceError("it has no frame that can be decoded")

    def _decode(self, decoder: Decoder, packet: av.Packet) -> list[av.VideoFrame]:
        damaged_before = decoder.damaged
        frames = list(decoder.decode(packet, time.monotonic()))
        self.decoded += len(frames)
        if decoder.damaged > damaged_before:
            self.damaged += decoder.damaged - damaged_before
            logger.warning("%s: damaged frames are being left out", self.name)
        return frames


def _options(config: CameraConfig) -> dict[str, str]:
    # Rates are never taken from the stream, so there is no need to study it.
    options = {"analyzeduration": "500000", "fpsprobesize": "0"}
    if config.scheme.startswith("rtsp"):
        options |= {"rtsp_transport": config.transport, "allowed_media_types": "video"}
    if config.is_encrypted:
        options["tls_verify"] = str(int(config.verify_tls))
        # PyAV's own FFmpeg does not know where this system keeps its authorities.
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
    return options
