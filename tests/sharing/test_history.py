"""A session's script gives the session's numbers, or is refused."""

import json
import os
import subprocess
import sys

import pytest
import xlsxwriter
from support.clients import workspace  # noqa: F401
from support.served import kind, served

from toolrosella.api import ToolRosellaError, history_as_code
from toolrosella.runtime.journal import Journal, new_entry
from toolrosella.toolkit.model import Step

TALLY = "obj_" + "1" * 32
ADD, SELF = "workbench.Tally.add", {"self": {"$step": TALLY}}


@pytest.fixture
def place(workspace, monkeypatch):  # noqa: F811
    monkeypatch.setenv("TOOLROSELLA_HOME", str(workspace.store.root))
    return workspace


def printed(place, **options):
    code, env = history_as_code(store=place.store, **options), {"PYTHONPATH": str(place.toolkit.source)}
    done = subprocess.run([sys.executable, "-Bc", code], env=env, cwd=place.data, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def journalled(place, *calls):
    journal = Journal(place.store.root / "journal" / "made.jsonl")
    for tool, args, error in calls:
        entry = new_entry("workbench", Step(tool=tool, args=args, name=TALLY if tool.endswith("Tally") else None))
        entry.error, entry.seconds = error, 0.001
        journal.write(entry)
    journal.close()


def test_a_script_needs_no_reader_and_no_writer(place):
    """Our environment has neither openpyxl nor pyarrow."""
    with xlsxwriter.Workbook(place.data / "doses.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["dose", 1.5, -999, 2])
    with served(place.toolkit, place.data) as client:
        doses = kind("array", "doses.xlsx", skip=[3])
        assert client.result("workbench.total", values=doses) == 3.5
        client.reply("inspect", handle=kind("list", [1, 2]), save="out.parquet")
    assert printed(place)[0] == "3.5"
    assert (place.data / "out.parquet.csv").read_text().split() == ["value", "1", "2"]


def test_a_changed_input_gives_no_script(place):
    (place.data / "doses.csv").write_text("dose\n1\n")
    with served(place.toolkit, place.data) as client:
        client.result("workbench.total", values="doses.csv")
    (place.data / "doses.csv").write_text("dose\n2\n")
    with pytest.raises(ToolRosellaError, match=r"doses\.csv has changed"):
        printed(place)


def test_what_a_failed_call_changed_counts(place):
    with (place.toolkit.source / "workbench.py").open("a") as library:
        library.write("\n\ndef add_all(tally, amounts):\n    for amount in amounts:\n        tally.add(amount)\n")
    with served(place.toolkit, place.data) as client:
        tally = client.handle("workbench.Tally", total=0)
        assert "TypeError" in client.error("workbench.add_all", tally=tally, amounts=kind("list", [1, 2, "x"]))
        result = client.result(ADD, self=tally, amount=0)
    assert printed(place)[-1] == str(result)


def test_a_call_that_was_cut_short_on_an_object_gives_no_script(place):
    cut = (ADD, {"self": TALLY, "amount": 1}, "Interrupted")
    journalled(place, ("workbench.Tally", {}, ""), cut, (ADD, SELF | {"amount": 0}, ""))
    with pytest.raises(ToolRosellaError, match="ended in Interrupted while it had an object"):
        printed(place)


def test_each_process_has_its_own_script(place):
    rounded = ("workbench.rounded", {"x": 1.23456789}, "")
    lost = ("workbench.rounded", {"x": 1}, "StateLost")
    journalled(place, ("workbench.set_digits", {"digits": 1}, ""), rounded, lost, rounded)
    assert printed(place, process=1) == ["1.2"]
    assert printed(place) == printed(place, process=2) != ["1.2"]


def test_an_ascii_locale_loses_no_accent(place):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (place.data / "é.txt").write_text("café")
    for env in (ascii_only, {"PYTHONIOENCODING": "ascii"}):
        done = place.cli("call", "workbench", "read", "path=é.txt", "--json", env=env)
        assert json.loads(done.stdout) == {"result": "café"}, done.stderr
        assert place.cli("call", "workbench", "read", "path=é.txt", env=env).returncode == 0


def test_a_folder_whose_name_is_not_utf_8_loses_no_entry(place, cli):
    (odd := place.data / os.fsdecode(b"caf\xe9")).mkdir()
    (odd / "a.txt").write_text("mine")
    assert cli("call", "workbench", "read", "path=a.txt", cwd=odd).stdout == "mine\n"
    entry = json.loads(cli("history", "--json").stdout)[-1]
    assert entry["inputs"]["a.txt"]["path"] == str(odd / "a.txt")
    assert printed(place) == ["mine"]
    (odd / "half.py").write_text("def half(x):\n    return x / 2\n")
    refused = cli("convert", odd, "--name", "odd")
    assert refused.returncode == 1
    assert "Rename the file or folder" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_script_writes_over_no_file_that_the_session_kept(place):
    with (place.toolkit.source / "workbench.py").open("a") as library:
        library.write(
            "\n\ndef noted(path):\n    print(1, file=open(path, 'a'), flush=True)\n    return len(open(path).read())\n"
        )
    (log := place.data / "log.txt").write_text("5\n")
    with served(place.toolkit, place.data) as client:
        assert client.result("workbench.noted", path="log.txt") == 4
    assert printed(place) == printed(place) == ["4"]
    assert log.read_text() == "5\n"


def test_code_keeps_its_variables_its_files_and_what_it_did_before_failing(place, tmp_path):
    (place.data / "dose-1.txt").write_text("4")
    with served(place.toolkit, place.data) as client:
        tally = client.handle("workbench.Tally", total=1)
        first = "show = step1 = [int(open(f'dose-{1}.txt').read())]\nshow[0] + t.total"
        assert client.result("run_code", code=first, inputs={"t": tally}) == 5
        assert "ZeroDivision" in client.error("run_code", code="show.append(10)\n1 / 0")
        assert "SyntaxError" in client.error("run_code", code="show = (")
        assert client.result("run_code", code="sum(show), t.total") == [14, 1]
        assert client.result(ADD, self=tally, amount=2) == 3
    place.data = tmp_path  # the script brings its input along
    assert printed(place) == ["5", "(14, 1)", "3"]


def test_code_that_was_stopped_after_setting_a_variable_gives_no_script(place):
    cut = ("run_code", {"code": "x = 2\nopen('/root/a')"}, "PermissionError")
    journalled(place, cut, ("run_code", {"code": "x = 3\nx"}, ""))
    assert printed(place) == ["3"]
    journalled(place, cut, ("run_code", {"code": "x"}, ""))
    with pytest.raises(ToolRosellaError, match="could give other numbers"):
        printed(place)


def test_a_map_is_a_loop_whose_items_have_their_own_state_and_random_numbers(place):
    code = "seen.append(n)\n[len(seen), random.random(), float(rng.random()), 6 / n]"
    with served(place.toolkit, place.data) as client:
        start = "import random, numpy\nrandom.seed(1)\nrng = numpy.random.default_rng(2)\nseen = []"
        client.reply("run_code", code=start)
        args = {"code": code, "inputs": {"n": {"$item": "n"}}}
        rows = client.result("map", tool="run_code", args=args, over={"grid": {"n": [1, 0, 3]}})
        steps = [
            {"tool": "workbench.Tally", "args": {"total": {"$item": "n"}}, "as": "t"},
            {"tool": ADD, "args": {"self": {"$step": "t"}, "amount": 1}},
        ]
        sums = client.reply("map", steps=steps, over={"grid": {"n": [1, 5]}})
        total = client.result("run_code", code="int(t['result'].sum())", inputs={"t": sums["handle"]})
    lines = printed(place)
    assert [eval(line)["result"] for line in lines[:3]] == [row["result"] for row in rows]
    assert [eval(line) for line in lines[3:]] == [*sums["result"], total]
