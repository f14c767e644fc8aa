"""Python programs, one for each parser, converted with no hints."""

import ast
import json
from pathlib import Path

import pytest
from support.programs import calls, tools_of, write
from support.served import served

from toolrosella.adapters.python.programs.argv import read_argv
from toolrosella.adapters.python.programs.finding import find_programs, is_program
from toolrosella.convert.conversion import convert
from toolrosella.convert.findings_cache import observations
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.store import Store


@pytest.fixture(scope="module")
def parsers(converted):
    return converted("parsers")


@pytest.mark.parametrize(
    ("target", "name", "schema"),
    [
        ("with_argparse.py total", "unit", {"enum": ["m", "km"], "default": "m"}),
        ("with_argparse.py total", "scale", {"type": "number", "default": 1.0}),
        ("with_argparse.py total", "files", {"type": "array", "minItems": 1}),
        ("with_click.py repeat", "times", {"type": "integer", "default": 2}),
        ("with_click.py repeat", "upper", {"type": "boolean"}),
        ("with_typer.py", "unit", {"enum": ["g", "mg"], "default": "g"}),
        ("with_typer.py", "kilograms", {"type": "number"}),
        ("with_optparse.py", "power", {"type": "integer", "default": 1}),
        ("with_docopt.py area", "unit", {"default": "m"}),
        ("with_argv.py", "count", {"type": "integer", "default": 1}),
    ],
)
def test_each_parser_gives_a_typed_verified_tool(parsers, target, name, schema):
    tool = tools_of(parsers)[target]
    assert tool.status == "reproduced"
    assert schema.items() <= tool.input_schema["properties"][name].items()


def test_a_failure_value_verifies_nothing(parsers):
    tool = tools_of(parsers)["describe.py"]
    assert (tool.status, tool.example[0].args["kind"]) == ("ran", "len")
    assert tool.effects.evaluates == []  # only a choice reaches its `eval`


def test_a_program_that_cannot_load_costs_only_itself(parsers):
    tool = tools_of(parsers)["unloadable.py"]
    assert tool.status == "failed"
    assert "no_such_helper" in tool.reason


def test_a_folder_that_is_a_program_imports_its_own_modules(parsers, tmp_path):
    assert calls(parsers, tmp_path, [("inches", {"length": 10})])[0]["result"] == "25.4\n"


def test_new_inputs(parsers, tmp_path):
    write(tmp_path, {"mine.txt": "5\n4.4\n", "none.txt": ""})
    total, word, area, top, ranked, shell, missing, broken = calls(
        parsers,
        tmp_path,
        [
            ("with_argparse.py total", {"files": ["mine.txt"], "label": "--unit", "rounded": False, "scale": -1}),
            ("with_click.py repeat", {"word": "--upper"}),
            ("with_docopt.py square", {"side": 3}),
            ("with_argv.py", {"lengths": "mine.txt", "output": "best.txt"}),
            ("steps/rank.py", {"table": "mine.txt", "name": "order"}),
            ("steps/rank.py", {"table": "mine.txt", "name": "$(date)"}),
            ("with_argparse.py sort", {"file": "none.txt", "out": "sorted.txt"}),
            ("describe.py", {"file": "mine.txt", "kind": "broken"}),
        ],
        "--allow",
        "shell",
    )
    assert [total["result"], word["result"], area["result"]] == ["--unit -9.4 m\n", "--upper--upper\n", "9.0 m2\n"]
    assert (top["result"], ranked["result"]) == ({"best.txt": "5\n"}, {"ranked/order.txt": "4.4\n5\n"})
    assert [reply["error"]["type"] for reply in (shell, missing, broken)] == [
        "ShellSyntax",
        "MissingOutput",
        "ProgramError",
    ]


SWITCHED = [
    ("argparse", {"center": False, "trim": True}, {"center": False, "trim": True}),
    ("argparse", {"center": True, "no_log": True, "plot": True}, {"center": True, "log": False, "plot": False}),
    ("argparse", {"sort": False, "exact": True}, {"sort": False, "mode": "exact"}),
    ("argparse", {"level": 3, "row": [0, 3]}, {"level": 3, "row": [0, 3]}),
    ("argparse", {"weights": [1, -1e-7, -2e22]}, {"weights": [1, -1e-7, -2e22]}),
    ("argparse", {"label": "007"}, {"label": "007"}),
    ("argparse", {"label": 2.0}, {"label": "2.0"}),
    ("argparse", {"trim": False}, "trim cannot be false"),
    ("argparse", {"fast": False}, "fast cannot be false"),
    ("argparse", {"row": [3]}, "adds row to its default, [0]"),
    ("argparse", {"fast": True, "exact": True}, "contradict"),
    ("argparse", {"sort": True, "unsorted": True}, "contradict"),
    ("optparse", {"center": False}, {"center": False}),
    ("optparse", {"center": True}, {"center": True}),
    ("optparse", {"trim": False}, "trim cannot be false"),
    ("click", {"center": False, "sort": False, "row": [3]}, {"center": False, "sort": False, "row": [3]}),
    ("click", {"center": True, "trim": True}, {"center": True, "trim": True}),
    ("click", {"trim": False}, "trim cannot be false"),
    ("click", {"row": []}, "row cannot be empty"),
    ("typer", {"sort": False, "trim": True}, {"sort": False, "trim": True}),
    ("typer", {"trim": False}, "trim cannot be false"),
    ("abseil", {"sort": False, "shift": -2, "row": [3, 4]}, {"sort": False, "shift": -2, "row": [3, 4]}),
    ("abseil", {"sort": True}, {"sort": True, "shift": 0.5, "row": [1]}),
    ("docopt", {"color": False}, {"color": False}),
    ("docopt", {"trim": False}, "trim cannot be false"),
]


def test_the_program_gets_what_was_given_or_the_call_is_refused(parsers, tmp_path):
    replies = calls(parsers, tmp_path, [(f"switches/of_{parser}.py", args) for parser, args, _ in SWITCHED])
    for (parser, args, expected), reply in zip(SWITCHED, replies, strict=True):
        if isinstance(expected, str):
            assert expected in reply["error"]["message"], (parser, args)
        else:
            assert expected.items() <= json.loads(reply["result"]).items(), (parser, args)


def test_a_console_entry_point(tmp_path, store):
    files = {
        "pyproject.toml": '[project]\nname = "halves"\nversion = "1"\n[project.scripts]\nhalve = "halves:main"\n'
        'halves = "halves.gone:main"\n',
        "halves/__init__.py": "import argparse\n\ndef main():\n    parser = argparse.ArgumentParser()\n"
        "    parser.add_argument('value', type=float)\n    print(parser.parse_args().value / 2)\n",
        "README.md": "    $ halve 5\n",
    }
    conversion = convert(write(tmp_path / "halves", files), store=store)
    assert len(conversion.rounds) == 1  # a dead program of the package's name is no reason to build it another way
    tool = tools_of(store.open(conversion.name))["halve"]
    assert (tool.status, tool.example_result) == ("reproduced", '"2.5\\n"')


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("_, a, b = sys.argv", [("a", 1, ""), ("b", 1, "")]),
        ("a, b = sys.argv[1:3]\nopen(b, 'w')", [("a", 1, ""), ("b", 1, "")]),
        ("n = float(sys.argv[2])\nrest = sys.argv[3:]", [("argument_1", 1, ""), ("n", 1, "number"), ("rest", "*", "")]),
        ("def main(args):\n    n = int(args[0])\nmain(sys.argv[1:])", [("n", 1, "integer")]),
        ("try:\n    n = int(sys.argv[1])\nexcept IndexError:\n    n = 3", [("n", "?", "integer")]),
        ("if len(sys.argv) < 2:\n    sys.exit(1)\nelse:\n    name = sys.argv[1]", [("name", 1, "")]),
        ("getopt.getopt(sys.argv[1:], 'hn:', ['all'])", [("all", 0, ""), ("n", 1, "")]),
    ],
)
def test_bare_argv(code, expected):
    assert [(each.name, each.count, each.type) for each in read_argv(ast.parse(code))] == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import sys\nprint(sys.argv[1])\n", True),
        ("def main():\n    parser.parse_args()\n\nif __name__ == '__main__':\n    main()\n", True),
        ("def main():\n    parser.parse_args()\n", False),
        ("# name = sys.argv[1]\nprint(sys.argv[0])\n", False),
        ("app = QApplication(sys.argv)\n", False),
    ],
)
def test_what_counts_as_a_program(code, expected):
    assert is_program(code) is expected


def test_a_program_is_mapped_over_files(parsers, tmp_path):
    write(tmp_path, {"a.txt": "5\n4\n", "b.txt": "2\n1\n"})
    path, over = {"$item": "path"}, {"files": "?.txt"}
    with served(parsers, tmp_path) as client:
        totals = client.result("map", tool="with_argparse.py total", args={"files": [path], "label": "sum"}, over=over)
        ordered = client.result("map", tool="with_argparse.py sort", args={"file": path, "out": "out.txt"}, over=over)
    assert [row["result"].split()[1] for row in totals] == ["9.0", "3.0"]
    assert [[float(each) for each in Path(row["files"][0]).read_text().split()] for row in ordered] == [[4, 5], [1, 2]]


def test_a_packages_installer_is_no_tool_although_the_readme_runs_it(tmp_path):
    code = "import argparse\nargparse.ArgumentParser().parse_args()\n"
    readme = "```sh\npython install.py\npython fit.py\n```\n"
    write(tmp_path, {"install.py": code, "fit.py": code, "lab/__init__.py": "", "README.md": readme})
    found = find_programs(tmp_path, CodeReport(language="python", packages={"lab": "lab"}))
    assert [each.file for each in found] == ["fit.py"]


def test_a_slow_program_is_run_until_two_of_its_lines_have_worked(tmp_path):
    code = "import argparse, time\np = argparse.ArgumentParser()\np.add_argument('n', type=int)\nn = p.parse_args().n\n"
    lines = "".join(f"python fit.py {n}\n" for n in range(3, 8))
    files = {"fit.py": code + "time.sleep(1.1)\nprint(n * 1.5)\n", "README.md": f"```sh\n{lines}```\n"}
    write(tmp_path / "slow", files)
    convert(tmp_path / "slow", store=(store := Store(tmp_path / "home")))
    samples = [each for seen in observations(store.open("slow")).values() for each in seen.samples]
    assert [each.steps[-1].args["n"] for each in samples if each.target == "fit.py" and each.steps] == [3, 4]
