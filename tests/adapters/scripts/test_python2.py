"""Each value is the one that Python 2.7 gives."""

from pathlib import Path

import pytest
from support.index import Index, write_files
from support.programs import calls, tools_of

from toolrosella.api import Store, call, convert, run

ANSWERS = [
    ("sums.last", {"values": [1, 2, 3]}, 17),
    ("sums.quirks", {"text": "é"}, [2, "0.333333333333", 0, [1, 2, 3], 3]),
    ("halves.half", {"n": 7}, 3.5),  # it runs on Python 3, so it is left as it is
    ("pkg.outer.middle", {"items": [1, 2, 3]}, 2),
    ("yields.per_plot", {"total": 7, "plots": 2}, 3),
    ("yields.per_plot", {"total": 7}, 1),
    ("yields.doubled", {"array": [1, 2, 3]}, 10),
    ("split.part", {"n": 9}, 4),
    ("split.ipynb", {"n": 15}, {"half": 7, "cell_5": 2}),
    ("share.py", {"total": 9}, "4 0.333333333333\n"),
]


@pytest.fixture(scope="module")
def vintage(converted):
    return converted("vintage")


def test_it_runs_on_python_2(vintage, tmp_path):
    replies = calls(vintage, tmp_path, [(tool, args) for tool, args, _ in ANSWERS])
    assert [reply.get("result", reply) for reply in replies] == [answer for _, _, answer in ANSWERS]


def test_a_tool_is_verified_only_where_python_2_agrees(vintage):
    statuses = {target: tool.status for target, tool in tools_of(vintage).items()}
    verified = ["sums.py", "sums.Tank.add", "yields.py", "yields.per_plot", "split.ipynb", "share.py"]
    assert {statuses[target] for target in verified} == {"reproduced"}
    assert all(receipt.expected.plain != [14] for receipt in vintage.receipts())


def test_a_script_takes_settings_and_files_and_fails_as_python_2_does(vintage, tmp_path):
    (tmp_path / "mine.txt").write_text("10\n21\n")
    good, bad = calls(
        vintage,
        tmp_path,
        [("yields.py", {"plots": 2, "rain_file": "mine.txt"}), ("yields.per_plot", {"total": 1, "plots": 0})],
    )
    assert [Path(file).read_text() for file in good["files"]] == ["15\n"]
    assert bad["error"]["type"] == "ZeroDivisionError"


def test_objects_changes_and_seeds_last(vintage):
    tank = {"$step": "tank"}
    steps = [
        {"tool": "sums.Tank", "args": {"litres": 3}, "as": "tank"},
        {"tool": "sums.Tank.add", "args": {"self": tank, "more": 4}},
        {"tool": "inspect", "args": {"handle": tank, "path": "litres"}},
        {"tool": "operate", "args": {"op": "setattr", "args": [tank, "litres", 5]}},
        {"tool": "operate", "args": {"op": "len", "args": [tank]}},
        {"tool": "sums.grow", "args": {"items": [5, 5, 5]}},
        {"tool": "random.seed", "args": {"a": 1}},
        {"tool": "sums.draw"},
        {"tool": "sums.halved", "args": {"n": 4}},
    ]
    replies = run("vintage", steps)
    assert [replies[at]["result"] for at in (1, 2, 4, 7)] == [3, 7, 10, 135]
    assert replies[8]["result"]["value"] == [0, 0, 1, 1]
    assert replies[5]["changed"] == {"items": [5, 5, 5, 1]}


def test_code_runs_unless_it_names_a_python_2_file(vintage):
    free, named = run("vintage", [{"tool": "run_code", "args": {"code": code}} for code in ("7 / 2", "import sums")])
    assert (free["result"], named["error"]["type"]) == (3.5, "ToolUnavailable")


def test_constants_and_functions_used_as_values_are_python_2s(vintage):
    def operate(op, *args):
        return {"tool": "operate", "args": {"op": op, "args": list(args)}}

    def symbol(name):
        return {"$kind": "symbol", "value": name}

    steps = [
        operate("call", symbol("marks.Jar"), 3) | {"as": "jar"},
        {"tool": "marks.WIDTH"},
        operate("add", symbol("marks.WIDTH"), 0),
        operate("call", symbol("sums.last"), [1, 2, 3]),
        operate("call", {"$kind": "function", "value": "lambda x: sums.last(x)"}, [1, 2, 3]),
        operate("getattr", symbol("marks.Jar"), "MARK"),
        operate("getattr", {"$step": "jar"}, "MARK"),
        operate("getattr", {"$step": "jar"}, "size"),
        operate("call", {"$step": "jar", "path": "width"}),
        operate("len", {"$kind": "object", "class": "sums.Tank", "value": {"litres": 5}}),
    ]
    assert [reply.get("result", reply) for reply in run("vintage", steps)[1:]] == [2, 2, 17, 17, 4, 4, 5, 2, 10]


def test_a_package_that_conda_forge_lacks_comes_from_the_index(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    index.wheel("gauge", "1.0", files={"gauge.py": "UNIT = 7 / 2"}, tag="py2.py3-none-any")
    monkeypatch.setenv("UV_INDEX", index.folder.as_uri())
    code = "import gauge\n\ndef units(n):\n    print 'counting'\n    return n * gauge.UNIT\n"
    source = write_files(tmp_path / "ruler", {"ruler.py": code, "requirements.txt": "gauge==1.0"})
    convert(source, store=(store := Store(tmp_path / "home")))
    assert call("ruler", "ruler.units", {"n": 2}, store=store)["result"] == 6
