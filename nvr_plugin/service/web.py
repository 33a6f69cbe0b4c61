"""Serves the page, `/healthz` and `/metrics`. Nothing is drawn until a browser asks."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nvr_plugin.errors import InputError
from nvr_plugin.service.config_file import ConfigFile
from nvr_plugin.service.guard import check_origin, check_supervisor, check_visitor
from nvr_plugin.service.metrics import ServiceMetrics
from nvr_plugin.service.routes import Routes, refusal
from nvr_plugin.service.runtime import Runtime
from nvr_plugin.service.supervisor import Ingress

logger = logging.getLogger(__name__)

STUCK_SECONDS = 30.0
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; form-action 'none'; frame-ancestors 'self'"
    ),
    # Other sites cannot embed a camera's picture.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Check = Callable[[web.Request], None]


class LivePage:
    def __init__(self, runtime: Runtime, file: ConfigFile, ingress: Ingress | None) -> None:
        self._runtime, self._ingress, self._routes = runtime, ingress, Routes(runtime, file)
        self._metrics = ServiceMetrics(runtime)

    @contextmanager
    def serving(self) -> Iterator[None]:
        # aiohttp logs a malformed request with its text, which may hold a login.
        logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)
        loop = asyncio.new_event_loop()
        with ExitStack() as stack:
            stack.callback(loop.close)
            if config := self._runtime.config.web:
                stack.enter_context(self._site(loop, config.host, config.port, self._check_visitor))
                host = f"[{config.host}]" if ":" in config.host else config.host
                logger.info("the live page is at http://%s:%d/", host, config.port)
            if ingress := self._ingress:
                check = partial(check_supervisor, address=ingress.supervisor)
                stack.enter_context(self._site(loop, ingress.host, ingress.port, check))
            thread = threading.Thread(target=loop.run_forever, name="web", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(loop.call_soon_threadsafe, loop.stop)
            yield

    @contextmanager
    def _site(
        self, loop: asyncio.AbstractEventLoop, host: str, port: int, check: Check
    ) -> Iterator[None]:
        runner = loop.run_until_complete(self._runner(check))
        try:
            loop.run_until_complete(web.TCPSite(runner, host, port).start())
        except OSError as error:
            raise InputError(f"web: cannot listen on {host}:{port}: {error.strerror}") from None
        try:
            yield
        finally:
            loop.run_until_complete(runner.cleanup())

    async def _runner(self, check: Check) -> web.AppRunner:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            check(request)
            check_origin(request)
            response = await _answer(request, handler)
            response.headers.update(_HEADERS)
            return response

        app = web.Application(middlewares=[guard])
        files = {f"/{path.name}": path for path in _PAGE.iterdir() if path.suffix in _TYPES}
        files["/"] = files.pop("/index.html")
        app.add_routes(web.get(name, partial(_static, path)) for name, path in files.items())
        app.add_routes(self._routes.table())
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/metrics", self._prometheus)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        return runner

    def _check_visitor(self, request: web.Request) -> None:
        assert self._runtime.config.web  # read anew, since a reload can change the login
        check_visitor(request, self._runtime.config.web)

    async def _health(self, _: web.Request) -> web.Response:
        """Fails only for what a restart would cure, so not for a dead camera or broker."""
        cameras, publisher = list(self._runtime.cameras), self._runtime.publisher
        stuck = sum(
            time.monotonic() - camera.heartbeat > STUCK_SECONDS and not camera.source.frames.closed
            for camera in cameras
        )
        failed = sum(camera.has_failed for camera in cameras)
        report = {
            "cameras": len(cameras),
            "cameras_online": sum(camera.reporter.online for camera in cameras),
            "cameras_stuck": stuck,
            "cameras_failed": failed,
            "connected": publisher.connected,
        }
        return web.json_response(
            report, status=503 if stuck or failed or publisher.failure else 200
        )

    async def _prometheus(self, _: web.Request) -> web.Response:
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


async def _answer(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        return await asyncio.to_thread(refusal, error)
    except web.HTTPException:
        raise
    except Exception:
        logger.exception("%s: a request failed", "web")
        raise


async def _static(path: Path, _: web.Request) -> web.Response:
    return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix])
