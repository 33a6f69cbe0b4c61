"""A stand-in for Home Assistant's Supervisor on loopback: its broker service and its ingress."""

import asyncio
import json
import re
import secrets
import sys
import threading
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, Self

from aiohttp import ClientError, ClientSession, TCPConnector, hdrs, web

from benchmarks.service.programs import LOOPBACK, Program, free_port

ROOT = Path(__file__).parents[2]
ADDRESS = "127.0.0.2"  # apart from the address that every other client has
_NOT_PASSED = (hdrs.CONTENT_LENGTH, hdrs.CONTENT_ENCODING, hdrs.TRANSFER_ENCODING)


class Supervisor:
    """At `url` it shows the app's page in an iframe, under a prefix."""

    def __init__(self, mqtt: dict[str, Any] | None) -> None:
        self.token, self.port, self.ingress_port = secrets.token_hex(), free_port(), free_port()
        self.url = f"http://{ADDRESS}:{self.port}/"
        self._mqtt, self._prefix = mqtt, f"/api/hassio_ingress/{secrets.token_urlsafe()}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        app = web.Application()
        app.router.add_get("/", self._panel)
        app.router.add_get("/services/mqtt", self._broker)
        app.router.add_route("*", self._prefix + "/{path:.*}", self._forward)
        self._runner = web.AppRunner(app, shutdown_timeout=1)
        self._thread.start()
        self._run(self._runner.setup())
        self._run(web.TCPSite(self._runner, ADDRESS, self.port).start())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def app(self, folder: Path) -> Program:
        """The Dockerfile's command, with its folders under `folder` and its addresses ours."""
        dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
        _, *words = json.loads(re.findall(r"(?m)^CMD (.*)", dockerfile)[0])
        words = [f"{folder}{word}" if word.startswith("/") else word for word in words]
        words[words.index("--supervisor") + 1] = f"{ADDRESS}:{self.port}"
        words[words.index("--ingress") + 1] = f"{LOOPBACK}:{self.ingress_port}"
        for mounted in ("config", "data"):
            (folder / mounted).mkdir(parents=True, exist_ok=True)
        entry = [sys.executable, "-c", "from nvr_plugin.cli.main import main; main()"]
        command = ["env", f"SUPERVISOR_TOKEN={self.token}", *entry, *words]
        return Program(command, folder / "app.log", self.ingress_port)

    def _run(self, step: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(step, self._loop).result()

    async def _panel(self, _: web.Request) -> web.Response:
        frame = f'<iframe src="{self._prefix}/" width="1000" height="700"></iframe>'
        return web.Response(text=frame, content_type="text/html")

    async def _broker(self, request: web.Request) -> web.Response:
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            raise web.HTTPUnauthorized
        if self._mqtt is None:
            refusal = {"result": "error", "message": "Service not enabled"}
            return web.json_response(refusal, status=400)
        data = {"ssl": False, "protocol": "3.1.1", "addon": "core_mosquitto"} | self._mqtt
        return web.json_response({"result": "ok", "data": data})

    async def _forward(self, request: web.Request) -> web.Response:
        url = f"http://{LOOPBACK}:{self.ingress_port}/{request.match_info['path']}"
        sent = {k: v for k, v in request.headers.items() if k not in _NOT_PASSED}
        body = await request.read()
        try:
            async with ClientSession(connector=TCPConnector(local_addr=(ADDRESS, 0))) as session:
                reply = await session.request(
                    request.method, url, headers=sent, params=request.query, data=body
                )
                headers = {k: v for k, v in reply.headers.items() if k not in _NOT_PASSED}
                return web.Response(status=reply.status, headers=headers, body=await reply.read())
        except ClientError:
            raise web.HTTPBadGateway from None
