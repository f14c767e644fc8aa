"""MCP over streamable HTTP."""

import logging
import logging.handlers
import os
import socket
import ssl
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import uvicorn
from starlette.routing import Route
from starlette.types import ASGIApp

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.server.access_log import AccessLog
from toolrosella.server.gate import Gate, Screen
from toolrosella.server.options import MAX_REQUEST_BYTES, Http
from toolrosella.server.peers import OwnersListener

if TYPE_CHECKING:
    from mcp.server import Server

SHUTDOWN_SECONDS = 1


def mcp_app(server: "Server[Any]", routes: Sequence[Route] = ()) -> ASGIApp:
    """`/mcp` and these routes, for whoever has passed the gate."""
    from mcp.server.transport_security import TransportSecuritySettings

    app = server.streamable_http_app(
        max_request_body_size=MAX_REQUEST_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        custom_starlette_routes=list(routes),
    )
    return Screen(app)


async def run_http(
    app: ASGIApp, http: Http, on_listening: Callable[[str], None] | None, user_of: Callable[[str], str] | None = None
) -> None:
    app = Gate(app, http, user_of)
    config = uvicorn.Config(
        AccessLog(app, _log_writer(http)) if http.access_log or http.users else app,
        log_level="warning",
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        ssl_certfile=http.certificate,
        ssl_keyfile=http.key,
        ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        cause = f"Cannot use the certificate {http.certificate} with its key: {error}."
        raise UsageError(cause, "Give PEM files that belong together, and a key with no passphrase.") from None
    with _listen(http) as listener:
        if on_listening:
            host = f"[{http.host}]" if ":" in http.host else http.host
            on_listening(f"{'https' if http.certificate else 'http'}://{host}:{listener.getsockname()[1]}/mcp")
        await uvicorn.Server(config).serve([listener])


def _log_writer(http: Http) -> Callable[[str], None]:
    """The file is opened anew when logrotate has moved it."""
    handler: logging.Handler = logging.StreamHandler()
    if http.access_log:
        os.close(os.open(http.access_log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600))
        handler = logging.handlers.WatchedFileHandler(http.access_log)
    return lambda line: handler.emit(logging.makeLogRecord({"msg": line}))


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
    return listener if http.token or http.users else OwnersListener(fileno=listener.detach())
