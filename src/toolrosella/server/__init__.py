"""A Toolbox as an MCP server.

The SDK takes a second to import, so it is loaded only when a server is built: by then the library is loading too.
"""

import asyncio
import gc
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from toolrosella.runtime.toolbox import Toolbox
from toolrosella.server.opening import answer_opening, claimed_streams
from toolrosella.server.options import JOB_SECONDS, Http

if TYPE_CHECKING:
    from mcp.server import Server
    from starlette.routing import Route

__all__ = ["Http", "build_server", "serve_toolbox"]


def build_server(toolbox: Toolbox, *, job_after: float = JOB_SECONDS) -> "Server[Any]":
    """The SDK's low-level server, for any transport. A call still running after `job_after` seconds becomes a job."""
    from toolrosella.server.handlers import Handlers

    return Handlers(toolbox, job_after).server()


def serve_toolbox(
    toolbox: Toolbox,
    *,
    http: Http | None = None,
    routes: "Sequence[Route]" = (),
    job_after: float = JOB_SECONDS,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    """Serve until standard input closes, or over HTTP until interrupted. `on_listening` is given the URL."""
    if http:
        server = _lasting_server(toolbox, job_after)
        from toolrosella.server.http import mcp_app, run_http

        asyncio.run(run_http(mcp_app(server, routes), http, on_listening))
        return
    with claimed_streams() as (reading, writing):
        opening = answer_opening(toolbox, reading, writing)
        server = _lasting_server(toolbox, job_after)
        from toolrosella.server.stdio import run_stdio

        asyncio.run(run_stdio(server, reading, writing, opening))


def _lasting_server(toolbox: Toolbox, job_after: float) -> "Server[Any]":
    """The SDK's import makes many lasting objects. Looking for garbage among them slows the start and later calls."""
    gc.disable()
    try:
        return build_server(toolbox, job_after=job_after)
    finally:
        gc.freeze()
        gc.enable()
