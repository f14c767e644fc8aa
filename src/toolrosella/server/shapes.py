"""Tools and replies as MCP spells them."""

import base64

import mcp_types as mcp
import msgspec

from toolrosella.runtime import Reply
from toolrosella.runtime.risk import standing_risks
from toolrosella.runtime.toolbox import STATUS_NOTES
from toolrosella.server.resources import link_to
from toolrosella.toolkit.model import Tool
from toolrosella.toolkit.text import clean

WITNESS = "toolrosella/witness"
EFFECTS = "toolrosella/effects"
MAX_DESCRIPTION = 1800
MAX_LINKS = 10
FIRST_WITH_LINKS = "2025-06-18"


def as_mcp_tool(tool: Tool) -> mcp.Tool:
    lines = [clean(tool.description, MAX_DESCRIPTION)]
    if tool.worker and (caveat := STATUS_NOTES.get(tool.status, "")) not in lines[0]:
        lines.append(caveat)
    risks = standing_risks(tool).values() if tool.worker else ()
    lines += [f"It {clean(phrase, 150)}, which needs the user's consent." for phrase in risks]
    description = "\n".join(lines)
    return mcp.Tool(name=tool.name, description=description, input_schema=tool.input_schema, annotations=_hints(tool))


def _hints(tool: Tool) -> mcp.ToolAnnotations:
    """What was never observed is given as the worst case."""
    effects = tool.effects
    arbitrary = bool(not effects.observed or effects.shell or effects.evaluates)
    read_only = not (arbitrary or effects.writes or effects.outputs or effects.mutates or effects.processes)
    return mcp.ToolAnnotations(
        read_only_hint=read_only,
        destructive_hint=arbitrary or bool(effects.outputs),
        idempotent_hint=read_only,
        open_world_hint=effects.network or not effects.observed,
    )


def as_mcp_result(reply: Reply, revision: str) -> mcp.CallToolResult:
    content: list[mcp.ContentBlock] = [mcp.TextContent(text=msgspec.json.encode(reply.content).decode())]
    content += [mcp.ImageContent(mime_type=kind, data=base64.b64encode(data).decode()) for kind, data in reply.images]
    if revision >= FIRST_WITH_LINKS:
        content += map(link_to, reply.content.get("files", [])[:MAX_LINKS])
    result = mcp.CallToolResult(content=content, structured_content=reply.content, is_error=reply.failed)
    if reply.effects is not None:
        result.meta = {WITNESS: reply.witness, EFFECTS: reply.effects}
    return result
