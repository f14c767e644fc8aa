"""One user's files, and the toolkits as the page shows them."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import BinaryIO

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime import CallError
from toolrosella.server.page.assets import HEADERS
from toolrosella.server.page.views import Views
from toolrosella.server.user_files import UserFiles
from toolrosella.text import json_bytes
from toolrosella.toolkit.model import Json

_STATUSES = {"LimitExceeded": 413, "FileNotFoundError": 404, "UnknownTool": 404, "FileExistsError": 409}
_CHUNK = 1 << 18
Handler = Callable[[Request], Awaitable[Json]]


def routes_for(views: Views, files: UserFiles) -> list[Route]:
    def showing(view: Callable[..., Json], *keys: str) -> Handler:
        return lambda request: asyncio.to_thread(view, *(request.query_params.get(key, "") for key in keys))

    handlers: list[tuple[str, str, Handler]] = [
        ("GET", "/api/toolkits", showing(views.toolkits)),
        ("GET", "/api/tools", showing(views.tools, "toolkit")),
        ("GET", "/api/tool", showing(views.tool, "toolkit", "name")),
        ("GET", "/files", showing(files.listing)),
        ("PUT", "/files/{name:path}", partial(_upload, files)),
        ("GET", "/files/{name:path}", partial(_download, files)),
        ("DELETE", "/files/{name:path}", partial(_delete, files)),
    ]
    return [Route(path, partial(_answer, handler), methods=[method]) for method, path, handler in handlers]


async def _answer(handler: Handler, request: Request) -> Response:
    try:
        answer, status = await handler(request), 200
    except CallError as error:
        answer, status = error.reply().content, _STATUSES.get(error.kind, 400)
    except (ToolRosellaError, OSError, ClientDisconnect) as error:
        answer, status = CallError(type(error).__name__, str(error)).reply().content, 400
    return answer if isinstance(answer, Response) else Response(json_bytes(answer), status, HEADERS, "application/json")


async def _upload(files: UserFiles, request: Request) -> Json:
    length, name = request.headers.get("content-length", ""), request.path_params["name"]
    with files.receiving(name, int(length) if length.isdecimal() else 0, "replace" in request.query_params) as take:
        async for chunk in request.stream():
            take(chunk)
    return {"result": name}


async def _download(files: UserFiles, request: Request) -> Response:
    """Never as a type that a browser would show, since a tool's HTML would then run as the page."""
    file = files.open(files.at_address(request.path_params["name"]))
    size = os.fstat(file.fileno()).st_size
    headers = HEADERS | {"Content-Disposition": "attachment", "Content-Length": str(size)}
    return StreamingResponse(_chunks(file, size), headers=headers, media_type="application/octet-stream")


def _chunks(file: BinaryIO, left: int) -> Iterator[bytes]:
    with file:
        while chunk := file.read(min(left, _CHUNK)):
            left -= len(chunk)
            yield chunk


async def _delete(files: UserFiles, request: Request) -> Json:
    files.delete(name := files.at_address(request.path_params["name"]))
    return {"result": name}
