"""The DeepStack and CodeProject.AI detection API, for Frigate, Viseron and Blue Iris."""

import asyncio
import hmac
import io
import logging
import math
import os
import warnings
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import cv2
import numpy as np
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from PIL import Image

from nvr_plugin.detectors.grid.stills import StillDetector
from nvr_plugin.errors import InputError
from nvr_plugin.hosts.addresses import Address
from nvr_plugin.hosts.crops import MAX_UPLOAD_BYTES, MIN_SCORE, TOO_LARGE, best_objects, check_size
from nvr_plugin.logs import RateLimit
from nvr_plugin.vision.frames import MAX_SIDE

logger = logging.getLogger(__name__)
logger.addFilter(RateLimit())

# Clients ask for these by name. Only the first is listed: Blue Iris calls every listed model.
MODEL_NAMES = ("ipcam-general", "ipcam-combined", "ipcam-dark")
_PICTURE_FORMATS = ("JPEG", "PNG", "BMP", "WEBP")
_MAX_FIELDS = 32
_MAX_WORKERS = 4
_UPLOAD_SECONDS = 30
_CROP_PIXELS = 416 * 416  # up to here, a hand-over to another thread costs more than it gains


def count_pixels(data: bytes) -> int:
    """Reads only the header, so that a huge picture is refused before it is unpacked."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            width, height = Image.open(io.BytesIO(data), formats=_PICTURE_FORMATS).size
    except Image.DecompressionBombError as error:
        raise InputError(f"the picture is over {MAX_SIDE} pixels a side") from error
    except OSError as error:
        raise InputError("the upload is not a JPEG, PNG, BMP or WebP picture") from error
    check_size(width, height)
    return width * height


def predict(detector: StillDetector, data: bytes, min_score: float) -> list[dict[str, Any]]:
    grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise InputError("the picture is damaged")
    xyxy, scores, labels = best_objects(detector, grey, min_score)
    return [
        {
            "label": label,
            "confidence": round(score, 4),
            **dict(zip(("x_min", "y_min", "x_max", "y_max"), map(round, box), strict=True)),
        }
        for box, score, label in zip(xyxy.tolist(), scores.tolist(), labels, strict=True)
    ]


def _min_score(form: dict[str, bytes]) -> float:
    try:
        score = float(form.get("min_confidence") or MIN_SCORE)
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise InputError("min_confidence must be a number from 0 to 1, such as 0.4")
    return score


async def _read_form(request: web.Request) -> dict[str, bytes]:
    if (request.content_length or 0) > MAX_UPLOAD_BYTES:
        raise _too_large()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            if request.content_type.startswith("multipart/"):
                return await _read_multipart(request)
            return {name: str(text).encode() for name, text in (await request.post()).items()}
    except TimeoutError as error:
        raise web.HTTPRequestTimeout(text="the upload took too long") from error
    except (ValueError, LookupError, AssertionError, HttpProcessingError, ConnectionError) as error:
        raise InputError("the request is not a well-formed form") from error


async def _read_multipart(request: web.Request) -> dict[str, bytes]:
    """`request.post` would decode a picture without a content type as text, or spool it to disk."""
    fields: list[tuple[str, bytes]] = []
    room = MAX_UPLOAD_BYTES
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader) or len(fields) == _MAX_FIELDS:
            raise ValueError("nested or too many parts")
        chunks = []
        while not part.at_eof():
            chunks.append(await part.read_chunk(1 << 18))
            room -= len(chunks[-1])
            if room < 0:
                raise _too_large()
        fields.append((part.name or "", b"".join(chunks)))
    return dict(fields)


def _too_large() -> web.HTTPException:
    return web.HTTPRequestEntityTooLarge(MAX_UPLOAD_BYTES, 0, text=TOO_LARGE)


@web.middleware
async def _refuse_in_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Frigate's client stops Frigate on a reply that is not JSON."""
    try:
        return await handler(request)
    except InputError as error:
        status, reason = 400, str(error)
    except web.HTTPException as error:
        status, reason = error.status, error.text or error.reason
    except Exception:
        logger.exception("Failed to answer an HTTP request")
        status, reason = 500, "internal error"
    logger.warning("Refused an HTTP request: %s", reason)
    return web.json_response({"success": False, "error": reason, "predictions": []}, status=status)


class _Routes:
    def __init__(self, detector: StillDetector, api_key: str, pool: ThreadPoolExecutor) -> None:
        self._detector, self._api_key, self._pool = detector, api_key.encode(), pool

    async def detect(self, request: web.Request) -> web.Response:
        form = await self._authorised_form(request)
        if request.match_info.get("model", MODEL_NAMES[0]) not in MODEL_NAMES:
            raise web.HTTPNotFound(text=f"no such model; people are found by {MODEL_NAMES[0]}")
        if not form.get("image"):
            raise InputError("send the picture as the multipart field `image`")
        work = partial(predict, self._detector, form["image"], _min_score(form))
        if count_pixels(form["image"]) <= _CROP_PIXELS:
            predictions = work()
        else:
            predictions = await asyncio.get_running_loop().run_in_executor(self._pool, work)
        return web.json_response(
            {"success": True, "predictions": predictions, "count": len(predictions)}
        )

    async def list_models(self, request: web.Request) -> web.Response:
        await self._authorised_form(request)
        return web.json_response({"success": True, "models": MODEL_NAMES[:1]})

    async def _authorised_form(self, request: web.Request) -> dict[str, bytes]:
        form = await _read_form(request)
        offered = form.get("api_key") or request.query.get("api_key", "").encode()
        if self._api_key and not hmac.compare_digest(offered, self._api_key):
            raise web.HTTPUnauthorized(text="api_key is missing or wrong")
        return form


class DeepStackServer:
    """Checks its settings when it is made, and listens inside `running`."""

    def __init__(self, address: str, api_key: str = "") -> None:
        self._address = Address.parse(address.removeprefix("http://"))
        self._api_key = api_key
        if not self._address.is_loopback and not api_key.strip():
            raise InputError(
                f"other machines can reach {self._address}, so it needs an API key: "
                "set NVR_PLUGIN_API_KEY or add --api-key"
            )
        self.endpoint = f"http://{self._address}/v1/vision/detection"

    @asynccontextmanager
    async def running(self, detector: StillDetector) -> AsyncIterator[None]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS)) as pool:
            routes = _Routes(detector, self._api_key, pool)
            app = web.Application(middlewares=[_refuse_in_json], client_max_size=MAX_UPLOAD_BYTES)
            app.router.add_post("/v1/vision/detection", routes.detect)
            app.router.add_route("*", "/v1/vision/custom/list", routes.list_models)
            app.router.add_post("/v1/vision/custom/{model}", routes.detect)
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
            await runner.setup()
            try:
                await web.TCPSite(runner, *self._address).start()
                yield
            finally:
                await runner.cleanup()
