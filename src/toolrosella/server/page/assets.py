"""The page's own files, which hold no data."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {path.name: path for path in Path(__file__).parent.iterdir() if path.suffix in _TYPES}
# Trusted types with no policy make the browser refuse any text that a script would have it read as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def _asset(request: Request) -> Response:
    if (path := _FILES.get(request.path_params.get("name", "index.html"))) is None:
        return Response("Not Found", 404, HEADERS, "text/plain")
    return Response(path.read_bytes(), headers=HEADERS, media_type=_TYPES[path.suffix])


ASSETS = [Route("/", _asset), Route("/page/{name}", _asset)]
