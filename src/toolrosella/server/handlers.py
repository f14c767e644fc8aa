"""The MCP methods that a server answers."""

import asyncio
from typing import Any

import mcp_types as mcp
from mcp.server import Server

from toolrosella import __version__
from toolrosella.runtime import Reply
from toolrosella.runtime.replies import ONE_COLUMN
from toolrosella.runtime.toolbox import Toolbox, offered
from toolrosella.server import resources
from toolrosella.server.calling import Calls, Context
from toolrosella.server.shapes import as_mcp_result, as_mcp_tool

WITH_CODE = (
    "The short way: if you do not know the library, ask guide how its authors do the task. Look at each data file "
    "with inspect's `file`, and do not print it. Then do the whole task in one run_code (Python and R), with tables as "
    "`inputs`, which arrive tidy. "
    "Call a single tool where one suffices, and map to repeat it over rows or files."
)
WITHOUT_CODE = "Ask guide how the authors do the task, then call its tools; map repeats one over rows or files."
USAGE = (
    "Only the main tools are listed: find_tools searches all of them, and call_tool calls any. "
    "A reply's `handle` names a live object: pass it wherever a value is taken, or read parts of it with inspect. "
    f"Give a table by its file name, not by its content, and one column of it as {ONE_COLUMN}. "
    "A reply with `job` is still running: ask the job tool for it."
)


class Handlers:
    def __init__(self, toolbox: Toolbox, job_after: float) -> None:
        self._toolbox = toolbox
        self._calls = Calls(toolbox, job_after)

    def server(self) -> Server[Any]:
        way = WITH_CODE if any(tool.name == "run_code" for tool in offered(self._toolbox)) else WITHOUT_CODE
        server: Server[Any] = Server(
            self._toolbox.name,
            version=__version__,
            instructions=f"{self._toolbox.instructions}\n{way} {USAGE}",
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
        policy = self._toolbox.policy
        return mcp.ListToolsResult(tools=[as_mcp_tool(tool, policy) for tool in offered(self._toolbox)])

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
