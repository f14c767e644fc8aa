"""What Claude Code, Codex, Gemini CLI and VS Code do to schemas, calls and replies."""

import json

import mcp
import mcp_types
import pytest
from support.clients import REVISIONS
from support.node import needs_clients, refused_or_changed, with_probes
from support.workbench import ANY, NUMBER, install, tool

from toolrosella.gateway import Gateway
from toolrosella.runtime import Policy, Runtime, Session
from toolrosella.runtime.grants import grant
from toolrosella.server import build_server
from toolrosella.server.schemas import listed_schema
from toolrosella.server.shapes import reply_in

pytestmark = pytest.mark.anyio
GAIA = 4295806720123456792


async def listed(toolbox):
    async with mcp.Client(build_server(toolbox)) as client:
        return {each.name: each for each in (await client.list_tools()).tools}


@pytest.fixture
def gateway(workspace):
    session = workspace.cleanup.enter_context(Session("gateway", Policy(), workspace.store))
    return workspace.cleanup.enter_context(Gateway(session))


@needs_clients
async def test_no_validator_refuses_or_changes_a_value(workspace, gateway, converted):
    with Runtime(converted("optics"), Policy(journal=False)) as optics:
        tools = [
            each for toolbox in (optics, workspace.runtime(), gateway) for each in (await listed(toolbox)).values()
        ]
        stored = refused_or_changed([with_probes(each.name, each.input_schema) for each in optics.listed()])
    assert {fault["refused"] for fault in stored} == {True, False}, "the probes find both faults in a plain schema"
    assert refused_or_changed([with_probes(each.name, each.input_schema) for each in tools]) == []


async def test_the_server_still_refuses_what_the_listed_schema_lets_through(workspace):
    async with mcp.Client(build_server(workspace.runtime())) as client:
        for value in ("21", True, None):
            assert reply_in(await client.call_tool("add", {"a": value}))["error"]["type"] == "InvalidArguments"


def test_types_come_first_and_what_codex_drops_is_also_in_words():
    size = {"type": "integer", "minimum": 1, "default": 3, "description": "Of the window."}
    mode = {"enum": ["a", "é"], "default": "é"}
    parameters = listed_schema(tool("f", {"size": size, "mode": mode, "x": ANY}))["properties"]
    assert parameters["size"]["anyOf"] == [{"type": "integer", "minimum": 1}, {}]
    assert parameters["size"]["description"] == "Of the window. At least 1. Default: 3."
    assert parameters["mode"]["description"] == 'Default: "é".'
    assert {"type": "number"} in parameters["x"]["anyOf"]


async def test_the_key_that_gemini_adds_reaches_only_a_tool_that_has_it(workspace):
    preamble = "def keys(**given): return sorted(given)\ndef queued(wait_for_previous): return wait_for_previous"
    keys, queued = tool("keys", optional={"a": NUMBER}), tool("queued", {"wait_for_previous": ANY})
    keys.input_schema.pop("additionalProperties")
    added = {"wait_for_previous": True}
    toolkit = install(workspace.store, "open", preamble=preamble, tools=[keys, queued])
    async with mcp.Client(build_server(workspace.runtime(toolkit))) as client:
        assert reply_in(await client.call_tool("keys", {"a": 1} | added)) == {"result": ["a"]}
        assert reply_in(await client.call_tool("call_tool", {"tool": "keys"} | added)) == {"result": []}
        assert reply_in(await client.call_tool("queued", added)) == {"result": True}


async def test_a_built_in_tool_reads_an_object_or_a_list_that_is_written_as_text(workspace):
    async with mcp.Client(build_server(workspace.runtime())) as client:
        assert reply_in(await client.call_tool("call_tool", {"tool": "add", "args": '{"a": 2}'})) == {"result": 2}
        assert reply_in(await client.call_tool("operate", {"op": "mul", "args": "[2, 3]"})) == {"result": 6}
        handle = reply_in(await client.call_tool("naturals", {}))["handle"]
        by_text, by_list = [await client.call_tool("inspect", {"handle": handle, "path": at}) for at in ("[2]", [2])]
        assert reply_in(by_list) == reply_in(by_text) and not by_list.is_error
        for text in ("a=2", "[2]", '{"a": 1, "a": 2}'):
            refused = reply_in(await client.call_tool("call_tool", {"tool": "add", "args": text}))
            assert "It takes object" in refused["error"]["message"]


async def test_a_long_integer_is_never_left_to_a_reader_that_rounds(workspace):
    async with mcp.Client(build_server(workspace.runtime())) as client:
        result = await client.call_tool("echo", {"value": {"ids": [GAIA, -(3**50), 7]}})
    assert result.structured_content is None
    assert reply_in(result)["result"] == {"ids": [GAIA, -(3**50), 7]}
    in_javascript = json.loads(workspace.cli("call", "workbench", "add", f"a={GAIA}", "--json").stdout, parse_int=float)
    assert in_javascript["digits"] == str(GAIA)


@pytest.mark.parametrize("mode", REVISIONS)
async def test_an_argument_that_the_client_has_rounded_is_refused(workspace, mode):
    vscode = mcp_types.Implementation(name="Visual Studio Code", version="1")
    async with mcp.Client(build_server(workspace.runtime()), mode=mode, client_info=vscode) as client:
        rounded = reply_in(await client.call_tool("echo", {"value": [4295806720123457000]}))
        assert '"$kind": "int"' in rounded["error"]["message"]
        exact = reply_in(await client.call_tool("echo", {"value": {"$kind": "int", "value": str(GAIA)}}))
        assert exact["result"] == GAIA
        assert reply_in(await client.call_tool("echo", {"value": 3 * 10**18}))["result"] == 3 * 10**18


def prompting(tools):
    """The tools before which VS Code asks, and those before which Codex does."""
    hints = {name: each.annotations for name, each in tools.items()}
    vscode = {name for name, hint in hints.items() if not hint.read_only_hint}
    return vscode, {name for name in vscode if hints[name].destructive_hint or hints[name].open_world_hint}


async def test_a_client_asks_only_before_a_call_that_can_reach_past_its_session(workspace):
    risky = {"count_lines", "calculate", "fetch", "read_from"}
    assert prompting(await listed(workspace.runtime(read=workspace.data))) == (risky, {"fetch", "read_from"})
    vscode, codex = prompting(await listed(workspace.runtime(write=workspace.data)))
    assert {"write", "call_tool", "inspect"} <= vscode
    assert codex == {"fetch", "read_from"}, "the server itself asks before a file is replaced"
    for terms in ({"write": workspace.data, "allow": "overwrite"}, {"sandbox": False}, {"network": True}):
        vscode, codex = prompting(await listed(workspace.runtime(**terms)))
        assert {"call_tool", "operate", "calculate"} <= codex
        assert not {"add", "tally_add", "job", "find_tools"} & vscode


async def test_the_gateways_hints_count_what_any_toolkit_is_granted(workspace, gateway):
    assert prompting(await listed(gateway))[0] == {"search_repositories", "convert_repository", "probe", "teach"}
    grant("workbench", Policy(network=True), store=workspace.store)
    assert "call_tool" in prompting(await listed(gateway))[1]


@pytest.mark.parametrize(("mode", "code"), [("auto", -32602), ("legacy", -32002)])
async def test_a_missing_resource_has_the_code_of_its_revision(workspace, mode, code):
    async with mcp.Client(build_server(workspace.runtime()), mode=mode) as client:
        with pytest.raises(mcp.MCPError) as caught:
            await client.read_resource("file:///nothing.csv")
    assert caught.value.code == code
