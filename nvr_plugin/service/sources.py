"""Keeps one camera's stream open, and decodes it."""

import errno
import logging
import ssl
import threading
import time
import warnings
from itertools import chain

import av
from av.container import InputContainer

from nvr_plugin.decoding import Decoded, Decoder, open_input
from nvr_plugin.errors import InputError
from nvr_plugin.service import freezing
from nvr_plugin.service.freezing import Freeze
from nvr_plugin.service.logins import Account
from nvr_plugin.service.newest import Newest
from nvr_plugin.service.retry import Backoff
from nvr_plugin.service.settings import CameraConfig

logger = logging.getLogger(__name__)

_CATCH_UP_SPEED = 1.05  # or each late segment would add to the delay for good
_LONGEST_KEYFRAME_WAIT_SECONDS = 600.0
_REFUSALS = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError)
_WAITING = "waiting, since its host has refused this user"
_LOGIN_PAUSED = (
    "More tries could lock the account, so there is now one every 15 minutes, "
    "or when the login is changed"
)
_NO_KEYFRAME = (
    "video arrives but no keyframe, so the picture is late; in the camera, "
    "turn off its smart codec (H.264+, H.265+) or shorten its I-frame interval"
)
_LONGEST_FILE_STEP_SECONDS = 10.0
_OTHER_TRANSPORT = {"tcp": "udp", "udp": "tcp"}
_TRANSPORT_FAULTS = (av.error.ExitError, av.error.TimeoutError, av.error.ProtocolNotFoundError)


class Pace:
    """Spaces out frames as their times say."""

    def __init__(self, fps: float, is_live: bool) -> None:
        self._fallback, self._speed = 1 / fps, _CATCH_UP_SPEED if is_live else 1.0
        self._due, self._previous = time.monotonic(), 0.0

    def wait_for(self, seconds: float) -> float:
        step, self._previous, now = seconds - self._previous, seconds, time.monotonic()
        step = step if 0 < step <= _LONGEST_FILE_STEP_SECONDS else self._fallback
        self._due = max(self._due + step / self._speed, now - self._fallback)
        return self._due - now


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

    def __init__(self, name: str, config: CameraConfig, account: Account) -> None:
        super().__init__(name=name, daemon=True)
        self.frames: Newest[Decoded] = Newest(config.fps)
        self.decoded = self.damaged = self.reconnects = 0
        self.awaits_keyframe = self.has_ended = False
        self.problem: str | None = None  # why no frame has come since the last, without secrets
        self._config, self._account, self._freeze = config, account, Freeze()
        self._stopping, self._tries_again = threading.Event(), True

    def start_once(self) -> None:
        """Start, and give up at the first failure."""
        self._tries_again = False
        self.start()

    def stop(self) -> None:
        self._stopping.set()
        self.frames.close()

    def run(self) -> None:
        backoff = Backoff()
        while not self._stopping.is_set():
            decoded_before = self.decoded
            ended = self._play_once()
            if not self._tries_again:
                break
            if self.decoded > decoded_before:
                backoff.reset()
                if ended and not self._config.loop:
                    self.has_ended = True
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
                self._play(container)
            return self._config.file is not None
        except (av.FFmpegError, InputError) as error:
            if not self._stopping.is_set():
                self.problem = f"{self._config.kind} failed: {self._explain(error)}"
                if isinstance(error, _REFUSALS) and self._account.is_paused:
                    self.problem += f". {_LOGIN_PAUSED}"
                    logger.warning("%s: %s", self.name, self.problem)
                elif self._tries_again:
                    logger.warning("%s: %s; trying again", self.name, self.problem)
        except Exception:
            self.problem = "reading failed; the log has the error"
            logger.exception("%s: reading failed; trying again", self.name)
        self.awaits_keyframe = False
        return False

    def _open(self) -> InputContainer:
        config, accepted = self._config, None
        password = None if config.may_hide_a_login else config.login_password
        while not self._account.begin(self.name, password):
            if self._account.is_paused:
                if _LOGIN_PAUSED not in (self.problem or ""):
                    self.problem = f"{_WAITING}. {_LOGIN_PAUSED}"
                logger.warning("%s: " + _WAITING, self.name)
            if self._stopping.wait(0.5):
                raise InputError("stopped")
        began, timeout = time.monotonic(), config.timeout_seconds
        try:
            container = open_input(
                config.url(), container_options=_options(config), timeout=timeout
            )
            accepted = True
            return container
        except _REFUSALS:
            accepted = False
            raise
        except av.FFmpegError:
            if time.monotonic() - began < timeout:
                raise
            # FFmpeg calls a silent RTSP server "invalid data".
            raise InputError(f"no answer for {timeout:g} s") from None
        finally:
            self._account.end(self.name, config.login_password, accepted)

    def _explain(self, error: Exception) -> str:
        if not isinstance(error, av.FFmpegError):
            return str(error)
        # Never str(error): that holds the URL.
        cause = str(error.strerror)
        if isinstance(error, _REFUSALS):
            return f"{cause}. Check the username and password"
        if isinstance(error, av.error.HTTPNotFoundError):
            return f"{cause} (the host answers, but has no stream at this path)"
        if isinstance(error, av.error.ExitError):
            cause = f"no video for {self._config.timeout_seconds:g} s"
        if self._config.is_encrypted and self._config.verify_tls and error.errno == errno.EIO:
            return f"{cause} (if its certificate is self-signed, set `verify_tls: false`)"
        refused = isinstance(error, _TRANSPORT_FAULTS) or "not supported" in cause
        if refused and self._config.scheme == "rtsp":
            other = _OTHER_TRANSPORT[self._config.transport]
            return f"{cause} (if the camera is on, try `transport: {other}`)"
        return cause

    def _play(self, container: InputContainer) -> None:
        decoder, is_file = Decoder(container, "it"), self._config.file is not None
        decoder.awaits_keyframe = True
        # Files, and streams that come in segments, can be read faster than they play.
        is_segmented = container.format.name in ("hls", "dash")
        pace = Pace(self._config.fps, is_segmented) if is_file or is_segmented else None
        opened = last_frame = read_began = time.monotonic()
        backlog, decoded_before = Backlog(opened), self.decoded
        for packet in chain(container.demux(), [None]):
            now = time.monotonic()
            if not pace and backlog.is_behind(read_began, now):
                logger.warning("%s: decoding cannot keep up; use a smaller stream", self.name)
                decoder.awaits_keyframe = True
            else:
                for frame in self._sound_frames(decoder, packet):
                    if pace and self._stopping.wait(pace.wait_for(frame.seconds)):
                        return
                    last_frame = time.monotonic()
                    if is_file or not self._is_frozen(frame, opened):
                        self.problem = None
                        self.frames.put(frame)
            if self._stopping.is_set():
                return
            self._check_wait(now - last_frame, decoder)
            read_began = time.monotonic()
        if not is_file:
            raise InputError("the stream ended")
        if self.decoded == decoded_before:
            raise InputError("it has no frame that can be decoded")

    def _sound_frames(self, decoder: Decoder, packet: av.Packet | None) -> list[Decoded]:
        damaged_before = decoder.damaged
        frames = [frame for frame in decoder.decode(packet) if frame.is_sound]
        self.decoded += len(frames)
        if decoder.damaged > damaged_before:
            self.damaged += decoder.damaged - damaged_before
            logger.warning("%s: damaged frames are being left out", self.name)
        return frames

    def _is_frozen(self, frame: Decoded, opened: float) -> bool:
        """A picture that is the same after a reconnection is left out, and the camera offline."""
        now = time.monotonic()
        self._freeze.observe(frame, now)
        if self._freeze.is_frozen and now - opened >= freezing.FROZEN_SECONDS:
            raise InputError(f"the picture has been frozen for {self._freeze.seconds:.0f} s")
        if self._freeze.is_frozen:
            self.problem = "the picture is frozen; restart the camera"
        return self._freeze.is_frozen

    def _check_wait(self, seconds: float, decoder: Decoder) -> None:
        """Reconnecting would only start the wait for a keyframe again."""
        timeout = self._config.timeout_seconds
        self.awaits_keyframe = decoder.awaits_keyframe
        if seconds > (_LONGEST_KEYFRAME_WAIT_SECONDS if self.awaits_keyframe else 3 * timeout):
            raise InputError("data arrives, but no sound picture")
        if self.awaits_keyframe and seconds > timeout:
            self.problem = _NO_KEYFRAME
            logger.warning("%s: " + _NO_KEYFRAME, self.name)


# Only opening an HTTP stream shows whether it is HLS, so the option goes to all of them.
warnings.filterwarnings("ignore", r"The demuxer did not use these options: \{'live_start_index'")


def _options(config: CameraConfig) -> dict[str, str]:
    # Rates are never taken from the stream, so there is no need to study it.
    options = {"analyzeduration": "500000", "fpsprobesize": "0"}
    if config.scheme.startswith("http"):
        options["live_start_index"] = "-1"  # HLS: the newest segment, not the third from last
    if config.scheme.startswith("rtsp"):
        options |= {"rtsp_transport": config.transport, "allowed_media_types": "video"}
    if config.is_encrypted:
        options["tls_verify"] = str(int(config.verify_tls))
        # PyAV's own FFmpeg does not know where this system keeps its authorities.
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
    return options
