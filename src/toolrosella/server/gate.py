"""What an HTTP request must pass before the SDK sees it: Host, Origin, token, rate, size and nesting."""

import hmac
import ipaddress
import math
import socket
import time
from urllib.parse import urlsplit

import mcp_types as mcp
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolrosella.server.options import MAX_REQUEST_BYTES, TOKEN_VARIABLE, TOO_LARGE, Http, is_loopback
from toolrosella.server.screening import error_for, json_fault


class Gate:
    def __init__(self, app: ASGIApp, http: Http) -> None:
        self._app = app
        self._http = http
        self._local = is_loopback(http.host)
        own = () if self._local else (socket.gethostname(),)
        self._names = {name.lower() for name in (http.host, *own, *http.names)}
        self._burst = max(http.rate, 1.0)
        self._allowance, self._counted = self._burst, time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._check(Headers(scope=scope)):
            await refusal(scope, receive, send)
        elif scope["method"] != "POST":
            await self._app(scope, receive, send)
        elif (body := await _read(receive)) is not None:
            await (_check_body(body) or self._app)(scope, _replaying(body, receive), send)

    def _check(self, headers: Headers) -> Response | None:
        host = _host_of("//" + headers.get("host", ""))
        # A page can point a name of its own at this server, but not an address.
        if not (self._knows(host) or (_is_address(host) and not self._local)):
            return _refusal(421, f"This server does not answer as {host[:100]!r}. Allow a name with --allow-host NAME.")
        if (origin := headers.get("origin")) is not None and not self._knows(_host_of(origin)):
            return _refusal(403, f"Pages from {origin[:100]!r} may not call this server.")
        if self._http.token and not self._has_token(headers):
            advice = f"Send the header `Authorization: Bearer TOKEN`, with the server's {TOKEN_VARIABLE}."
            return _refusal(401, advice, headers={"WWW-Authenticate": "Bearer"})
        if wait := self._delay():
            advice = f"The limit is {self._http.rate:g} requests a second. Slow down, or raise it with --rate N."
            return _refusal(429, advice, headers={"Retry-After": str(math.ceil(wait))})
        length = headers.get("content-length", "")
        return _refusal(413, TOO_LARGE) if length.isdecimal() and int(length) > MAX_REQUEST_BYTES else None

    def _knows(self, host: str) -> bool:
        return host in self._names or is_loopback(host)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(token.strip().encode("latin-1"), self._http.token.encode())
        return matches and scheme.lower() == "bearer"

    def _delay(self) -> float:
        """Seconds until a request is within the rate. If there are none, this one is counted."""
        now = time.monotonic()
        self._allowance = min(self._burst, self._allowance + (now - self._counted) * self._http.rate)
        self._counted = now
        if self._allowance < 1:
            return (1 - self._allowance) / self._http.rate
        self._allowance -= 1
        return 0.0


async def _read(receive: Receive) -> bytes | None:
    """The body, or as much as shows that it is too large. None if the client has gone."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if not message.get("more_body") or len(body) > MAX_REQUEST_BYTES:
            return bytes(body)
    return None


def _check_body(body: bytes) -> Response | None:
    if len(body) > MAX_REQUEST_BYTES:
        return _refusal(413, TOO_LARGE, body)
    if fault := json_fault(body):
        return _refusal(400, fault, body, mcp.PARSE_ERROR)
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _refusal(
    status: int, text: str, body: bytes = b"", code: int = mcp.INVALID_REQUEST, headers: dict[str, str] | None = None
) -> Response:
    return Response(error_for(body, text, code), status, headers, "application/json")


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else parts.hostname or ""


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
