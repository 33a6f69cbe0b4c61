"""The other end of Frigate's `zmq` detector."""

import asyncio
import ipaddress
import json
import logging
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Thread
from typing import Literal

import numpy as np
import zmq
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.addresses import Address
from nvr_plugin.hosts.crops import (
    MAX_UPLOAD_BYTES,
    TOO_LARGE,
    answer_crop,
    grey_of_tensor,
    no_detections,
)
from nvr_plugin.logs import RateLimit

logger = logging.getLogger(__name__)
logger.addFilter(RateLimit())

# ZMQ reads a whole message before it can be refused. Past this size it hangs up instead.
_HANG_UP_BYTES = 256_000_000
_MAX_HEADER_BYTES = 4096


class _Header(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    model_request: bool = False
    model_data: bool = False
    shape: list[PositiveInt] = Field(default=[], max_length=4)
    dtype: Literal["uint8", "float32"] = "uint8"


def answer(detector: StillDetector, parts: Sequence[bytes | memoryview]) -> list[bytes]:
    """The reply to one message. A refusal is an empty table whose header has an `error`."""
    try:
        header = _read_header(parts[0])
        if header.model_request or header.model_data:
            # Frigate waits for these words. Its model is neither wanted nor kept.
            ready = {"model_available": True, "model_saved": True, "model_loaded": True}
            return [json.dumps(ready).encode()]
        return [answer_crop(detector, grey_of_tensor(_read_tensor(header, parts[1:]))).tobytes()]
    except InputError as error:
        logger.warning("Refused a ZMQ request: %s", error)
        return _refusal(str(error))
    except Exception:
        logger.exception("Failed to answer a ZMQ request")
        return _refusal("internal error")


def _read_header(data: bytes | memoryview) -> _Header:
    if len(data) > _MAX_HEADER_BYTES:
        raise InputError("the first part must be a short JSON header")
    try:
        return _Header.model_validate_json(bytes(data))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(": ".join(["header", *map(str, fault["loc"]), fault["msg"]])) from error


def _read_tensor(header: _Header, parts: Sequence[bytes | memoryview]) -> np.ndarray:
    if len(parts) != 1 or not header.shape:
        raise InputError("expected two parts: a header with shape and dtype, and the tensor")
    size = len(parts[0])
    if size > MAX_UPLOAD_BYTES:
        raise InputError(TOO_LARGE)
    if size != math.prod(header.shape) * np.dtype(header.dtype).itemsize:
        raise InputError(f"{size} bytes are not a {header.dtype} tensor of shape {header.shape}")
    return np.frombuffer(parts[0], header.dtype).reshape(header.shape)


def _refusal(reason: str) -> list[bytes]:
    table = no_detections()
    header = {"shape": table.shape, "dtype": table.dtype.name, "error": reason}
    return [json.dumps(header).encode(), table.tobytes()]


class ZmqServer:
    """Checks its settings when it is made, and listens inside `running`."""

    def __init__(self, endpoint: str, allowed: Sequence[str] = ()) -> None:
        self._allowed = [_parse_network(text) for text in allowed]
        self._is_ipv6 = False
        if endpoint.startswith("ipc://"):
            path = Path(endpoint.removeprefix("ipc://"))
            if path.exists() and not path.is_socket():  # ZMQ would delete it
                raise InputError(f"cannot listen on {endpoint}: {path} is not a socket")
            self.endpoint = endpoint
            return
        address = Address.parse(endpoint.removeprefix("tcp://"))
        if not address.is_loopback and not allowed:
            raise InputError(
                f"ZMQ has no authentication, so listening on {address} needs the addresses "
                "of its clients: add --allow ADDRESS"
            )
        self.endpoint, self._is_ipv6 = f"tcp://{address}", address.is_ipv6

    @asynccontextmanager
    async def running(self, detector: StillDetector) -> AsyncIterator[None]:
        context = zmq.Context()
        try:
            Thread(target=_serve, args=(self._bind(context), detector), name="zmq").start()
            yield
        finally:
            await asyncio.to_thread(context.term)

    def _bind(self, context: zmq.Context) -> zmq.Socket:
        socket = context.socket(zmq.REP)
        try:
            socket.setsockopt(zmq.LINGER, 0)
            socket.setsockopt(zmq.MAXMSGSIZE, _HANG_UP_BYTES)
            socket.setsockopt(zmq.RCVHWM, 2)
            socket.setsockopt(zmq.IPV6, self._is_ipv6)
            for network in self._allowed:
                socket.setsockopt_string(zmq.TCP_ACCEPT_FILTER, network)
            socket.bind(self.endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise InputError(f"cannot listen on {self.endpoint}: {error.strerror}") from error
        return socket


def _parse_network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text.strip(), strict=False))
    except ValueError as error:
        raise InputError(f"--allow takes an IP address or a network, not {text!r}") from error


def _serve(socket: zmq.Socket, detector: StillDetector) -> None:
    with socket:
        try:
            while True:
                parts = socket.recv_multipart(copy=False)
                socket.send_multipart(answer(detector, [part.buffer for part in parts]))
        except zmq.ContextTerminated:
            return
