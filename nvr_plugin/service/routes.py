"""What the page asks for and sends. Slow work leaves the server's thread."""

import asyncio
import math
from functools import partial
from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from nvr_plugin.detectors.settings import first_problem
from nvr_plugin.errors import InputError
from nvr_plugin.service.camera import Camera
from nvr_plugin.service.config_file import ConfigFile, ConflictError, ReadOnlyError
from nvr_plugin.service.editing.edits import (
    CameraEdit,
    CameraRemoval,
    Edit,
    PicturesEdit,
    ShapesEdit,
)
from nvr_plugin.service.editing.offer import steps_between
from nvr_plugin.service.editing.saving import draft, save
from nvr_plugin.service.history import PAGE_ROWS
from nvr_plugin.service.overlay import draw_view
from nvr_plugin.service.probe import first_picture
from nvr_plugin.service.runtime import Runtime
from nvr_plugin.service.snapshots import LONGEST_SIDE, encode_jpeg, unsqueezed
from nvr_plugin.service.status import describe_service
from nvr_plugin.vision.labels import LabelName

Model = TypeVar("Model", bound=BaseModel)

_EDITS: dict[str, type[Edit]] = {
    "camera": CameraEdit,
    "removal": CameraRemoval,
    "shapes": ShapesEdit,
    "pictures": PicturesEdit,
}


class _PictureQuery(BaseModel):
    side: Annotated[int, Field(ge=64, le=LONGEST_SIDE)] = LONGEST_SIDE
    foreground: str | None = None
    regions: str | None = None
    plain: str | None = None


class _VisitsQuery(BaseModel):
    camera: str | None = None
    label: LabelName | None = None
    since: float = -math.inf
    before: float = math.inf
    before_id: str = ""


class Routes:
    def __init__(self, runtime: Runtime, file: ConfigFile) -> None:
        self._runtime, self._file = runtime, file
        self._probing = asyncio.Lock()

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/cameras", self._status),
            web.get("/cameras/{id}.jpg", self._picture),
            web.get("/visits", self._visits),
            web.get("/visits/{id}.jpg", self._visit_picture),
            web.delete("/visits/{id}", self._delete_visit),
            web.post("/test", self._test),
            web.post("/reload", self._reload),
            *(
                web.post(f"/save/{name}", partial(self._save, kind))
                for name, kind in _EDITS.items()
            ),
        ]

    async def _status(self, _: web.Request) -> web.Response:
        return web.json_response(describe_service(self._runtime, self._file))

    async def _picture(self, request: web.Request) -> web.Response:
        if (camera := self._runtime.cameras.find(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        query = _parse(_PictureQuery, dict(request.query))
        if (jpeg := await asyncio.to_thread(_render, camera, query)) is None:
            raise web.HTTPServiceUnavailable(text="The camera is offline.\n")
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _visits(self, request: web.Request) -> web.Response:
        query, history = _parse(_VisitsQuery, dict(request.query)), self._runtime.history
        before = query.before, query.before_id
        visits = await asyncio.to_thread(
            history.visits, query.camera, query.since, before, query.label
        )
        return web.json_response({"visits": visits, "has_more": len(visits) == PAGE_ROWS})

    async def _visit_picture(self, request: web.Request) -> web.Response:
        jpeg = await asyncio.to_thread(self._runtime.history.picture, request.match_info["id"])
        if jpeg is None:
            raise web.HTTPNotFound
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _delete_visit(self, request: web.Request) -> web.Response:
        if not await asyncio.to_thread(self._runtime.history.delete, request.match_info["id"]):
            raise InputError("the visit is gone already, or the history cannot be written")
        return web.json_response({})

    async def _test(self, request: web.Request) -> web.Response:
        """The camera is opened just as it would be once saved, with the same login or none."""
        edit = _parse(CameraEdit, await request.read())
        async with self._probing:
            *_, config = await asyncio.to_thread(draft, self._file, edit)
            jpeg = await asyncio.to_thread(first_picture, config.cameras[edit.name])
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _reload(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._file.reload, self._runtime)
        return await self._status(request)

    async def _save(self, kind: type[Edit], request: web.Request) -> web.Response:
        edit = _parse(kind, await request.read())
        await asyncio.to_thread(save, self._file, self._runtime, edit)
        return await self._status(request)


def refusal(error: InputError) -> web.Response:
    if isinstance(error, ReadOnlyError):
        steps = [step._asdict() for step in steps_between(error.old, error.new)]
        return web.json_response({"error": str(error), "steps": steps}, status=409)
    status = 409 if isinstance(error, ConflictError) else 400
    return web.json_response({"error": str(error)}, status=status)


def _parse(model: type[Model], given: bytes | dict[str, str]) -> Model:
    try:
        if isinstance(given, bytes):
            return model.model_validate_json(given)
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def _render(camera: Camera, query: _PictureQuery) -> bytes | None:
    try:
        view = camera.view()
    except TimeoutError:
        return None
    if view is None:
        return None
    if query.plain is not None:
        view = view._replace(result=None)
    drawn = draw_view(view, query.foreground is not None, query.regions is not None)
    return encode_jpeg(unsqueezed(drawn, view.orientation), query.side)
