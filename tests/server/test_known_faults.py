"""Faults of other scientific MCP servers that only a converted toolkit can show. The rest are in the files beside."""

import re

import mcp
import pytest

from toolrosella.runtime import Policy, Runtime
from toolrosella.runtime.values import containers
from toolrosella.server import build_server
from toolrosella.server.shapes import reply_in

pytestmark = pytest.mark.anyio


@pytest.fixture
def optics(converted):
    with Runtime(converted("optics"), Policy(journal=False)) as runtime:
        yield runtime


async def reply_of(client, tool, /, **args):
    return reply_in(await client.call_tool("call_tool", {"tool": tool, "args": args}))


async def test_every_listed_tool_exists_and_fits_the_clients_limits(optics):
    async with mcp.Client(build_server(optics)) as client:
        tools = (await client.list_tools()).tools
        for tool in optics.listed():
            if tool.kind != "chain":
                symbol = await reply_of(client, "inspect", handle={"$kind": "symbol", "value": tool.target})
                assert "result" in symbol, symbol
    assert 10 < len(tools) <= 40
    for tool in tools:
        assert re.fullmatch(r"[a-z][a-z0-9_]{0,39}", tool.name)
        assert tool.description
        assert tool.input_schema["type"] == "object"
        assert not tool.input_schema.keys() & {"anyOf", "oneOf", "allOf"}
        assert all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) for name in tool.input_schema["properties"])
        for part in containers(tool.input_schema):
            assert "$ref" not in part
            assert "items" in part or not (isinstance(part, dict) and part.get("type") == "array")


async def test_other_inputs_get_the_librarys_own_answer_or_its_own_error(optics):
    async with mcp.Client(build_server(optics)) as client:
        assert await reply_of(client, "optics.image_distance", focal_length=7, distance=19) == {"result": 7 * 19 / 12}
        failure = await reply_of(client, "optics.image_distance", focal_length=7, distance=7)
    assert failure["error"]["type"] == "ZeroDivisionError"


async def test_class_methods_methods_and_objects_as_arguments_are_reachable(optics):
    async with mcp.Client(build_server(optics)) as client:
        lens = (await reply_of(client, "optics.Lens.from_power", dioptres=5))["handle"]
        bench = (await reply_of(client, "optics.Bench.add", self={"name": "mine"}, lens=lens))["self"]
        await reply_of(client, "optics.Bench.trace", self=bench, distance=60)
        assert (await reply_of(client, "inspect", handle=bench, path="image"))["result"] == 30
