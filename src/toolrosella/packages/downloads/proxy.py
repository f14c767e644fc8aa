"""The proxy through which foreign code reaches granted hosts, and the downloads that its toolkit has kept.

It ends TLS itself, so that it knows each address, and the host that is checked is the one that is asked.
"""

import shutil
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

import httpx2

from toolrosella.packages.downloads import certificates, kept
from toolrosella.packages.downloads.fetching import Refused, Saved, request
from toolrosella.packages.downloads.hosts import as_flags, host_of
from toolrosella.packages.downloads.kept import Asking, Download
from toolrosella.toolkit.folder import Toolkit

MAX_BODY_BYTES = 16 << 20  # of a request
_OF_ONE_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding"}
    | {"upgrade", "expect", "alt-svc"}
)
_CONDITIONS = frozenset({"if-none-match", "if-modified-since"})  # whose answers serve only those who have a copy
_PASSING = (401, 403, 408, 429)


@dataclass(frozen=True)
class Gate:
    """A conversion `keeps` what it fetches and prefers what it has kept. A call asks a granted host each time."""

    toolkit: Toolkit
    hosts: tuple[str, ...]
    keeps: bool = False
    secrets: tuple[str, ...] = ()  # values, which must not be kept

    def serve(self, connection: socket.socket) -> None:
        _Exchange(self, connection)


class _Exchange(BaseHTTPRequestHandler):
    """One request, after which the connection is closed."""

    protocol_version = "HTTP/1.1"
    timeout = 120

    def __init__(self, gate: Gate, connection: socket.socket, origin: str = "") -> None:
        self._gate, self._origin = gate, origin  # the origin is that of the tunnel which it came through
        self._has_begun = False
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_CONNECT(self) -> None:
        self.close_connection, gate = True, self._gate
        host = "" if self._origin else host_of(origin := f"https://{self.path}".removesuffix(":443"))
        if host not in (*gate.hosts, *kept.downloads_of(gate.toolkit).hosts):
            self.send_response_only(403, self._refusal(host))
            self.end_headers()
            return
        self.send_response_only(200)
        self.end_headers()
        context = certificates.context_for(urlsplit(origin).hostname or "")
        with context.wrap_socket(self.connection.dup(), server_side=True) as secure:
            _Exchange(gate, secure, origin)

    def do_GET(self) -> None:
        self.close_connection, gate = True, self._gate
        asking = Asking(self.command, self._url(), self.headers.get("range", ""), self.headers.get("accept", ""))
        host = host_of(asking.url)
        known = next((each for each in kept.downloads_of(gate.toolkit).kept if each.asking == asking), None)
        try:
            if known and (gate.keeps or host not in gate.hosts):
                self._repeat(known)
            elif host in gate.hosts:
                self._forward(asking)
            else:
                self._fail(self._refusal(host))
        except Refused as why:
            self._fail(self._refusal(host, str(why)))

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET

    def _url(self) -> str:
        if not self._origin:
            return self.path
        return self._origin + self.path if self.path.startswith("/") else ""

    def _repeat(self, download: Download) -> None:
        length = {} if self.command == "HEAD" else {"content-length": str(download.size)}
        if not download.sha256:
            self._begin(download.status, (download.headers | length).items())
            return
        with kept.content_of(self._gate.toolkit, download).open("rb") as content:
            self._begin(download.status, (download.headers | length).items())
            shutil.copyfileobj(content, self.wfile, 1 << 20)

    def _forward(self, asking: Asking) -> None:
        gate = self._gate
        dropped = _OF_ONE_HOP | (_CONDITIONS if gate.keeps else set())
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() not in dropped}
        with request(asking.method, asking.url, headers, self._body(), gate.hosts) as response:
            download = self._to_keep(asking, response)
            has_content = asking.method != "HEAD" and response.status_code not in (204, 304)
            saved = Saved(gate.toolkit) if download and has_content and response.is_success else None
            try:
                if download and not saved:
                    kept.keep(gate.toolkit, download, None)
                self._relay(response, has_content, download, saved)
            finally:
                if saved:
                    saved.discard()

    def _relay(
        self, response: httpx2.Response, has_content: bool, download: Download | None, saved: Saved | None
    ) -> None:
        """One chunk is held back, so that the program cannot go on before its download is kept."""
        is_chunked = has_content and "content-length" not in response.headers
        headers = [(name, value) for name, value in response.headers.multi_items() if name not in _OF_ONE_HOP]
        self._begin(response.status_code, [*headers, *([("transfer-encoding", "chunked")] if is_chunked else [])])
        held = b""
        for chunk in filter(None, response.iter_raw()):
            self.wfile.write(held)
            held = b"%x\r\n%b\r\n" % (len(chunk), chunk) if is_chunked else chunk
            if saved:
                saved.add(chunk)
        if download and saved:
            download.sha256, download.size = saved.sha256(), saved.size
            kept.keep(self._gate.toolkit, download, saved.path)
        self.wfile.write(held + (b"0\r\n\r\n" if is_chunked else b""))

    def _to_keep(self, asking: Asking, response: httpx2.Response) -> Download | None:
        status = response.status_code
        headers = {name: value for name, value in response.headers.items() if name not in {*_OF_ONE_HOP, "set-cookie"}}
        said = unquote(" ".join([asking.url, *headers.values()]))
        is_lasting = asking.method in ("GET", "HEAD") and status < 500 and status not in _PASSING
        is_secret = any(secret in said for secret in self._gate.secrets)
        return Download(asking, status, headers) if self._gate.keeps and is_lasting and not is_secret else None

    def _body(self) -> bytes:
        size = self.headers.get("content-length", "0")
        if "transfer-encoding" in self.headers or not size.isdecimal() or len(size) > 9 or int(size) > MAX_BODY_BYTES:
            raise Refused(f"may be sent only a body of a stated length, up to {MAX_BODY_BYTES >> 20} MiB")
        return self.rfile.read(int(size))

    def _begin(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self._has_begun = True
        self.send_response_only(status)
        for name, value in (*headers, ("connection", "close")):
            self.send_header(name, value.encode().decode("latin-1"))
        self.end_headers()

    def _refusal(self, host: str, why: str = "") -> str:
        if self._gate.keeps:
            kept.note_refusal(self._gate.toolkit, host, why)
        said = f"{host} {why or f'needs {as_flags([host])}'}" if host else "that is no address"
        return f"The sandbox refused it: {' '.join(ascii(said)[1:-1].split())}"

    def _fail(self, message: str) -> None:
        """Most clients would take an error's page for the data, so they get no valid answer at all."""
        raises_by_itself = self.headers.get("user-agent", "").startswith("Python-urllib")
        with suppress(OSError):
            if not self._has_begun:
                self.wfile.write(f"HTTP/1.1 {'403 ' if raises_by_itself else ''}{message}\r\n\r\n".encode())
