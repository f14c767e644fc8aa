"""The SDK's low-level server with no validation, isolation or record: `python sdk_server.py MODULE`."""

import importlib
import json
import sys

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

tool = importlib.import_module(sys.argv[1]).tool


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="tool", input_schema={"type": "object"})])


async def call_tool(context, params):
    reply = {"result": tool(**params.arguments)}
    return types.CallToolResult(content=[types.TextContent(text=json.dumps(reply))], structured_content=reply)


async def main():
    server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


anyio.run(main)
