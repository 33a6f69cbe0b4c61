"""Running as a Home Assistant app: the Supervisor names the broker, and shows the page."""

import os
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from nvr_plugin.errors import InputError
from nvr_plugin.service.settings import MqttConfig

_FIRST_CONFIG = """\
# The page saves here. After an edit by hand, restart the app.
# Without an `mqtt` section, the broker is Home Assistant's own.
cameras: {}
"""


class Ingress(NamedTuple):
    """Where the page listens for the Supervisor, who has checked the user's login."""

    host: str
    port: int
    supervisor: str  # its address, which is the only one that is answered


class _Service(BaseModel):
    host: str
    port: int
    ssl: bool = False
    username: str | None = None
    password: str | None = None


class _Reply(BaseModel):
    data: _Service


def create_config(path: Path) -> None:
    if not path.exists():
        path.touch(0o600)
        path.write_text(_FIRST_CONFIG)


def fetch_broker(host: str, port: int) -> MqttConfig:
    if not (token := os.environ.get("SUPERVISOR_TOKEN")):
        raise InputError("SUPERVISOR_TOKEN is not set; --supervisor is for the Home Assistant app")
    url = f"http://{host}:{port}/services/mqtt"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(request, timeout=10) as response:
            service = _Reply.model_validate_json(response.read()).data
        return MqttConfig(tls=service.ssl, **service.model_dump(exclude={"ssl"}))
    except (urllib.error.HTTPError, ValidationError) as error:
        answer = getattr(error, "reason", "an unknown answer")
        raise InputError(
            f"the Supervisor names no MQTT broker ({answer}); start the Mosquitto broker app, "
            "or add an `mqtt` section to the configuration"
        ) from None
    except OSError as error:
        raise InputError(f"the Supervisor does not answer: {error}") from None
