"""What a user adds to a toolkit: functions of their own, and more libraries."""

from pathlib import Path

import pytest

from toolrosella import api
from toolrosella.toolkit.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
SPREAD = '''
SCALE = 2


def spread(values: list, offset=0.0):
    """The range of some values, scaled."""
    return SCALE * (max(values) - min(values)) + offset


print(spread([1, 4]))
'''
RICHNESS = """
#' How many species have at least some number of individuals.
rich.ones <- function(plots, least = 1) c(sum(plots$count >= least), quadrat::simpson(plots$count))
rich.ones(data.frame(count = c(3, 0, 1)))
"""


@pytest.fixture(scope="module")
def own(store, tmp_path_factory):
    """A store whose toolkit the tests may change."""
    own = Store(tmp_path_factory.mktemp("additions"))
    assert not api.convert(FIXTURES / "optics", store=own).failure
    return own


def statuses(store):
    return {tool.target: tool.status for tool in store.open("optics").manifest.tools}


def test_a_function_is_a_tool_of_its_writers_that_outlasts_a_conversion_with_more_libraries(own):
    proved, versions = statuses(own), own.open("optics").manifest.versions
    assert api.teach("optics", SPREAD, expose="spread", by="model", store=own).tools == {"spread": "ran"}
    assert not api.convert(FIXTURES / "optics", together_with=["six"], store=own).failure

    toolkit = own.open("optics")
    assert statuses(own) == proved | {"spread": "ran"}
    assert toolkit.manifest.versions.items() > versions.items() and 'with = ["six"]' in toolkit.hints_file.read_text()
    tool = next(tool for tool in toolkit.manifest.tools if tool.name == "spread")
    assert tool.listed and "scaled. Written by a model, not by the library's authors." in tool.description
    assert tool.input_schema["required"] == ["values"] and tool.input_schema["properties"]["offset"]["type"] == "number"
    assert [each.expected.value for each in toolkit.receipts() if each.target == "spread"] == [6.0]
    steps = [
        {"tool": "run_code", "args": {"code": "import six\nSCALE = 100"}},
        {"tool": "spread", "args": {"values": [2, 7, 3], "offset": 0.5}},
        {
            "tool": "map",
            "args": {"tool": "spread", "args": {"values": [0, {"$item": "x"}]}, "over": {"grid": {"x": [4]}}},
        },
    ]
    _, reply, mapped = api.run("optics", steps, store=own)
    assert (reply["result"], mapped["result"][0]["result"]) == (10.5, 8) and "unverified" in reply
    refused = api.call("optics", "spread", {"values": [1]}, policy=api.Policy(network=True), store=own)
    assert "--allow code" in refused["error"]["message"]


@pytest.mark.parametrize(
    ("code", "name", "cause"),
    [
        ("def f(x):\n    return x + 1\n", "f", "never calls f"),
        ("def f(x):\n    return 1 / x\nf(0)", "f", "ZeroDivisionError"),
        ("def f(x):\n    return 1\nf(object())", "f", "passes a object"),
        ("def inspect(x):\n    return 1\ninspect(2)", "inspect", "is taken"),
    ],
)
def test_a_function_that_does_not_work_changes_nothing(own, code, name, cause):
    hints = own.open("optics").hints()
    with pytest.raises(api.ToolRosellaError, match=cause):
        api.teach("optics", code, expose=name, store=own)
    assert own.open("optics").hints() == hints


def test_a_library_that_cannot_be_had_changes_nothing(own):
    before = own.open("optics").folder
    assert (
        "could not be installed" in api.convert(FIXTURES / "optics", together_with="r-none", store=own).failure.message
    )
    assert own.open("optics").folder == before


def test_a_function_in_r_takes_a_table_file(own, tmp_path):
    assert not api.convert(FIXTURES / "quadrat", store=own).failure
    assert api.teach("quadrat", RICHNESS, expose="rich.ones", store=own).tools == {"rich_ones": "ran"}
    (tmp_path / "plots.csv").write_text("count\n5\n2\n9\n")
    policy = api.Policy(directory=tmp_path)
    assert (
        api.call("quadrat", "rich_ones", {"plots": "plots.csv", "least": 3}, policy=policy, store=own)["result"][0] == 2
    )
