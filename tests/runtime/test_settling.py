"""Values that are given as JSON follow what the examples show of a parameter."""

import pytest

from toolrosella.guests.protocol.table_forms import form
from toolrosella.runtime import CallError
from toolrosella.runtime.settling import Settler
from toolrosella.toolkit.model import Manifest, SourceInfo, Step, Tool, WorkerSpec

ROWS = [{"plot": "a", "day": "2024-01-02", "y": 1}, {"plot": "b", "day": None, "y": 2}]


def settled(language, takes, value, example=None, **schema):
    source = SourceInfo(spec="", kind="folder", key="", name="lab", content_id="")
    workers = {"own": WorkerSpec(command=[], language=language)}
    manifest = Manifest(format=2, name="lab", source=source, workers=workers, tools=[])
    about = {"input_schema": {"properties": {"x": schema}}, "binding": {"takes": {"x": takes}}}
    about["example"] = [Step(tool="lab.f", args={"x": example})]
    tool = Tool(name="f", target="lab.f", kind="function", worker="own", description="", **about)
    return Settler(manifest).settled(tool, {"x": value})["x"]


@pytest.mark.parametrize("value", [ROWS, {"$kind": "table", "value": ROWS}])
def test_records_for_r_get_row_names_and_dates(value):
    takes = ["table", form("table", [("", "text")], [("day", "time"), ("y", "float")])]
    columns = {"day": {"$kind": "datetime", "value": ["2024-01-02", None]}, "y": [1, 2]}
    assert settled("r", takes, value) == {"$kind": "table", "value": columns, "index": ["a", "b"]}


def test_row_numbers_never_stand_for_a_measured_index():
    with pytest.raises(CallError, match='labelled by "hours"'):
        settled("python", ["series", form("series", [("hours", "float")], [("", "float")])], [1, 21])
    assert settled("python", ["series", form("series", [("id", "int")], [("", "float")])], [1.5]) == [1.5]


def test_a_default_of_floats_shows_what_the_items_are():
    for schema in ({"default": [0.0, 1.0]}, {"description": "Default: (0.0, 1.0)."}):
        assert list(map(type, settled("python", ["tuple"], [1, 2], **schema))) == [float, float]


def test_pairs_of_keys_may_be_text_though_the_example_has_numbers():
    example = [{"$kind": "tuple", "value": [1, 2]}]
    assert settled("python", ["list", "list:tuple"], [["a", "0"]], example) == [["a", "0"]]
