"""A small HTTP server on loopback, for the stand-ins of remote services."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def files_in(folder, missing=404):
    """An `answer` that serves a folder, as a static host does."""

    def answer(request):
        path = folder / request.path.lstrip("/")
        if path.is_dir():
            page = path / "index.html"
            return Response(page.read_bytes() if page.exists() else "", headers={"content-type": "text/html"})
        return Response(path.read_bytes()) if path.is_file() else Response("", missing)

    return answer


@contextmanager
def serving(answer, tls=None):
    """Yield the URL of a server that calls `answer(Request) -> Response`. `tls` is a server's SSLContext."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            raw = self.rfile.read(int(self.headers.get("content-length", 0)))
            url = urlsplit(self.path)
            headers = {name.lower(): value for name, value in self.headers.items()}
            response = answer(
                Request(self.command, url.path, dict(parse_qsl(url.query)), headers, json.loads(raw or "0"))
            )
            body = response.body if isinstance(response.body, str | bytes) else json.dumps(response.body)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(response.status)
            for name, value in ({"content-type": "application/json"} | response.headers).items():
                self.send_header(name, str(value))
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_POST = do_DELETE = respond

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
