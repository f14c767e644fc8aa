"""A user's table reaches a tool as the authors' examples had theirs, in a call and in its script alike."""

import runpy
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from support.pipes import PREFIXES, SPECIMENS, kind

from toolrosella.adapters.python.rendering import render
from toolrosella.guests.python.values import Decoder, forms_of
from toolrosella.toolkit.model import FORMAT, Manifest, SourceInfo, Step, Tool, WorkerSpec

HOURLY = pd.DataFrame({"A1": [0.5, 0.75]}, index=pd.Index([0.0, 0.5], name="time_h"))
DAYS = pd.DatetimeIndex(["2024-02-01", "2024-03-01"]).as_unit("us")
DAILY = pd.Series([1.0, 2.0], DAYS, name="flow")
GENES = pd.DataFrame({"a": [1, 2]}, index=["TP53", "MYC"])
VISITS = pd.DataFrame({"day": DAYS, "dose": [1.0, 2.0]})
BERLIN = pd.DatetimeIndex(["2024-03-30 00:30", "2024-03-31 12:00"], tz="Europe/Berlin").as_unit("us")
FLOATS = np.array([0.5])
LONG = np.arange(1500) / 7

# The authors' value, the user's file or records with any options, and what the tool must get.
CASES = {
    "an index by its name": (HOURLY, "A1,Time_h\n0.5,0\n0.75,0.5\n", {}, HOURLY.rename_axis("Time_h")),
    "beside row numbers": (HOURLY, ",time_h,A1\n0,0,0.5\n1,0.5,0.75\n", {}, HOURLY),
    "records": (HOURLY, [{"time_h": 0, "A1": 0.5}, {"time_h": 0.5, "A1": 0.75}], {}, HOURLY),
    "no index, as asked": (HOURLY, "A1\n1\n2\n", {"index": False}, pd.DataFrame({"A1": [1.0, 2.0]})),
    "an index of times": (DAILY, "d;flow\n01.02.2024;1\n01.03.2024;2\n", {}, DAILY.rename_axis("d")),
    "for one column": (DAILY, "n,d,flow\n5,2024-02-01,1\n6,2024-03-01,2\n", {"column": "flow"}, DAILY.rename_axis("d")),
    "names of rows": (GENES, "symbol,a\nTP53,1\nMYC,2\n", {}, GENES.rename_axis("symbol")),
    "names without a name": (VISITS, '"","a"\n"TP53",1\n"MYC",2\n', {}, GENES),
    "dates and floats": (VISITS, "day,dose\n2024-02-01,1\n2024-03-01,2\n", {}, VISITS),
    "dates in records": (VISITS, {"day": ["2024-02-01", "2024-03-01"], "dose": [1, 2]}, {}, VISITS),
    "local times": (VISITS, "day\n2024-03-30T00:30+01:00\n2024-03-31T12:00+02:00\n", {}, pd.DataFrame({"day": BERLIN})),
    "durations": (VISITS, "t\n36:00:00\n", {}, pd.DataFrame({"t": np.array([36], "m8[h]").astype("m8[us]")})),
    "floats in an array": (FLOATS, "1 2\n3 4\n", {}, np.array([[1.0, 2], [3, 4]])),
    "whole numbers": (np.array([1]), "n\n1\n2\n", {}, np.array([1, 2])),
    "row numbers": (FLOATS, '"","a","b"\n"1",1.5,2\n"2",3,4\n', {}, np.array([[1.5, 2], [3, 4]])),
    "thousands": (FLOATS, "k;v;w\na;1.234;0,5\nb;2.345;1,5\n", {"column": "v"}, np.array([1234.0, 2345])),
    "a mark in JSON": (FLOATS, '[{"v":1.5},{"v":-999.0}]', {"missing": [-999]}, np.array([1.5, np.nan])),
    "a long column": (FLOATS, "\n".join(map(str, LONG)), {}, LONG),
}


def given(worker, example, content, options):
    if isinstance(content, str):
        (path := worker.folder / "export.log").write_text(content)
        content = str(path)
    return kind(forms_of(example)[0], content, **options) if options else content


def received(worker, handle, tmp_path):
    exported = worker.ask(op="export", value=handle, folder=str(worker.folder / tmp_path.name))
    return Decoder().decode(exported["value"].get("exact", exported["value"]))


def scripted(value, takes, tmp_path):
    binding = {"parameters": [["value", "normal"]], "takes": {"value": takes}}
    fields = {"kind": "function", "worker": "python", "description": "", "input_schema": {}}
    manifest = Manifest(
        format=FORMAT,
        name="specimens",
        source=SourceInfo(spec="", kind="folder", key="", name="specimens", content_id=""),
        workers={"python": WorkerSpec(command=[], config={"packages": ["specimens"]}, prefixes=PREFIXES)},
        tools=[Tool(name="echo", target="specimens.echo", binding=binding, **fields)],
    )
    steps = [Step(tool="echo", args={"value": value}, name="found")]
    steps.append(Step(tool="specimens.kind_of", args={"value": {"$step": "found"}}))
    (tmp_path / "script.py").write_text(render(manifest, steps))
    with chdir(tmp_path):
        return runpy.run_path("script.py")["found"]


def assert_equal(found, expected):
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert type(found) is type(expected)
        pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize("name", CASES)
def test_a_table_is_read_like_the_examples(worker, tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(SPECIMENS)
    example, content, options, expected = CASES[name]
    value, takes = given(worker, example, content, options), forms_of(example)
    reply = worker.call("echo", {"value": value}, takes={"value": takes}, keep=True)
    assert "error" not in reply, reply
    assert_equal(received(worker, reply["handle"], tmp_path), expected)
    assert_equal(scripted(value, takes, tmp_path), expected)


@pytest.mark.parametrize("content", ["hours,A1\n0,0.5\n1,0.75\n", ",A1\n0,0.5\n1,0.75\n", kind("table", [{"A1": 1}])])
def test_a_table_without_the_examples_index_is_refused(worker, content):
    reply = worker.call("echo", {"value": given(worker, HOURLY, content, {})}, takes={"value": forms_of(HOURLY)})
    assert 'labelled by "time_h". Name the column' in reply["error"]["message"]


def test_examples_that_disagree_impose_nothing(worker):
    takes = [*forms_of(HOURLY), *forms_of(HOURLY.reset_index())]
    value = given(worker, HOURLY, "time_h,A1\n0,0.5\n", {})
    assert worker.call("echo", {"value": value}, takes={"value": takes})["result"]["shape"] == [1, 2]


def test_an_option_for_files_is_not_ignored_for_values(worker):
    reply = worker.call("total", {"values": kind("array", [1, -999], missing=[-999])})
    assert '"missing" is for reading a file' in reply["error"]["message"]


def test_times_with_two_offsets_keep_their_day(worker):
    times = ["2024-03-30T00:30:00+01:00", "2024-03-31T12:00:00+02:00"]
    assert worker.call("echo", {"value": kind("times", times)})["result"] == times


@pytest.mark.parametrize("name", ["text", "file"])
def test_text_in_an_unknown_encoding_is_refused_until_it_is_named(worker, name):
    (worker.folder / "old.txt").write_bytes("Липицы".encode("cp1251"))
    tool, parameter = ("echo", "value") if name == "text" else ("first_line", "file")
    assert (
        'not UTF-8 text. Save the file as UTF-8, or give its "encoding"'
        in (worker.call(tool, {parameter: kind(name, "old.txt")})["error"]["message"])
    )
    assert worker.call(tool, {parameter: kind(name, "old.txt", encoding="cp1251")})["result"] == "Липицы"
