"""Calls of command tools through a real MCP client."""

import asyncio
import os
import sys

import mcp

from toolrosella.server.shapes import reply_in


def calls(toolkit, folder, steps, *flags):
    """The replies to (tool, arguments) pairs, from a server that may read `folder` and starts in it."""
    arguments = ["-m", "toolrosella", "serve", toolkit.manifest.name, "--read", str(folder), *flags]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder)

    async def ask():
        async with mcp.Client(server) as client:
            answers = [await client.call_tool("call_tool", {"tool": tool, "args": args}) for tool, args in steps]
        assert all(answer.is_error == ("error" in reply_in(answer)) for answer in answers)
        return [reply_in(answer) for answer in answers]

    return asyncio.run(ask())


def tools_of(toolkit):
    return {tool.target: tool for tool in toolkit.manifest.tools}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root
