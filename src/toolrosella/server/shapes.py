"""Replies as MCP spells them."""

import base64

import mcp_types as mcp
import msgspec

from toolrosella.runtime import Reply
from toolrosella.runtime.values import long_integers
from toolrosella.server.resources import link_to
from toolrosella.toolkit.model import JsonObject

WITNESS = "toolrosella/witness"
EFFECTS = "toolrosella/effects"
MAX_LINKS = 10
FIRST_WITH_LINKS = "2025-06-18"


def as_mcp_result(reply: Reply, revision: str) -> mcp.CallToolResult:
    content: list[mcp.ContentBlock] = [mcp.TextContent(text=msgspec.json.encode(reply.content).decode())]
    content += [mcp.ImageContent(mime_type=kind, data=base64.b64encode(data).decode()) for kind, data in reply.images]
    if revision >= FIRST_WITH_LINKS:
        # VS Code attaches each image that is linked, at its full size, beside the one above.
        links = map(link_to, reply.content.get("files", []))
        content += [link for link in links if not (link.mime_type or "").startswith("image/")][:MAX_LINKS]
    result = mcp.CallToolResult(content=content, is_error=reply.failed)
    # Clients show the model this in place of the rest: Codex then drops the images, and JavaScript rounds integers.
    if not (reply.images or long_integers(reply.content)):
        result.structured_content = reply.content
    if reply.effects is not None:
        result.meta = {WITNESS: reply.witness, EFFECTS: reply.effects}
    return result


def reply_in(result: mcp.CallToolResult) -> JsonObject:
    """For a client of this server: the first text is always the whole reply."""
    first = result.content[0]
    assert isinstance(first, mcp.TextContent)
    return msgspec.json.decode(first.text, type=JsonObject)
