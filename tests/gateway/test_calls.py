"""Calls through the gateway, to toolkits with real workers."""

import asyncio

import mcp
import pytest
from support.clients import COMMAND, error_of, handle_of, reply_of, result_of
from support.manifests import publish_tools, tool
from support.workbench import guests_of, install

from toolrosella.gateway import Gateway, open_toolkits
from toolrosella.runtime import Policy, Session
from toolrosella.runtime.builtins import BUILT_IN

pytestmark = pytest.mark.anyio


@pytest.fixture
def opened(workspace):
    def gateway(**terms):
        session = workspace.cleanup.enter_context(Session("gateway", Policy(directory=workspace.data), workspace.store))
        return workspace.cleanup.enter_context(Gateway(session, **terms))

    return gateway


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.05)


async def test_a_client_finds_describes_and_calls_without_a_broken_toolkit_being_in_the_way(workspace):
    publish_tools(workspace.store, "broken", [])
    workspace.store.open("broken").manifest_file.write_text("{")
    server = mcp.StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve"], env=workspace.env)
    async with mcp.Client(server) as client:
        listed = {each.name for each in (await client.list_tools()).tools}
        assert listed == {
            *BUILT_IN,
            "search_repositories",
            "convert_repository",
            "read_source",
            "probe",
            "teach",
            "write_project",
        }
        assert "Toolkits: broken, workbench." in client.instructions
        found = (await client.call_tool("find_tools", {"query": "sum of lengths"})).structured_content["result"][0]
        assert found["name"] == "workbench:add"
        assert not guests_of()
        described = (await client.call_tool("describe_tool", {"tool": found["name"]})).structured_content["result"]
        (step,) = described["example"]
        assert step["tool"] == "workbench:workbench.add"
        assert (await client.call_tool("call_tool", step)).structured_content == {"result": 3}
        failed = await client.call_tool("call_tool", {"tool": "broken:anything"})
        assert failed.is_error
        assert "Cannot read" in failed.structured_content["error"]["message"]


async def test_a_query_can_name_its_toolkit(workspace, opened):
    publish_tools(workspace.store, "books", [tool("books.add", "Sum two accounts.", listed=True)])
    gateway = opened()

    async def names(query):
        return [found["name"] for found in await result_of(gateway, "find_tools", query=query)]

    assert sorted(await names("sum")) == ["books:add", "workbench:add"]
    assert await names("books: sum") == await names("books:") == ["books:add"]
    assert await names("note: lengths") == ["workbench:add"]


async def test_a_path_needs_no_toolkit_while_only_one_can_be_meant(workspace, opened):
    gateway = opened()
    assert await result_of(gateway, "workbench.add", a=1, b=1) == 2
    assert await result_of(gateway, "workbench.unlisted", x=1) == 0
    assert "Did you mean workbench:add?" in await error_of(gateway, "add", a=1)
    assert (await error_of(gateway, "nowhere:add")).startswith("UnknownTool: There is no toolkit named 'nowhere'")
    assert (await error_of(gateway, "../up:add")).startswith("UnknownTool")
    tally = await handle_of(gateway, "WORKBENCH:tally", total=1)
    install(workspace.store, "twin")
    assert "twin:add" in await error_of(gateway, "workbench.add", a=1)
    assert await result_of(gateway, "workbench.Tally.add", self=tally, amount=2) == 3


async def test_objects_are_read_where_they_live_and_arrays_cross_toolkits(workspace, opened):
    install(workspace.store, "twin")
    gateway = opened()
    grid = await handle_of(gateway, "workbench:grid", rows=2)
    tally = await handle_of(gateway, "workbench:tally", total=7)
    assert await result_of(gateway, "twin:total", values=grid) == 15
    assert await result_of(gateway, "inspect", handle=tally, path="total") == 7
    assert await result_of(gateway, "operate", op="mul", args=[6, 7]) == 42
    assert (await error_of(gateway, "twin:tally_add", self=tally, amount=1)).startswith("NotTransferable")
    assert (await error_of(gateway, "inspect", handle="obj_" + "0" * 32)).startswith("HandleLost")


async def test_a_call_never_lands_in_a_toolkit_by_chance(workspace, opened):
    install(workspace.store, "twin")
    gateway = opened()
    setting = {"op": "call", "args": [{"$kind": "symbol", "value": "workbench.set_digits"}, 4]}
    await result_of(gateway, "twin:add", a=1)
    assert "Give `toolkit`, such as: twin, workbench" in await error_of(gateway, "operate", **setting)
    assert "TOOLKIT:TOOL" in await error_of(gateway, "numpy.random.seed", seed=1)
    assert "TOOLKIT:TOOL" in await error_of(gateway, "workbench.unlisted", x=1)
    await result_of(gateway, "operate", toolkit="workbench", **setting)
    assert [await result_of(gateway, f"{name}:rounded", x=0.12345) for name in ("workbench", "twin")] == [0.1235, 0.12]
    tally = await handle_of(gateway, "workbench:tally")
    assert "is of workbench" in await error_of(
        gateway, "operate", toolkit="twin", op="setattr", args=[tally, "total", 1]
    )


async def test_calls_keep_their_order_however_they_name_their_tool(opened):
    gateway = opened()
    calls = [result_of(gateway, "workbench.set_digits", digits=4), result_of(gateway, "workbench:rounded", x=0.12345)]
    assert await asyncio.gather(*calls) == [None, 0.1235]


async def test_an_idle_process_ends_and_the_next_call_hears_of_it(opened):
    gateway = opened(idle=0.4)
    tally = await handle_of(gateway, "workbench:tally", total=1)
    assert await result_of(gateway, "workbench:tally_hold", self=tally, seconds=0.8) == 1
    await until(lambda: not guests_of())
    assert "without a call" in await error_of(gateway, "workbench:add", a=1)
    assert await result_of(gateway, "workbench:add", a=1) == 1


@pytest.mark.parametrize(("full_at", "is_kept"), [(101, True), (0, False)])
async def test_a_toolkit_makes_way_when_memory_is_short(workspace, opened, monkeypatch, full_at, is_kept):
    monkeypatch.setattr(open_toolkits, "MAX_AWAKE_WHEN_FULL", 1)
    monkeypatch.setattr(open_toolkits, "_FULL_PERCENT", full_at)
    install(workspace.store, "twin")
    gateway = opened()
    first = await reply_of(gateway, "workbench:process_tag")
    await result_of(gateway, "twin:process_tag")
    again = await reply_of(gateway, "workbench:process_tag")
    assert again == first if is_kept else again["error"]["type"] == "StateLost"


async def test_a_new_version_is_served_once_the_loss_of_the_old_is_told(workspace, opened):
    gateway = opened()
    await handle_of(gateway, "workbench:tally", total=1)
    install(workspace.store, preamble="def add(a, b=0):\n    return 'new'")
    assert (await error_of(gateway, "workbench:add", a=1)).startswith("StateLost")
    assert await result_of(gateway, "workbench:add", a=1) == "new"
    workspace.store.remove("workbench")
    assert (await error_of(gateway, "workbench:add", a=1)).startswith("UnknownTool")


async def test_an_empty_store_says_how_to_fill_it(workspace, opened):
    workspace.store.remove("workbench")
    gateway = opened()
    assert "none yet" in gateway.instructions
    assert await result_of(gateway, "find_tools", query="anything") == []
    assert "convert_repository" in await error_of(gateway, "operate", op="add", args=[1, 2])


async def test_code_and_maps_run_in_the_toolkit_that_they_name(workspace, opened):
    install(workspace.store, "twin")
    gateway = opened()
    assert "Give `toolkit`, such as: twin, workbench" in await error_of(gateway, "run_code", code="1")
    grid = await handle_of(gateway, "run_code", toolkit="twin", code="import numpy\nwho = 'twin'\nnumpy.ones(3)")
    assert await result_of(
        gateway, "run_code", toolkit="workbench", code="x.sum(), 'who' in globals()", inputs={"x": grid}
    ) == [3, False]
    over, adding = {"grid": {"n": [1, 2]}}, {"tool": "workbench:add", "args": {"a": {"$item": "n"}, "b": grid}}
    assert [row["result"] for row in await result_of(gateway, "map", **adding, over=over)] == [[2] * 3, [3] * 3]
    named = await result_of(gateway, "map", tool="run_code", args={"toolkit": "twin", "code": "who"}, over=over)
    assert named[0]["result"] == "twin"
    assert "one toolkit" in await error_of(gateway, "map", steps=[adding, {"tool": "twin:warn"}], over=over)
