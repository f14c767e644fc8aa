"""Arguments in, replies out."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from support.clients import error_of, handle_of, reply_of, result_of

pytestmark = pytest.mark.anyio


async def test_a_tool_answers_to_its_name_its_target_and_call_tool(workspace):
    runtime = workspace.runtime()
    assert await reply_of(runtime, "add", a=1, b=2.5) == {"result": 3.5}
    assert await result_of(runtime, "workbench.add", a=1) == 1
    assert await result_of(runtime, "call_tool", tool="add", args={"a": 4, "b": 5}) == 9
    assert await result_of(runtime, "workbench.unlisted", x=3) == 2
    assert await result_of(runtime, "numpy.argmax", a=[1, 9, 3]) == 1
    assert await result_of(runtime, "scale", mu=2) == await result_of(runtime, "scale", μ=2) == 4


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ({"a": "far"}, "'a' cannot be \"far\". It takes number: The first term, in metres."),
        ({"b": 1}, "'a' is missing. It takes number"),
        ({"a": None}, "'a' cannot be null"),
        ({"a": 1, "bb": 2}, "There is no parameter 'bb'. It takes a, b."),
    ],
)
async def test_wrong_arguments_are_explained_before_anything_runs(workspace, args, said):
    error = await error_of(workspace.runtime(), "add", **args)
    assert error.startswith("InvalidArguments")
    assert said in error
    assert 'Example arguments: {"a": 1, "b": 2}' in error


async def test_names_that_do_not_exist_or_are_private_are_errors(workspace):
    runtime = workspace.runtime()
    assert "Did you mean shout" in await error_of(runtime, "shuot")
    assert "a module that is gone" in await error_of(runtime, "missing")
    for name in ("workbench.invented", "workbench._settings", "workbench.os.system", "os.system", ""):
        assert (await error_of(runtime, name)).startswith("UnknownTool")


async def test_the_librarys_failure_and_warning_are_passed_on(workspace):
    runtime = workspace.runtime()
    assert (await error_of(runtime, "fail", message="no\u202e good")).startswith("ValueError: no good")
    assert len(await error_of(runtime, "fail", message="x" * 100_000)) < 7000
    assert "mind the gap" in (await reply_of(runtime, "warn"))["warnings"][0]


async def test_numbers_that_json_lacks_never_become_null(workspace):
    runtime = workspace.runtime()
    assert await result_of(runtime, "add", a=math.nan, b=1) == "NaN"
    assert await result_of(runtime, "add", a="-Infinity", b=1) == "-Infinity"
    assert await result_of(runtime, "add", a=10**30, b=1) == 10**30 + 1
    assert await result_of(runtime, "echo", value=[(1, np.float32(2)), np.array([math.inf]), Path("p")]) == [
        [1, 2.0],
        ["Infinity"],
        "p",
    ]
    assert await result_of(runtime, "operate", op="getitem", args=[{1: "number", "1": "text"}, 1]) == "number"
    assert "InvalidArguments" in await error_of(runtime, "add", a=10**5000)
    assert "is not JSON" in await error_of(runtime, "echo", value=object())
    assert "InvalidArguments" in await error_of(runtime, "echo", value="\ud800")


async def test_nesting_is_limited(workspace):
    value = []
    for _ in range(5000):
        value = [value]
    assert "more than 64 levels" in await error_of(workspace.runtime(), "echo", value=value)


async def test_objects_live_between_calls(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally", total=1)
    assert await result_of(runtime, "tally_add", self=tally, amount=2) == 3
    assert await result_of(runtime, "inspect", handle=tally, path="total") == 3
    await result_of(runtime, "operate", op="setattr", args=[tally, "total", 10])
    assert await result_of(runtime, "tally_add", self=tally, amount=1) == 11
    built = await reply_of(runtime, "tally_add", self={"total": 5}, amount=1)
    assert await result_of(runtime, "inspect", handle=built["self"], path="total") == 6
    assert "HandleLost" in await error_of(runtime, "inspect", handle="obj_" + "0" * 32)


async def test_a_chain_leaves_out_what_is_not_given(workspace):
    runtime = workspace.runtime()
    assert await result_of(runtime, "tally_of", start=2, amount=3) == 5
    assert await result_of(runtime, "tally_of", amount=3) == 3


async def test_a_large_result_is_a_marked_preview_that_can_be_paged_and_saved(workspace):
    runtime = workspace.runtime()
    reply = await reply_of(runtime, "long_list", count=300_000)
    assert len(json.dumps(reply)) < 20_000
    assert reply["result"]["truncated"] is True
    assert await result_of(runtime, "inspect", handle=reply["handle"], path="[299998:]") == [299_998, 299_999]
    saved = await reply_of(runtime, "inspect", handle=reply["handle"], save="all.json")
    assert json.loads(Path(saved["files"][0]).read_text()) == list(range(300_000))


async def test_an_endless_generator_does_not_hang(workspace):
    runtime = workspace.runtime(timeout=30)
    assert await result_of(runtime, "inspect", handle=await handle_of(runtime, "naturals"), path="[41]") == 41


async def test_long_printed_text_is_cut_visibly_and_saved(workspace):
    reply = await reply_of(workspace.runtime(), "noisy", size=100_000)
    assert len(json.dumps(reply)) < 20_000
    assert "characters left out" in reply["stdout"]
    assert Path(reply["files"][0]).read_text().count("p") >= 100_000


async def test_finding_and_describing(workspace):
    runtime = workspace.runtime()
    assert (await result_of(runtime, "find_tools", query="sum lengths"))[0]["name"] == "add"
    details = await result_of(runtime, "describe_tool", tool="workbench.add")
    assert details["example"] == [{"tool": "workbench.add", "args": {"a": 1, "b": 2}}]
    unlisted = await result_of(runtime, "describe_tool", tool="workbench.unlisted")
    assert (unlisted["status"], unlisted["description"]) == ("untested", "Subtract one.")
    assert unlisted["input_schema"]["required"] == ["x"]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("call_tool", {"tool": {"$kind": "symbol", "value": "x"}}),
        ("call_tool", {"tool": "add", "args": ["obj_" + "0" * 32]}),
        ("find_tools", {"query": ["obj_" + "0" * 32]}),
        ("find_tools", {"query": "a", "limit": "NaN"}),
        ("describe_tool", {"tool": {"$kind": "text"}}),
        ("job", {"id": ["obj_" + "0" * 32]}),
    ],
)
async def test_the_hosts_own_tools_take_no_handles_or_kinds(workspace, tool, args):
    assert (await error_of(workspace.runtime(), tool, **args)).startswith("InvalidArguments")
