"""The MCP methods that a server answers."""

import asyncio
from typing import Any

import mcp_types as mcp
from mcp.server import Server

from toolrosella import __version__
from toolrosella.runtime import Reply
from toolrosella.runtime.toolbox import Toolbox
from toolrosella.server import resources
from toolrosella.server.calling import Calls, Context
from toolrosella.server.listing import instructions_of, listed_tools
from toolrosella.server.shapes import as_mcp_result


class Handlers:
    def __init__(self, toolbox: Toolbox, job_after: float) -> None:
        self._toolbox = toolbox
        self._calls = Calls(toolbox, job_after)

    def server(self) -> Server[Any]:
        server: Server[Any] = Server(
            self._toolbox.name,
            version=__version__,
            instructions=instructions_of(self._toolbox),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            # No parameter travels in a header. Without this, the SDK lists the tools on every HTTP call to find out.
            get_tool_input_schema=lambda name: None,
        )
        cancelled = "notifications/cancelled", mcp.CancelledNotificationParams
        server.add_notification_handler(*cancelled, self._calls.note_cancelled)
        server.middleware.clear()  # tracing spans, which nothing here exports
        return server

    async def _list_tools(self, context: Context, params: object) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=list(map(mcp.Tool.model_validate, listed_tools(self._toolbox))))

    async def _call_tool(
        self, context: Context, params: mcp.CallToolRequestParams
    ) -> mcp.CallToolResult | mcp.InputRequiredResult:
        answer = await self._calls.answer(context, params)
        return as_mcp_result(answer, context.protocol_version) if isinstance(answer, Reply) else answer

    async def _list_resources(self, context: Context, params: object) -> mcp.ListResourcesResult:
        return resources.list_resources(self._toolbox.session)

    async def _list_templates(self, context: Context, params: object) -> mcp.ListResourceTemplatesResult:
        return mcp.ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(self, context: Context, params: mcp.ReadResourceRequestParams) -> mcp.ReadResourceResult:
        session = self._toolbox.session
        return await asyncio.to_thread(resources.read_resource, session, params.uri, context.protocol_version)
