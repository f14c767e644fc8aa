"""Reaching a server elsewhere: trying its address, and passing standard input on to it for a client that cannot."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from toolrosella.blocking import wait_for
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.server.options import TOKEN_VARIABLE

SECONDS = 60


def checked_url(url: str) -> str:
    """The address of the page will do for that of MCP."""
    try:
        parts = urlsplit(url := url.strip())
        is_plain = parts.hostname and parts.port != 0 and not set(url) & set("@?#$ ") and url.isprintable()
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        advice = f"Write it as https://lab.example.org:8000/mcp, and put the token in {TOKEN_VARIABLE}."
        raise UsageError("--url is not the plain address of a server.", advice)
    return url.rstrip("/").removesuffix("/mcp") + "/mcp"


def tools_at(url: str) -> int:
    """How many the server lists for the token in the environment."""
    import mcp

    async def count() -> int:
        async with asyncio.timeout(SECONDS), mcp.Client(_streams(url)) as client:
            return len((await client.list_tools()).tools)

    _try(url)
    return wait_for(count())


def bridge(url: str) -> None:
    """Pass MCP messages between standard input and output and the server at `url`, until the input ends."""
    import anyio
    from mcp.server.stdio import stdio_server

    async def both_ways() -> None:
        async def pass_on(source: Any, sink: Any) -> None:
            async with sink:
                async for message in source:
                    if not isinstance(message, Exception):
                        await sink.send(_with_headers(message))
            tasks.cancel_scope.cancel()

        async with stdio_server() as near, _streams(url) as far, anyio.create_task_group() as tasks:
            tasks.start_soon(pass_on, near[0], far[1])
            tasks.start_soon(pass_on, far[0], near[1])

    _try(url := checked_url(url))
    asyncio.run(both_ways())


def _with_headers(sent: Any) -> Any:
    """Over HTTP, a request of the stateless revision repeats its version, method and name in headers."""
    from mcp.shared import inbound
    from mcp.shared.message import ClientMessageMetadata, SessionMessage
    from mcp_types import PROTOCOL_VERSION_META_KEY

    params = getattr(sent.message, "params", None) or {}
    if not isinstance(meta := params.get("_meta"), dict) or PROTOCOL_VERSION_META_KEY not in meta:
        return sent
    method = sent.message.method
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: meta[PROTOCOL_VERSION_META_KEY], inbound.MCP_METHOD_HEADER: method}
    if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method)), str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    return SessionMessage(sent.message, ClientMessageMetadata(headers=headers))


def _headers() -> dict[str, str]:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{TOKEN_VARIABLE} does not hold a token.", "Copy it again.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _try(url: str) -> None:
    """The SDK would report each of these failures alike."""
    import httpx2

    try:
        status = httpx2.post(url, json={}, headers=_headers(), timeout=SECONDS).status_code
    except httpx2.HTTPError as error:
        advice = "Check the address. For a certificate of the lab's own, name its file in SSL_CERT_FILE."
        raise ToolRosellaError(f"Cannot reach {url}: {error}.", advice) from None
    if status == 401:
        raise ToolRosellaError(f"{url} refuses the token.", f"Put yours in {TOKEN_VARIABLE}.")
    if status not in (200, 400, 406):  # an MCP server finds fault with the empty message
        raise ToolRosellaError(f"{url} answers with the status {status}.", "Check the address with its administrator.")


@asynccontextmanager
async def _streams(url: str) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers=_headers(), timeout=httpx2.Timeout(SECONDS, read=None)) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams
