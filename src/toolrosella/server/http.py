"""MCP over streamable HTTP."""

import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp

from toolrosella.errors import ToolRosellaError
from toolrosella.server.gate import Gate
from toolrosella.server.options import MAX_REQUEST_BYTES, Http
from toolrosella.server.peers import OwnersListener

SHUTDOWN_SECONDS = 1


def http_app(server: Server[Any], http: Http) -> ASGIApp:
    checked_by_gate = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(max_request_body_size=MAX_REQUEST_BYTES, transport_security=checked_by_gate)
    return Gate(app, http)


async def run_http(server: Server[Any], http: Http, on_listening: Callable[[str], None] | None) -> None:
    config = uvicorn.Config(
        http_app(server, http),
        log_level="warning",
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    with _listen(http) as listener:
        if on_listening:
            host = f"[{http.host}]" if ":" in http.host else http.host
            on_listening(f"http://{host}:{listener.getsockname()[1]}/mcp")
        await uvicorn.Server(config).serve([listener])


def _listen(http: Http) -> socket.socket:
    family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
    try:
        listener = socket.create_server((http.host, http.port), family=family, backlog=1024)
    except OSError as error:
        raise ToolRosellaError(
            f"Cannot listen on {http.host}:{http.port}: {error.strerror}.", "Choose another; port 0 takes a free one."
        ) from None
    # Connections inherit it. Without it, each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener if http.token else OwnersListener(fileno=listener.detach())
