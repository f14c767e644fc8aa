"""The files that calls wrote, as MCP resources. No other file can be read."""

import base64
import mimetypes
import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import mcp_types as mcp
from mcp import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolrosella.runtime import Session
from toolrosella.sandbox import files

MAX_RESOURCE_BYTES = 32 << 20
OLDER_NOT_FOUND = -32002


def link_to(path: str) -> mcp.ResourceLink:
    return mcp.ResourceLink(uri=Path(path).as_uri(), name=os.path.basename(path), mime_type=_media_type(path))


def list_resources(session: Session) -> mcp.ListResourcesResult:
    links = (link_to(path) for path in reversed(session.written) if os.path.lexists(path))
    return mcp.ListResourcesResult(
        resources=[mcp.Resource(uri=link.uri, name=link.name, mime_type=link.mime_type) for link in links]
    )


def read_resource(session: Session, uri: str, revision: str) -> mcp.ReadResourceResult:
    path = _path_of(uri)
    code = mcp.INVALID_PARAMS if revision in MODERN_PROTOCOL_VERSIONS else OLDER_NOT_FOUND
    if (roots := session.written.get(path)) is None:
        raise _refusal(code, uri, "it is not among the files that calls here wrote. resources/list names those.")
    try:
        data = files.read_inside(roots, path, MAX_RESOURCE_BYTES)
    except OSError as error:
        raise _refusal(code, uri, str(error)) from None
    kind = _media_type(path)
    if (text := _as_text(data)) is not None:
        return mcp.ReadResourceResult(
            contents=[mcp.TextResourceContents(uri=uri, mime_type=kind or "text/plain", text=text)]
        )
    blob = base64.b64encode(data).decode()
    return mcp.ReadResourceResult(
        contents=[mcp.BlobResourceContents(uri=uri, mime_type=kind or "application/octet-stream", blob=blob)]
    )


def _path_of(uri: str) -> str:
    """A path from a reply's `files` is taken as it is."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return uri
    return unquote(parts.path) if parts.scheme == "file" and parts.netloc in ("", "localhost") else uri


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _media_type(path: str) -> str | None:
    kind, compression = mimetypes.guess_type(path)
    return None if compression else kind


def _refusal(code: int, uri: str, why: str) -> MCPError:
    return MCPError(code=code, message=f"Cannot read {uri[:500]}: {why}", data={"uri": uri[:2000]})
