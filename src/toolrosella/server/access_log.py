"""A line of JSON for each HTTP request. It holds no token, argument or result."""

import json
import time
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class AccessLog:
    def __init__(self, app: ASGIApp, write: Callable[[str], None]) -> None:
        self._app, self._write = app, write

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, answer = time.monotonic(), {"status": 0, "bytes": 0}

        async def noting(message: Message) -> None:
            answer["status"] = message.get("status", answer["status"])
            answer["bytes"] += len(message.get("body", b""))
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            headers = Headers(scope=scope)
            line = {
                "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
                "user": scope.get("user", ""),
                "address": (scope.get("client") or [""])[0],
                "request": f"{scope['method']} {scope['path'][:300]}",
                "mcp": f"{headers.get('mcp-method', '')} {headers.get('mcp-name', '')}".strip()[:200],
            }
            self._write(json.dumps(line | answer | {"seconds": round(time.monotonic() - began, 3)}))
