"""The planner with a scripted model and real workers."""

import json
import os
import pty
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support.clients import COMMAND
from support.models import KEY, MODELS, Use, scripted_model

from toolrosella.agent import Conversation
from toolrosella.api import ask
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.llm import Model
from toolrosella.runtime import Policy

PLAN = Use("plan", {"subtasks": [{"task": "Add", "done": True}, {"task": "Draw"}]})


@pytest.fixture
def script(monkeypatch):
    with scripted_model(monkeypatch) as script:
        yield script


@pytest.fixture
def asking(workspace, script):
    return partial(ask, model=MODELS[0], store=workspace.store, policy=Policy(directory=workspace.data))


def use(tool, /, **args):
    return Use("call_tool", {"tool": f"workbench:{tool}", "args": args})


def on_object(tool, /, **args):
    """A call on the latest object that the model was shown."""

    def turn(seen):
        handle = next(reply["handle"] for reply in map(json.loads, reversed(seen.replies)) if "handle" in reply)
        return use(tool, self=handle, **args)

    return turn


@pytest.mark.parametrize("model", MODELS)
def test_an_answer_names_the_call_behind_each_number(asking, script, model):
    script.turns = [
        ["First a plan.", PLAN, use("add", a="x")],
        [Use("describe_tool", {"tool": "workbench:add"}), use("add", a=1.25, b=2.5)],
        lambda seen: f"1.25 and 2.5 make {seen.last['result']}, or 12.3 feet.",
    ]
    steps = []
    answer = asking("Sum the lengths 1.25 and 2.5", model=model, progress=lambda stage, _: steps.append(stage))
    assert answer.complete
    assert [(n.text, n.origin, n.call) for n in answer.numbers[2:]] == [("3.75", "call", 2), ("12.3", "unknown", None)]
    assert answer.flagged == ["12.3"]
    assert answer.usage == {"requests": 3, "input_tokens": 300, "output_tokens": 30}
    assert steps == ["index", "reasoning", "plan", "plan", "call", "error", "tools", "call", "result"]
    assert "workbench:add" in script.seen[0].said[0]
    assert "InvalidArguments" in script.seen[1].replies[-1]


def test_the_command_prints_figures_sources_and_a_script_that_runs(workspace, script, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mass\n7.25\n", encoding="utf-16")
    (secret := tmp_path / "other.txt").write_text("private")
    script.turns = [
        [use("read", path=str(secret)), use("plot", points=[1, 3]), use("scale", mu=7.25)],
        "Twice 7.25 is 14.5, give or take 0.3.",
    ]
    done = workspace.cli("ask", "Double the mass", "--file", notes, "--model", MODELS[0], env=endpoints())
    assert done.returncode == 0, done.stderr
    assert "mass\\n7.25" in script.seen[0].said[0]
    assert "PermissionError" in script.seen[1].replies[0]
    assert "14.5  from [3] workbench:scale(mu=7.25)" in done.stdout
    assert "0.3  UNSUPPORTED" in done.stdout
    assert Path(done.stdout.partition("Figures:\n")[2].split()[0]).read_bytes().startswith(b"\x89PNG")
    code = done.stdout.partition("To repeat the calls:\n")[2].split()[0]
    env = os.environ | {"PYTHONPATH": str(workspace.toolkit.source), "MPLBACKEND": "Agg"}
    assert "14.5" in subprocess.check_output([sys.executable, code], env=env, cwd=tmp_path, text=True)
    assert not [
        file for file in workspace.store.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]


def endpoints():
    return {name: value for name, value in os.environ.items() if name.startswith(("OPENAI_", "ANTHROPIC_"))}


def test_a_given_file_stays_readable_in_later_runs(asking, script, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("kept")
    script.turns = ["Seen.", use("read", path=str(notes)), "Read."]
    asking("Look", files=notes)
    assert asking("Read it", resume=True).calls[0].reply == {"result": "kept"}


def test_a_later_run_has_the_conversation_and_hears_that_its_settings_are_gone(asking, script):
    script.turns = [
        [use("set_digits", digits=1), use("nap", seconds=0.001), use("tally", total=10)],
        on_object("tally_add", amount=5),
        "It is 15.",
    ]
    first = asking("Count")
    again = [use("set_digits", digits=1), use("rounded", x=1.26), use("tally", total=15)]
    script.turns = [use("rounded", x=1.26), again, on_object("tally_add", amount=6), "From 15 to 21, and 1.3."]
    second = asking("More", resume=first.conversation[-6:])
    lost = next(call.reply["error"] for call in second.calls if "error" in call.reply)
    assert (lost["type"], "set_digits, nap, tally, tally_add" in lost["message"]) == ("StateLost", True)
    assert (second.complete, second.flagged) == (True, [])
    assert script.seen[-1].said[0].startswith("Count")
    assert "workbench.Tally" in Path(second.scripts[0]).read_text()


def test_an_object_that_would_come_out_differently_is_reported_lost(asking, script):
    script.turns = [use("lottery"), "Drawn.", on_object("tally_add", amount=1), "Lost."]
    asking("Draw")
    asking("Add", resume=True)
    assert script.seen[-1].last["error"]["type"] == "HandleLost"


def test_follow_ups_at_a_terminal_keep_the_very_objects(workspace, script):
    script.turns = [use("lottery"), "Drawn.", on_object("tally_add", amount=1), "Added."]
    terminal, inside = pty.openpty()
    command = [*COMMAND, "ask", "Draw", "--model", MODELS[0]]
    with subprocess.Popen(
        command, stdin=inside, stdout=inside, env=workspace.env | endpoints(), cwd=workspace.data
    ) as asked:
        os.write(terminal, b"Add one\n\n")
        assert asked.wait(120) == 0
    os.close(inside)
    os.close(terminal)
    assert script.seen[-1].last["result"] == json.loads(script.seen[-1].replies[0])["result"]["value"]["total"] + 1


def test_at_a_limit_it_says_what_is_done_and_can_go_on(asking, script, capsys):
    from toolrosella.cli.answers import print_answer

    script.turns = [[PLAN, use("add", a=1, b=2)], "It is 3."]
    answer = asking("Add and draw", max_requests=1)
    assert not answer.complete
    assert "limit of 1 requests" in answer.stopped
    print_answer(answer)
    assert "Done:\n  Add\n  [1] workbench:add(a=1, b=2) -> 3\n\nNot done:\n  Draw" in capsys.readouterr().out
    assert asking("Go on", resume=True, max_requests=1).numbers[0].call == 1


@pytest.mark.parametrize(
    "turn", ["", Use("call_tool", "{broken"), Use("invented", {}), Use("plan", {"subtasks": 3}), PLAN]
)
def test_a_model_that_gets_nowhere_is_stopped(asking, script, turn):
    script.forever = turn
    answer = asking("Anything")
    assert "made no progress" in answer.stopped
    assert len(script.seen) <= 4


def test_a_wrong_key_is_explained_and_not_repeated(asking, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0123456789")
    answer = asking("Anything")
    assert "refused the key" in answer.stopped
    assert "sk-wrong" not in answer.stopped


def test_the_control_has_no_tools_and_sees_more_of_a_file(asking, script, workspace):
    (workspace.data / "values.csv").write_text("\n".join(map(str, range(100))))
    script.turns = ["About 49.5."]
    assert asking("The mean?", files=["values.csv"], tools=False).flagged == ["49.5"]
    assert script.seen[0].tools == []
    assert "98\\n99" in script.seen[0].said[0]


def test_with_the_journal_off_nothing_is_kept(asking, script, workspace):
    script.turns = ["Yes."]
    assert asking("Anything", policy=Policy(journal=False)).conversation == ""
    with pytest.raises(ToolRosellaError, match="nothing to continue"):
        asking("More", resume=True)


def test_a_conversation_is_open_in_one_place(asking, script, workspace):
    script.turns = ["Yes."]
    with Conversation(Model(MODELS[0]), store=workspace.store) as conversation:
        conversation.ask("Anything")
        with pytest.raises(ToolRosellaError, match="open elsewhere"):
            asking("More", resume=True)


@pytest.mark.parametrize("terms", [{"question": " "}, {"files": ["absent.csv"]}, {"model": "none", "tools": False}])
def test_wrong_usage_costs_no_request(asking, script, terms):
    with pytest.raises(UsageError):
        asking(**{"question": "Anything", **terms})
    assert not script.seen


def test_with_no_model_it_shows_the_best_tools(workspace):
    done = workspace.cli("ask", "What is the sum of two lengths?")
    assert done.returncode == 0
    assert """toolrosella call workbench add --args '{"a": 1, "b": 2}'""" in done.stdout
    assert "TOOLROSELLA_MODEL" in done.stderr


def test_code_is_offered_traced_and_written_down(asking, script, workspace):
    code = "import workbench\nguess = 9.75\n{'sum': workbench.add(1.25, 2.5), 'guess': guess}"
    script.turns = [Use("run_code", {"toolkit": "workbench", "code": code}), "It is 3.75, or 9.75."]
    answer = asking("Sum the two lengths")
    assert {"guide", "run_code", "map"} <= {*script.seen[0].tools}
    assert [(each.origin, each.call) for each in answer.numbers] == [("call", 1), ("argument", 1)]
    env = os.environ | {"PYTHONPATH": str(workspace.toolkit.source)}
    assert "3.75" in subprocess.check_output([sys.executable, "-B", *answer.scripts], env=env, text=True)
