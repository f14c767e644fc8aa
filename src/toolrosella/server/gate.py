"""What an HTTP request must pass: Host, Origin, token and rate, and for MCP, size and nesting."""

import hmac
import ipaddress
import math
import socket
import time
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolrosella.errors import ToolRosellaError
from toolrosella.server.options import MAX_REQUEST_BYTES, TOKEN_VARIABLE, TOO_LARGE, Http, is_loopback
from toolrosella.server.screening import INVALID_REQUEST, PARSE_ERROR, error_for, json_fault

HEALTH = "/health"


class Gate:
    """`user_of` gives the name behind a token on a lab server, which the app then finds as the scope's `user`."""

    def __init__(self, app: ASGIApp, http: Http, user_of: Callable[[str], str] | None = None) -> None:
        self._app, self._http, self._user_of = app, http, user_of
        self._local = is_loopback(http.host)
        own = () if self._local else (socket.gethostname(),)
        self._names = {name.lower() for name in (http.host, *own, *http.names)}
        self._rates: dict[str, _Rate] = defaultdict(lambda: _Rate(http.rate))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None
        if scope["type"] == "http":
            answer = self._health() if scope["path"] == HEALTH else self._check(scope)
        await (answer or self._app)(scope, receive, send)

    def _health(self) -> Response:
        try:
            if self._user_of:
                self._user_of("")
        except ToolRosellaError:
            return JSONResponse({"status": "the file of users cannot be read"}, 503)
        return JSONResponse({"status": "ok"})

    def _check(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = _host_of("//" + headers.get("host", ""))
        # A page can point a name of its own at this server, but not an address.
        if not (self._knows(host) or (_is_address(host) and not self._local)):
            return refusal(421, f"This server does not answer as {host[:100]!r}. Allow a name with --allow-host NAME.")
        origin = headers.get("origin")
        if origin is not None and not self._knows(_host_of(origin)) and origin.partition("://")[2] != headers["host"]:
            return refusal(403, f"Pages from {origin[:100]!r} may not call this server.")
        if scope["method"] == "GET" and (scope["path"] == "/" or scope["path"].startswith("/page/")):
            return None  # the page holds no data, and asks for the token
        if denial := self._authenticate(scope, headers):
            return denial
        if wait := self._rates[scope.get("user", "")].delay():
            advice = f"The limit is {self._http.rate:g} requests a second. Slow down, or raise it with --rate N."
            return refusal(429, advice, headers={"Retry-After": str(math.ceil(wait))})
        return None

    def _authenticate(self, scope: Scope, headers: Headers) -> Response | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if self._user_of:
            try:
                scope["user"] = self._user_of(token)
            except ToolRosellaError:
                return refusal(503, "The server cannot read its file of users, so it admits nobody. Its log says why.")
            is_known, whose = bool(scope["user"]), "the token that the server's administrator gave you"
        else:
            is_known = not self._http.token or hmac.compare_digest(token.encode("latin-1"), self._http.token.encode())
            whose = f"the server's {TOKEN_VARIABLE}"
        advice = f"Send the header `Authorization: Bearer TOKEN`, with {whose}."
        return None if is_known else refusal(401, advice, headers={"WWW-Authenticate": "Bearer"})

    def _knows(self, host: str) -> bool:
        return host in self._names or is_loopback(host)


class _Rate:
    def __init__(self, rate: float) -> None:
        self._rate, self._burst = rate, max(rate, 1.0)
        self._allowance, self._counted = self._burst, time.monotonic()

    def delay(self) -> float:
        """Seconds until a request is within the rate. If there are none, this one is counted."""
        now = time.monotonic()
        self._allowance = min(self._burst, self._allowance + (now - self._counted) * self._rate)
        self._counted = now
        if self._allowance < 1:
            return (1 - self._allowance) / self._rate
        self._allowance -= 1
        return 0.0


class Screen:
    """Refuses the body of a POST that the SDK would choke on."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            await self._app(scope, receive, send)
            return
        length = Headers(scope=scope).get("content-length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            await refusal(413, TOO_LARGE)(scope, receive, send)
        elif (body := await _read(receive)) is not None:
            await (_check_body(body) or self._app)(scope, _replaying(body, receive), send)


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
        return refusal(413, TOO_LARGE, body)
    if fault := json_fault(body):
        return refusal(400, fault, body, PARSE_ERROR)
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def refusal(
    status: int, text: str, body: bytes = b"", code: int = INVALID_REQUEST, headers: dict[str, str] | None = None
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
