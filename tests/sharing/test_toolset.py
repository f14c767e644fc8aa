import asyncio
import inspect
import json
import time
import typing
from concurrent.futures import CancelledError, ThreadPoolExecutor

import psutil
import pytest
from pydantic import validate_call
from support.workbench import install, tool

from toolrosella.api import Policy, Store, ToolRosellaError, open_tools
from toolrosella.sharing.signatures import typed_function


@pytest.fixture(scope="module")
def own_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("toolset"))
    install(store)
    return store


@pytest.fixture(scope="module")
def tools(own_store):
    with open_tools("workbench", store=own_store) as opened:
        yield opened


def test_a_function_is_typed_and_documented(tools):
    add = tools.function("workbench.add")
    assert (add.__name__, add.__doc__) == ("add", "Sum two lengths.")
    assert typing.get_type_hints(add) == {"a": float, "b": float | None, "return": dict[str, typing.Any]}
    assert add.__annotations__["a"] == typing.Annotated[float, "The first term, in metres."]
    assert add(1, b=2)["result"] == 3


def test_handles_last_between_calls_and_threads(tools):
    handle = tools.function("tally")(total=1)["handle"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: tools.function("tally_add")(handle, 2), range(8)))
    assert tools.function("inspect")(handle, "total")["result"] == 17


def test_it_can_be_called_from_an_event_loop(tools):
    async def inside():
        return tools.call("add", {"a": 2, "b": 2})["result"]

    assert asyncio.run(inside()) == 4


def test_a_failure_is_raised_to_code_and_answered_to_a_model(tools):
    with pytest.raises(ToolRosellaError, match="out of range"):
        tools.function("fail")("out of range")
    for name, arguments, kind in [
        ("add", '{"a": 1', "InvalidArguments"),
        ("add", "[1]", "InvalidArguments"),
        ("add", "", "InvalidArguments"),
        ("absent", "{}", "UnknownTool"),
    ]:
        assert json.loads(tools.dispatch(name, arguments))["error"]["type"] == kind
    assert json.loads(tools.dispatch("add", '{"a": 1, "b": 2}'))["result"] == 3


def test_functions_and_schemas_offer_the_same_tools(tools):
    names = [function.__name__ for function in tools.functions()]
    assert names == [each["function"]["name"] for each in tools.schemas("openai")]
    assert names == [each["name"] for each in tools.schemas("anthropic")]
    assert {"add", "call_tool", "inspect"} <= set(names) and "job" not in names


def test_awkward_parameters_reach_the_tool_under_their_own_names():
    number, mode = {"type": "number"}, {"enum": ["fast", "exact"], "default": "fast"}
    awkward = tool("f", {"lambda": number, "self": {}}, {"lambda_": number, "na.rm": {}, "_x": number, "mode": mode})
    function = typed_function(awkward, "", lambda args: args)
    assert list(inspect.signature(function).parameters) == ["lambda__", "self_", "lambda_", "na_rm", "x", "mode"]
    assert function(1, 2, 3, 4, 5, "exact", more=6) == {
        "lambda": 1, "self": 2, "lambda_": 3, "na.rm": 4, "_x": 5, "mode": "exact", "more": 6
    }  # fmt: skip
    # Pydantic fills in the defaults, which must not hide the library's own.
    assert validate_call(function)(1, 2, na_rm=False) == {"lambda": 1, "self": 2, "na.rm": False}


def test_closing_ends_running_calls_and_workers(own_store):
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        with open_tools("workbench", store=own_store, policy=Policy(journal=False)) as tools:
            handle = tools.call("tally")["handle"]
            held = pool.submit(tools.call, "tally_hold", {"self": handle, "seconds": 200})
            time.sleep(0.3)
        with pytest.raises((CancelledError, ToolRosellaError)):
            held.result(timeout=20)
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=20)[1]
    with pytest.raises(ToolRosellaError, match="closed"):
        tools.call("add", {"a": 1})
