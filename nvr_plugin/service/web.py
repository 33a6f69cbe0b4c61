"""The live page, `/healthz` and `/metrics`. Nothing is drawn until a browser asks."""

import asyncio
import base64
import hmac
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nvr_plugin.config import safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.metrics import ServiceMetrics
from nvr_plugin.service.outbox import Outbox
from nvr_plugin.service.overlay import draw_view
from nvr_plugin.service.publishers import Publisher
from nvr_plugin.service.settings import WebConfig, is_loopback, reveal
from nvr_plugin.service.snapshots import encode_jpeg

logger = logging.getLogger(__name__)

STUCK_SECONDS = 30.0
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    # Other sites cannot embed a camera's picture.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class LivePage:
    def __init__(
        self, config: WebConfig, cameras: Sequence[Camera], outbox: Outbox, publisher: Publisher
    ) -> None:
        self._config = config
        self._cameras = {safe_id(camera.name): camera for camera in cameras}
        self._publisher = publisher
        self._metrics = ServiceMetrics(cameras, outbox, publisher)

    @contextmanager
    def serving(self) -> Iterator[None]:
        # aiohttp logs a malformed request with its text, which may hold a login.
        logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)
        host, port = self._config.host, self._config.port
        loop = asyncio.new_event_loop()
        runner = loop.run_until_complete(self._runner())
        try:
            loop.run_until_complete(web.TCPSite(runner, host, port).start())
        except OSError as error:
            raise InputError(f"web: cannot listen on {host}:{port}: {error.strerror}") from None
        thread = threading.Thread(target=loop.run_forever, name="web", daemon=True)
        thread.start()
        logger.info("the live page is at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
        try:
            yield
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())
            loop.close()

    async def _runner(self) -> web.AppRunner:
        app = web.Application(middlewares=[self._guard])
        app.add_routes(web.get(path, _static) for path in _FILES)
        app.router.add_get("/cameras", self._list_cameras)
        app.router.add_get("/cameras/{id}.jpg", self._picture)
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/metrics", self._prometheus)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        return runner

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if is_loopback(self._config.host) and not self._is_our_name(request.host):
            raise web.HTTPForbidden(text="This Host is not allowed; see web.allowed_hosts.\n")
        if request.path != "/healthz" and not self._is_authorised(request):
            challenge = 'Basic realm="nvr-plugin", charset="UTF-8"'
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": challenge})
        try:
            response = await handler(request)
        except web.HTTPException:
            raise
        except Exception:
            logger.exception("%s: a request failed", "web")
            raise
        response.headers.update(_HEADERS)
        return response

    def _is_our_name(self, host: str) -> bool:
        """A hostile site can point its own name at loopback, but cannot change `Host`."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in map(str.lower, self._config.allowed_hosts)

    def _is_authorised(self, request: web.Request) -> bool:
        if not (password := reveal(self._config.password)):
            return True
        expected = b"Basic " + base64.b64encode(f"{self._config.username}:{password}".encode())
        given = request.headers.get("Authorization", "").encode(errors="replace")
        return hmac.compare_digest(given, expected)

    async def _list_cameras(self, _: web.Request) -> web.Response:
        return web.json_response(
            [
                {
                    "id": camera_id,
                    "name": camera.name,
                    "online": camera.reporter.online,
                    "detecting": camera.wants_detection,
                    "people": camera.reporter.visits.count,
                    "fps": camera.config.fps,
                    "zones": list(camera.config.zones.items()),
                    "masks": camera.config.masks,
                }
                for camera_id, camera in self._cameras.items()
            ]
        )

    async def _picture(self, request: web.Request) -> web.Response:
        if (camera := self._cameras.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        layers = ("foreground" in request.query, "regions" in request.query)
        if (jpeg := await asyncio.to_thread(_render, camera, *layers)) is None:
            raise web.HTTPServiceUnavailable(text="The camera is offline.\n")
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _health(self, _: web.Request) -> web.Response:
        """Fails only for what a restart would cure, so not for a dead camera or broker."""
        cameras, now = self._cameras.values(), time.monotonic()
        stuck = sum(
            now - camera.heartbeat > STUCK_SECONDS and not camera.source.frames.closed
            for camera in cameras
        )
        failed = sum(camera.has_failed for camera in cameras)
        report = {
            "cameras": len(cameras),
            "cameras_online": sum(camera.reporter.online for camera in cameras),
            "cameras_stuck": stuck,
            "cameras_failed": failed,
            "connected": self._publisher.connected,
        }
        return web.json_response(
            report, status=503 if stuck or failed or self._publisher.failure else 200
        )

    async def _prometheus(self, _: web.Request) -> web.Response:
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


def _render(camera: Camera, foreground: bool, regions: bool) -> bytes | None:
    view = camera.view()
    if view is None:
        return None
    # Stretched but not turned, since zones are drawn on it in fractions of the frame.
    unsqueezed = replace(view.orientation, rotate=0)
    return encode_jpeg(unsqueezed.upright(draw_view(view, foreground, regions)))


async def _static(request: web.Request) -> web.Response:
    name, content_type = _FILES[request.path]
    text = (files("nvr_plugin.service") / "page" / name).read_text("utf-8")
    return web.Response(text=text, content_type=content_type)
