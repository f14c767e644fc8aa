"""The evidence settles what kind of value a parameter takes, with no annotation."""

import json

import msgspec
import pytest
from support.clients import error_of, handle_of, result_of

from toolrosella.runtime import Policy, Runtime
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.pairs import value_of
from toolrosella.toolkit.folder import Toolkit

pytestmark = pytest.mark.anyio


@pytest.fixture
def toolkit(converted):
    return converted("unannotated")


@pytest.fixture
def runtime(toolkit, tmp_path):
    with Runtime(toolkit, Policy(directory=tmp_path, read=tmp_path)) as runtime:
        yield runtime


async def test_text_is_not_taken_for_another_kind_nor_the_reverse(runtime):
    wrong = [
        ("area", {"width": "21", "height": 2}),
        ("area", {"width": "2,5", "height": 2}),
        ("area", {"width": [1, 2], "height": 2}),
        ("dose", {"weight": 10.2, "rounded": "false"}),
        ("dose", {"weight": 10.2, "rounded": 2}),
        ("count", {"names": '["a", "b", "c"]'}),
        ("count", {"names": "abc"}),
        ("count", {"names": [7]}),
        ("label", {"name": 7}),
        ("label", {"name": True}),
        ("label", {"name": ["A1"]}),
        ("kinds", {"start": 1, "values": ["1"], "rows": [[1]], "scale": 1}),
        ("kinds", {"start": 1, "values": [1], "rows": [["1"]], "scale": 1}),
        ("joined", {"parts": ["1", "2"]}),
        ("Tank.doubled", {"self": {"volume": "21"}}),
    ]
    for tool, args in wrong:
        assert (await error_of(runtime, f"plainly.{tool}", **args)).startswith("InvalidArguments"), (tool, args)


async def test_what_the_evidence_does_not_rule_out_passes(runtime):
    assert await result_of(runtime, "area", width=2.5, height=2) == 5
    assert await result_of(runtime, "area", width={"$kind": "str", "value": "ab"}, height=2) == "abab"
    assert await result_of(runtime, "dose", weight=10.2, rounded=0) == 20.4
    assert await result_of(runtime, "described", parts=["b", 1, [2]]) == "('b', 1, [2.0])"
    assert await result_of(runtime, "label", name="A1", size=10) == "'A1' 10"


async def test_whole_numbers_become_floats_where_floats_are_meant(runtime):
    assert await result_of(runtime, "kinds", start=5, values=[0, 1], rows=[[1]], scale=2) == "float float float float"
    assert repr(await result_of(runtime, "area", width=2, height=2)) == "4"


async def test_a_table_file_stands_for_a_list_of_numbers(runtime, tmp_path):
    (tmp_path / "values.csv").write_text("mass\n1\n2\n")
    kinds = await result_of(runtime, "kinds", start=5, values="values.csv", rows=[[1]], scale=2)
    assert kinds == "float float float float"


async def test_a_dose_is_added_once(runtime):
    tank = await handle_of(runtime, "plainly.Tank", volume=0)
    assert '{"$kind": "int", "value": 2.0}' in await error_of(
        runtime, "plainly.Tank.dose", self=tank, amount=5.5, stirs=2.0
    )
    assert await result_of(runtime, "inspect", handle=tank, path="volume") == 5.5


@pytest.mark.parametrize(
    ("tool", "pair", "value"),
    [
        ("area", "width=.5", 0.5),
        ("area", "width=-5.e1", -50.0),
        ("area", "width=+007", 7),
        ("area", "width=2,5", "2,5"),
        ("dose", "rounded=FALSE", False),
        ("label", "name=007", "007"),
        ("label", "name=1.50", "1.50"),
        ("label", "name=True", "True"),
        ("label", "name=[1]", "[1]"),
        ("count", 'names=["1"]', ["1"]),
    ],
)
def test_a_pair_is_read_as_its_parameter_takes_it(toolkit, tool, pair, value):
    assert repr(value_of(tools_by_name(toolkit.manifest)[tool], *pair.split("="))) == repr(value)


async def test_an_example_names_the_authors_file_by_its_own_spelling(runtime, toolkit, tmp_path):
    (tmp_path / "data.txt").write_text("3000\n")
    tool = await runtime.describe("file_sum")
    (step,) = tool.example
    assert json.dumps(step.args) in tool.description
    assert await result_of(runtime, step.tool, **step.args) == 6
    assert await result_of(runtime, step.tool, path="data.txt") == 3000


def test_a_manifest_of_format_1_gets_that_spelling_when_it_is_read(toolkit, tmp_path):
    stored = json.loads(toolkit.manifest_file.read_text().replace("authors:", "")) | {"format": 1}
    old = Toolkit(tmp_path, toolkit.home)
    old.manifest_file.write_bytes(msgspec.json.encode(stored))
    for name in ("source", "files"):
        (tmp_path / name).symlink_to(toolkit.folder / name)
    assert old.manifest == toolkit.manifest
