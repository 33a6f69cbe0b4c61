"""Starting `nvr-plugin serve` on loopback, and a client for each of its routes."""

import http.client
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zmq

from benchmarks.processes import NVR_PLUGIN

_PATIENCE_SECONDS = 60
FORM_TYPE = "multipart/form-data; boundary=b0undary-of-the-f0rm"


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    http_port: int
    zmq_endpoint: str
    log: Path


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[Server]:
    """`folder` is its working, home and temporary folder, so whatever it writes lands there."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        port, endpoint = one.getsockname()[1], f"tcp://127.0.0.1:{two.getsockname()[1]}"
    command = [str(NVR_PLUGIN), "serve", "--http", f"127.0.0.1:{port}", "--zmq", endpoint, *options]
    log, folders = folder / "log", {"HOME": str(folder), "TMPDIR": str(folder)}
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=os.environ | folders, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while "Listening" not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start: {log.read_text()}")
                time.sleep(0.02)
            yield Server(process, port, endpoint, log)
        finally:
            process.terminate()


def form(**fields: bytes) -> bytes:
    """A multipart body whose parts have no content type, as some clients send them."""
    boundary = f"--{FORM_TYPE.partition('=')[2]}"
    parts = [
        f'{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode() + data
        for name, data in fields.items()
    ]
    return b"\r\n".join([*parts, f"{boundary}--\r\n".encode()])


class HttpClient:
    def __init__(self, server: Server) -> None:
        self.connection = http.client.HTTPConnection(
            "127.0.0.1", server.http_port, _PATIENCE_SECONDS
        )

    def post(self, body: Any, path: str = "detection", kind: str = FORM_TYPE) -> tuple[Any, Any]:
        """The response, and its JSON."""
        self.connection.request("POST", f"/v1/vision/{path}", body, {"Content-Type": kind})
        response = self.connection.getresponse()
        return response, json.loads(response.read())

    def predictions(self, body: bytes) -> list[dict[str, Any]]:
        _, reply = self.post(body)
        if not reply["success"]:
            raise RuntimeError(reply["error"])
        return reply["predictions"]

    def close(self) -> None:
        self.connection.close()


class ZmqClient:
    def __init__(self, endpoint: str, seconds: float = _PATIENCE_SECONDS) -> None:
        self._socket: zmq.Socket = zmq.Context.instance().socket(zmq.REQ)
        self._socket.setsockopt(zmq.RCVTIMEO, int(1000 * seconds))
        self._socket.connect(endpoint)

    def ask(self, *parts: bytes) -> list[bytes]:
        self._socket.send_multipart(parts)
        return self._socket.recv_multipart()

    def detect(self, tensor: np.ndarray) -> np.ndarray:
        header = json.dumps({"shape": tensor.shape, "dtype": tensor.dtype.name}).encode()
        (table,) = self.ask(header, tensor.tobytes())  # a refusal has two parts
        return np.frombuffer(table, np.float32).reshape(20, 6)

    def close(self) -> None:
        self._socket.close(linger=0)
