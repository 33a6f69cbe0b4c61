"""The configuration file of `nvr-plugin run`."""

import hashlib
import ipaddress
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from nvr_plugin.config import (
    CameraSettings,
    CamerasFile,
    ConfigPath,
    Section,
    beside_config,
    check_names,
    safe_id,
)
from nvr_plugin.detectors.settings import Fraction, Polygon
from nvr_plugin.strict_yaml import Null
from nvr_plugin.visits import HOLD_SECONDS

Port = Annotated[int, Field(ge=1, le=65535)]
_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
_USE_KEYS = "if the password holds # / ? [ or ], give it with the keys username and password"


def _coordinates(zone: Any) -> Any:
    """Frigate keeps a zone's points under `coordinates`."""
    if not isinstance(zone, dict) or "coordinates" not in zone:
        return zone
    if len(zone) > 1:
        raise ValueError("of a Frigate zone, only `coordinates` applies; remove the other keys")
    return zone["coordinates"]


_TypedZone = Polygon | dict[Literal["coordinates"], Polygon]
Zone = Annotated[Polygon, BeforeValidator(_coordinates, json_schema_input_type=_TypedZone)]


def _two_points(line: Any) -> Any:
    """Also take `x,y,x,y`, as for a zone."""
    if isinstance(line, str) and len(numbers := [n.strip() for n in line.split(",")]) == 4:
        return [numbers[:2], numbers[2:]]
    is_pair = isinstance(line, list | tuple) and len(line) == 2
    if not is_pair or not all(isinstance(end, list | tuple) and len(end) == 2 for end in line):
        raise ValueError("a line has two points, as in [[0.5, 0], [0.5, 1]]")
    return line


def _has_length(line: Any) -> Any:
    if math.dist(*line) < 0.001:
        raise ValueError("a line's two points must differ")
    return line


_Ends = tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction]]
Line = Annotated[
    _Ends,
    BeforeValidator(_two_points, json_schema_input_type=_Ends | str),
    AfterValidator(_has_length),
]


class CameraDefaults(CameraSettings):
    """Settings that may be given once for all cameras."""

    username: str | None = Field(None, description="Added to the source's URL, encoded for you.")
    password: SecretStr | None = Field(None, description="As typed, not percent-encoded.")
    transport: Literal["tcp", "udp"] = Field("tcp", description="How RTSP carries the video.")
    verify_tls: bool = Field(True, description="Check the certificate of rtsps:// and https://.")
    fps: float = Field(
        5, gt=0, le=60, description="Detections a second. More reacts sooner and costs more CPU."
    )
    timeout_seconds: float = Field(
        10, ge=1, le=300, description="A source silent for this long is offline, and is reopened."
    )
    hold_seconds: float = Field(
        HOLD_SECONDS, ge=0, le=3600, description="How long a visit outlasts its last sighting."
    )
    snapshots: bool = Field(False, description="Publish the best picture of each visit.")
    loop: bool = Field(False, description="Play a file again when it ends.")


class CameraConfig(CameraDefaults):
    """One camera."""

    source: SecretStr = Field(
        description="An rtsp(s)://, rtmp(s):// or http(s):// URL, or a video file."
    )
    zones: dict[str, Zone] = Field({}, description="Polygons by name, in fractions of a frame.")
    lines: dict[str, Line] = Field(
        {}, description="Two points by name. `in` is left to right, seen from the first."
    )

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: SecretStr, info: ValidationInfo) -> SecretStr:
        text = source.get_secret_value().strip()
        if not text or not text.isprintable():
            raise ValueError("expected a URL or a file name, on one line")
        if re.search(r":/+[^/]*@|://", text):
            _check_url(text)
            return SecretStr(re.sub(r"^\w+", lambda scheme: scheme[0].lower(), text))
        return SecretStr(str(beside_config(Path(text), info)))

    @field_validator("zones", "lines")
    @classmethod
    def _check_shapes(cls, shapes: dict[str, Any]) -> dict[str, Any]:
        check_names(shapes)
        return shapes

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if self.password is not None and self.username is None:
            raise ValueError("a password needs a username")
        if self.username and not self.file and "@" in urlsplit(self._source).netloc:
            raise ValueError("credentials are given twice: in the source's URL and as username")
        return self

    @property
    def _source(self) -> str:
        return self.source.get_secret_value()

    @property
    def file(self) -> Path | None:
        return None if "://" in self._source else Path(self._source)

    @property
    def scheme(self) -> str:
        return "file" if self.file else urlsplit(self._source).scheme

    @property
    def is_encrypted(self) -> bool:
        return self.scheme in ("rtsps", "rtmps", "https")

    @property
    def kind(self) -> str:
        """All that logs say of a source: any part of a URL may hold a password."""
        if self.scheme == "rtsp":
            return f"RTSP over {self.transport.upper()}"
        return self.scheme if self.file else self.scheme.upper()

    @property
    def origin(self) -> str:
        """The scheme, host and port, to which a login is sent."""
        parts = urlsplit(self._source)
        return "" if self.file else f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"

    @property
    def shown_source(self) -> str:
        """What the page says of a source. Before a late @, even the host may be a password."""
        if self.file:
            return "a video file"
        parts = urlsplit(self._source)
        return f"{parts.scheme}://…" if "@" in parts.path + parts.query else f"{self.origin}/…"

    @property
    def account(self) -> tuple[str, str]:
        """The host, and the user that logs in there."""
        parts = urlsplit(self.url())
        return parts.hostname or "", unquote(parts.username or "")

    @property
    def login_password(self) -> str:
        return unquote(urlsplit(self.url()).password or "")

    @property
    def may_hide_a_login(self) -> bool:
        """Some cameras take theirs in the path or the query."""
        parts = urlsplit(self.url())
        return not parts.username and "=" in parts.path + parts.query

    def url(self) -> str:
        """What FFmpeg opens. A URL is passed as typed; only the separate keys are encoded."""
        if self.file:
            return f"file:{self.file}"
        if not self.username:
            return self._source
        login = f"{quote(self.username, safe='')}:{quote(reveal(self.password), safe='')}"
        return self._source.replace("://", f"://{login}@", 1)

    def secrets(self) -> list[str]:
        if self.file:
            return []
        parts = urlsplit(self.url())
        return [self.url(), parts.query, parts.password or "", self.login_password]


def _check_url(text: str) -> None:
    if not text.lower().startswith(tuple(f"{scheme}://" for scheme in _SCHEMES)):
        raise ValueError(f"a URL must start with {', '.join(f'{s}://' for s in _SCHEMES)}")
    try:
        parts = urlsplit(text)
        usable = parts.hostname and parts.port != 0 and "#" not in text
        usable = usable and not _splits_a_password(text)
    except ValueError:
        usable = False
    if not usable:
        raise ValueError(f"the URL has no clear host and port; {_USE_KEYS}")


def _splits_a_password(url: str) -> bool:
    """In `rtsp://me:12/34@camera/sub`, the host reads as `me`. A path may hold an @ too, though."""
    parts = urlsplit(url)
    rest = url.partition(parts.netloc)[2]
    later = re.match(r"[^=]*@([\w.-]+)(:\d+)?(/|$)", rest)
    if not later or ":" not in parts.netloc.rpartition("]")[2]:
        return False
    is_plain_word = not re.search(r"[.:]|^localhost$", parts.hostname or "")
    return is_plain_word or bool(re.fullmatch(r"\d+(\.\d+){3}|.*\.(local|lan)", later[1]))


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class MqttConfig(Section):
    """The broker."""

    host: str = Field(description="A host name or address, with no scheme or port.")
    port: Port | None = Field(None, description="1883, or 8883 with TLS.")
    username: str | None = Field(None, description="For a broker that asks for a login.")
    password: SecretStr | None = Field(None, description="Needs a username.")
    client_id: str | None = Field(
        None, min_length=1, max_length=100, description="For a broker that asks for a known one."
    )
    tls: bool = Field(False, description="Encrypt, and verify the broker's certificate and name.")
    ca_file: ConfigPath | None = Field(None, description="Trust this authority, not the system's.")
    cert_file: ConfigPath | None = Field(None, description="A client certificate.")
    key_file: ConfigPath | None = Field(None, description="The client certificate's key.")
    topic_prefix: str = Field("nvr_plugin", description="The start of every topic.")
    home_assistant: bool = Field(True, description="Announce each camera to Home Assistant.")
    discovery_prefix: str = Field("homeassistant", description="Where Home Assistant listens.")

    @field_validator("host")
    @classmethod
    def _check_host(cls, host: str) -> str:
        if not re.fullmatch(r"([\w-]{1,63}\.?)++|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", host):
            raise ValueError("expected only a name or address; port and tls are separate keys")
        return host

    @field_validator("topic_prefix", "discovery_prefix")
    @classmethod
    def _check_prefix(cls, prefix: str) -> str:
        if len(prefix) > 100 or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", prefix):
            raise ValueError("expected letters, digits, - _ and ., with / between levels")
        return prefix

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.password is not None and self.username is None:
            raise ValueError("a password needs a username")
        if (self.ca_file or self.cert_file or self.key_file) and not self.tls:
            raise ValueError("certificate files need `tls: true`")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    @property
    def effective_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)


class WebConfig(Section):
    """The live page."""

    host: str = Field("127.0.0.1", description="Any address but loopback needs a password.")
    port: Port = Field(8765, description="The page is at http://host:port/.")
    username: str = Field("admin", description="Asked for only if there is a password.")
    password: SecretStr | None = Field(None, description="Protects all but /healthz.")
    allowed_hosts: list[str] = Field(
        [], description="On loopback: more names to accept in Host, such as a reverse proxy's."
    )

    @field_validator("password", mode="before")
    @classmethod
    def _check_password(cls, password: Any) -> Any:
        is_blank = password == {} or (isinstance(password, str) and not password.strip())
        if is_blank or isinstance(password, Null):
            raise ValueError(
                "the password is empty; set a password, in 'single quotes' if it starts with # or &"
            )
        return password

    @model_validator(mode="after")
    def _check_exposure(self) -> Self:
        if not is_loopback(self.host) and not reveal(self.password):
            raise ValueError("a host other than loopback shows your cameras; set a password")
        return self


class HistoryConfig(Section):
    """The visits that the page lists."""

    days: int = Field(30, ge=0, le=3650, description="How long a visit is kept. 0 keeps none.")
    pictures: bool = Field(False, description="Keep each visit's best picture too.")


class ServiceConfig(CamerasFile):
    """The configuration of nvr-plugin run."""

    mqtt: MqttConfig | None = Field(None, description="Without it, messages are printed.")
    web: WebConfig | None = Field(None, description="Without it, no port is opened.")
    history: HistoryConfig = Field(
        default_factory=HistoryConfig, description="What is kept of past visits."
    )
    instance: str | None = Field(None, description="Tells apart services that share a broker.")
    state_folder: ConfigPath = Field(
        Path("state"), validate_default=True, description="Where cameras keep what they learn."
    )
    defaults: CameraDefaults | None = Field(None, description="Each camera can override these.")
    cameras: dict[str, CameraConfig] = Field(
        {}, validate_default=True, description="Cameras by the name to show."
    )

    @field_validator("cameras")
    @classmethod
    def _check_cameras(cls, cameras: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        has_page = info.data.get("web") or (info.context or {}).get("has_ingress")
        if not cameras and not has_page:
            raise ValueError("list at least one camera, or add `web:` and add it on the page")
        check_names(cameras)
        return cameras

    def secrets(self) -> list[str]:
        passwords = [reveal(part.password) for part in (self.mqtt, self.web) if part]
        return passwords + [text for camera in self.cameras.values() for text in camera.secrets()]

    def shard(self, index: int, count: int) -> Self:
        """This configuration with only one shard's cameras, and that shard's instance name."""
        cameras = {
            name: camera for name, camera in self.cameras.items() if shard_of(name, count) == index
        }
        instance = f"{self.instance or 'shard'}_{index}"
        mqtt = self.mqtt
        if mqtt and mqtt.client_id:  # a broker evicts the older of two clients with one id
            mqtt = mqtt.model_copy(update={"client_id": f"{mqtt.client_id}_{index}"})
        return self.model_copy(update={"cameras": cameras, "instance": instance, "mqtt": mqtt})


def shard_of(camera: str, count: int) -> int:
    """Rendezvous hashing: adding a shard moves only the cameras that the new shard takes."""
    camera_id = safe_id(camera)
    return max(range(count), key=lambda n: hashlib.sha256(f"{n}/{camera_id}".encode()).digest())
