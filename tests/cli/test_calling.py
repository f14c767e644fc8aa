"""`call`, `run`, `grant` and `history` at the command line, and as functions."""

import asyncio
import json
import os
import pty
import stat
import subprocess
import sys

import pytest

from toolrosella.api.calls import call
from toolrosella.cli import main
from toolrosella.runtime import Policy

STEPS = [
    {"tool": "workbench.Tally", "args": {"total": 1}, "as": "t"},
    {"tool": "workbench.Tally.add", "args": {"self": {"$step": "t"}, "amount": 2}, "as": "three"},
    {"tool": "add", "args": {"a": {"$step": "three"}, "b": {"$step": "t", "path": "total"}}},
]


@pytest.fixture
def typed(workspace, monkeypatch, capsys):
    """Run a command in this process, and give its status and what it printed."""
    monkeypatch.setenv("TOOLROSELLA_HOME", str(workspace.store.root))
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    monkeypatch.chdir(workspace.data)

    def typed(*words):
        status = main(list(map(str, words)))
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words else out + err

    return typed


def test_call_reads_values_as_the_parameter_takes_them(typed):
    assert typed("call", "workbench", "add", "a=1", "--args", '{"b": 2e0}', "--json") == (0, {"result": 3.0})
    assert typed("call", "workbench", "--json", "add", "a=1", "--timeout", 60, "b=2") == (0, {"result": 3})
    for text in ("1e5", "None", "a=[b"):
        assert typed("call", "workbench", "shout", f"text={text}") == (0, text.upper() + "\n")
    assert typed("call", "workbench", "echo", "value=[1, null]") == (0, "[1, null]\n")
    status, printed = typed("call", "workbench", "fail", "message=no")
    assert (status, printed.startswith("error: ValueError: no")) == (1, True)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["workbench", "add", "1"], 2, "key=value"),
        (["workbench", "add", "a=1", "a=2"], 2, "twice"),
        (["workbench", "add", "--args", "{a: 1}"], 2, "not valid JSON"),
        (["workbench", "add", "--args", "[1]"], 2, "JSON object"),
        (["workbench", "add", "--read", "gone"], 2, "no such folder"),
        (["workbench", "add", "--allow", "all"], 2, "Choose from"),
        (["workbench", "add", "--memory", "lots"], 2, "512M"),
        (["workbench", "add", "--timeout", "nan"], 2, "positive"),
        (["nothing", "add", "a=1"], 1, "The store has: workbench"),
    ],
)
def test_wrong_usage(typed, words, status, said):
    code, printed = typed("call", *words, "--json")
    assert code == status
    assert said in printed["error"]["message"]


def test_call_saves_a_result_that_is_too_large_to_show(typed, workspace):
    assert "--save FILE" in typed("call", "workbench", "long_list", "count=9000")[1]
    status, reply = typed("call", "workbench", "long_list", "count=9000", "--save", "a.json", "--write", ".", "--json")
    assert (status, reply["files"]) == (0, [str(workspace.data / "a.json")])
    assert json.loads((workspace.data / "a.json").read_text()) == list(range(9000))


def test_call_reads_its_working_directory_unless_that_is_home(typed, workspace, monkeypatch):
    (workspace.data / "in.txt").write_text("mine")
    assert typed("call", "workbench", "read", "path=in.txt") == (0, "mine\n")
    monkeypatch.setenv("HOME", str(workspace.data))
    status, printed = typed("call", "workbench", "read", "path=in.txt")
    assert (status, "--read" in printed) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_run_stops_at_the_first_failure(typed, workspace, encoding):
    steps = [*STEPS, {"tool": "echo", "args": {"value": {"$step": "later"}}}, STEPS[0]]
    (workspace.data / "steps.json").write_text(json.dumps(steps, indent=1), encoding, newline="\r\n")
    status, replies = typed("run", "workbench", "steps.json", "--json")
    assert (status, len(replies), replies[2]) == (1, 4, {"result": 6})
    assert "Named with `as` so far: t, three" in replies[3]["error"]["message"]


@pytest.mark.parametrize("text", ["", "{}", "[1]", '[{"tool": "add", "arg": {}}]', '[{"args": {}}]', "[" * 100_000])
def test_malformed_steps_run_nothing(typed, workspace, text):
    (workspace.data / "steps.json").write_text(text)
    assert typed("run", "workbench", "steps.json")[0] == 2
    assert typed("history", "--json") == (0, [])


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_only_a_terminal_can_say_yes(workspace, answer, status):
    words = ("call", "workbench", "calculate", "formula=1+1")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = workspace.cli(*words, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, "as code. [y/N]" in done.stderr) == (status, True)
    assert "--allow eval" in workspace.cli(*words, input=answer.decode()).stderr


def test_grant_shows_saves_and_clears(typed):
    assert typed("grant", "workbench", "--allow", "eval,shell", "--network") == (0, "allow: eval, network, shell\n")
    assert typed("call", "workbench", "calculate", "formula=1+1") == (0, "2\n")
    assert typed("grant", "workbench", "--clear") == (0, "workbench has no saved grants.\n")


def test_the_journal_is_private_and_can_be_switched_off_and_cleared(typed, workspace, monkeypatch):
    (workspace.data / "in.txt").write_text("abc")
    typed("call", "workbench", "read", "path=in.txt")
    typed("call", "workbench", "add", "a=far")
    typed("call", "workbench", "add", "a=1", "--no-journal")
    monkeypatch.setenv("TOOLROSELLA_JOURNAL", "off")
    typed("call", "workbench", "add", "a=1")
    read, refused = typed("history", "--json")[1]
    assert read["inputs"]["in.txt"]["sha256"].startswith("ba7816bf")
    assert read["versions"]["environment"] == {"workbench": "1.0"}
    assert refused["error"] == "InvalidArguments"
    assert typed("history", "--limit", 1, "--json")[1] == [refused]
    assert 'workbench.read(path="in.txt")' in typed("history", "workbench")[1]
    files = list((workspace.store.root / "journal").iterdir())
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    with files[0].open("a") as cut_short:
        cut_short.write('{"time": 1')
    assert len(typed("history", "--json")[1]) == 2
    assert typed("history", "--clear", "--json") == (0, {"cleared": 2})
    assert typed("history", "--json") == (0, [])


def test_a_session_becomes_a_script_and_a_notebook_with_the_same_numbers(typed, workspace, tmp_path):
    (workspace.data / "in.txt").write_text("from my file")
    more = [
        {"tool": "tally_of", "args": {"start": 40, "amount": 2}},
        {"tool": "scale", "args": {"mu": 61.5}},
        {"tool": "read", "args": {"path": "in.txt"}},
        {"tool": "fail", "args": {"message": "left out"}},
    ]
    (workspace.data / "steps.json").write_text(json.dumps(STEPS + more))
    typed("run", "workbench", "steps.json")
    assert typed("history", "--script", "again.py")[0] == typed("history", "--notebook", "again.ipynb")[0] == 0
    script = (workspace.data / "again.py").read_text()
    cells = json.loads((workspace.data / "again.ipynb").read_text())["cells"]
    assert "The workbench fixture, version 1.0." in script
    assert "The workbench fixture, version 1.0." in cells[0]["source"]
    for code in (script, "\n".join(cell["source"] for cell in cells[1:])):
        env = {"PYTHONPATH": str(workspace.toolkit.source)}
        printed = subprocess.check_output([sys.executable, "-SBc", code], env=env, cwd=tmp_path, text=True)
        assert all(result in printed for result in ("6", "42", "123.0", "from my file"))
    assert typed("history", "--script", "again.py")[0] == 1
    (workspace.data / "in.txt").write_text("edited since")
    assert "has changed since it was read" in typed("history", "--script")[1]


def test_call_works_inside_a_notebooks_event_loop(workspace):
    async def cell():
        return call(
            "workbench", "add", {"a": 1, "b": 2}, policy=Policy(directory=workspace.data), store=workspace.store
        )

    assert asyncio.run(cell()) == {"result": 3}


@pytest.mark.parametrize("words", [["--help"], ["list"], ["tools", "workbench"], ["call", "workbench", "add", "a=1"]])
def test_quick_commands_import_neither_the_sdk_nor_a_model_library(workspace, words):
    done = workspace.cli(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "toolrosella" in imported) == (0, True)
    assert not imported & {"mcp", "mcp_types", "pydantic", "pydantic_ai", "openai", "anthropic"}
