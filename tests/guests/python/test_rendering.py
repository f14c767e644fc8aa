"""A rendered script, run with no worker, must print what the worker answers."""

import io
import runpy
from contextlib import chdir, redirect_stdout

import pytest
from support.pipes import PREFIXES, SPECIMENS, kind
from support.values import SAMPLES, argument_for, assert_same

from toolrosella.adapters.python.rendering import render
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.python.values.kinds import DECODERS, SPELLINGS
from toolrosella.runtime.steps import resolve
from toolrosella.toolkit.model import FORMAT, Manifest, SourceInfo, Step, Tool, WorkerSpec


def tool(name, tool_kind="function", steps=(), **binding):
    target = f"specimens.{name}"
    fields = {"description": "", "input_schema": {}, "binding": binding, "steps": list(steps)}
    return Tool(name=name.lower().replace(".", "_"), target=target, kind=tool_kind, worker="python", **fields)


def step(target, args, name=None):
    return Step(tool=target, args=args, name=name)


def ref(name, path=None):
    return {"$step": name} | ({"path": path} if path else {})


FILL = [
    step("specimens.Tank", {"volume": 5}, "tank"),
    step("specimens.Tank.fill", {"self": ref("tank"), "amount": {"$arg": "amount"}}),
    step("inspect", {"handle": ref("tank"), "path": "level"}),
]
GATHER = [["first", "normal"], ["second", "normal"], ["rest", "var_positional"], ["more", "var_keyword"]]
TOOLS = [
    tool("echo", parameters=[["value", "normal"]]),
    tool("total", parameters=[["values", "normal"]], takes={"values": ["array"]}),
    tool("kind_of", parameters=[["value", "normal"]], takes={"value": ["enum:specimens.Phase", "table"]}),
    tool("gather", parameters=GATHER),
    tool("filled", "chain", FILL),
]
MANIFEST = Manifest(
    format=FORMAT,
    name="specimens",
    source=SourceInfo(spec="", kind="folder", key="", name="specimens", content_id=""),
    workers={"python": WorkerSpec(command=[], config={"packages": ["specimens"]}, prefixes=PREFIXES)},
    tools=TOOLS,
)
DOSES = "Dose study\n\nid;dose;n\n007;1,5;1\n010;2,25;2\n"
WORKFLOWS = {
    "array from a list": [step("specimens.total", {"values": [1.5, 2]})],
    "enumeration": [step("specimens.kind_of", {"value": "solid"})],
    "stars": [step("specimens.gather", {"first": 1, "second": 5, "rest": [2, 3], "lambda": 4})],
    "stars after a default": [step("specimens.gather", {"first": 1, "rest": [2, 3]})],
    "args for stars": [step("specimens.gather", {"first": 1, "second": 5, "args": [2, 3]})],
    "args for compiled code": [step("numpy.add", {"args": [1, 2]})],
    "self from arguments": [step("specimens.Tank.__call__", {"self": {"volume": 3}, "height": 2})],
    "dependency": [step("numpy.add", {"x1": [1, 2], "x2": 2}, "numpy"), step("numpy.linalg.norm", {"x": ref("numpy")})],
    "long path": [step("scipy.special.erf", {"x": 1}, "a b"), step("scipy.stats.norm.cdf", {"x": ref("a b")})],
    "operators": [
        step("specimens.Tank", {"volume": 5}, "tank"),
        step("operate", {"op": "setattr", "args": [ref("tank"), "volume", 3]}),
        step("operate", {"op": "pow", "args": [-2, ref("tank", "volume")]}, "power"),
        step("operate", {"op": "neg", "args": [ref("power")]}),
    ],
    "iterator": [
        step("specimens.squares", {}, "squares"),
        step("operate", {"op": "add", "args": [ref("squares", "[3]"), ref("squares", "[1:3][0]")]}),
    ],
    "lambda": [
        step(
            "specimens.apply",
            {"function": kind("function", "lambda x: sin(x) * np.e + erf(x) + Tank(x).volume"), "value": 2},
        )
    ],
    "column": [step("specimens.total", {"values": kind("array", "doses.csv", column="dose")})],
    "table": [
        step("specimens.echo", {"value": kind("table", "doses.csv", index="id")}, "doses"),
        step("inspect", {"handle": ref("doses"), "path": "loc['007', 'dose']", "save": "dose.json"}),
    ],
    "quantity": [step("inspect", {"handle": kind("quantity", [1, 2], unit="km"), "path": "magnitude[1]"})],
    "text that looks like code": [step("specimens.gather", {"first": "'); print(1) #\n", "a=print(2)": 1})],
}


@pytest.fixture
def printed(worker, monkeypatch):
    monkeypatch.syspath_prepend(SPECIMENS)
    (worker.folder / "doses.csv").write_text(DOSES)

    def run(steps):
        script = worker.folder / "script.py"
        with chdir(worker.folder):
            script.write_text(render(MANIFEST, steps))
        assert "toolrosella" not in script.read_text()
        with chdir(worker.folder), redirect_stdout(io.StringIO()) as output:
            run.variables = runpy.run_path(str(script))
        return output.getvalue().splitlines()[-1]

    return run


def served(worker, steps):
    replies = {}
    for each in steps:
        args = resolve(each.args, replies)
        binding = next((known.binding for known in TOOLS if known.target == each.tool), {})
        call = {"target": each.tool, "binding": binding, "keep": True}
        replies[each.name] = (
            worker.request("call", args, **call) if "." in each.tool else worker.request(each.tool, args)
        )
    return replies[steps[-1].name]["result"]


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_script_gives_the_workers_answer(worker, printed, name):
    assert printed(WORKFLOWS[name]) == str(served(worker, WORKFLOWS[name]))


def test_a_chain_is_written_out(printed):
    steps = [step("filled", {"amount": 2}, "tank"), step("filled", {"amount": ref("tank")}, "b")]
    assert printed([*steps, step("operate", {"op": "add", "args": [ref("tank"), ref("b")]})]) == "4.0"


UNSPELLED = {
    "generators",
    "long frame",
    "frame with no rows",
    "arrays in a list",
    "long text with CRLF",
    "huge integer",
}


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - UNSPELLED))
def test_each_kind_is_spelled_as_the_same_value(printed, name, tmp_path):
    steps = [step("specimens.echo", {"value": argument_for(SAMPLES[name], tmp_path)}, "found")]
    printed([*steps, step("specimens.kind_of", {"value": ref("found")})])
    assert_same(printed.variables["found"], SAMPLES[name])


@pytest.mark.parametrize(
    "bad",
    [
        step("specimens.echo; print(1)", {}),
        step("specimens.echo", {"value": ref("absent")}),
        step("operate", {"op": "exec", "args": ["1"]}),
    ],
)
def test_what_cannot_be_written_is_an_error(bad):
    with pytest.raises(ToolRosellaError):
        render(MANIFEST, [bad])


def test_a_short_time_index_keeps_its_frequency(printed):
    times = kind("times", ["2016-01-01T12:00:00-07:00", "2016-01-01T18:00:00-07:00"], timezone="-07:00", freq="6h")
    printed([step("specimens.echo", {"value": times}, "found"), step("specimens.kind_of", {"value": ref("found")})])
    assert printed.variables["found"].freqstr == "6h"


def test_every_kind_has_a_spelling_but_the_one_that_is_an_archive():
    assert DECODERS.keys() - SPELLINGS.keys() == {"stored"}


def test_a_masked_array_without_a_mask_hides_its_gaps_as_in_a_call(printed):
    assert printed([step("specimens.echo", {"value": kind("masked", [1.5, "NaN"])})]) == "[1.5 --]"
