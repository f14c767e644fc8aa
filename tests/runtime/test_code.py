"""A caller's own code, in the toolkit's process."""

import json
import socket
from pathlib import Path

import pytest
from support.clients import error_of, handle_of, reply_of, result_of

from toolrosella.runtime.calls import Reply
from toolrosella.runtime.code import add_tools_used
from toolrosella.runtime.toolbox import offered
from toolrosella.sandbox import can_trap
from toolrosella.toolkit.model import Tool

pytestmark = pytest.mark.anyio


async def value_of(runtime, code, **inputs):
    return await result_of(runtime, "run_code", code=code, inputs=inputs)


async def test_a_long_log_beside_a_result_is_cut_and_saved(workspace):
    runtime, logs = workspace.runtime(), "import sys\nprint('bad row\\n' * 300, end='', file=sys.stderr)\n"
    reply = await reply_of(runtime, "run_code", code=logs + "7")
    assert len(reply["stderr"]) < 600 and "characters left out" in reply["stderr"]
    assert Path(reply["files"][0]).read_text() == "bad row\n" * 300
    assert (await reply_of(runtime, "run_code", code=logs))["stderr"] == "bad row\n" * 300


async def test_code_and_calls_share_one_process(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally", total=5)
    await result_of(runtime, "set_digits", digits=1)
    reply = await reply_of(
        runtime,
        "run_code",
        code="import workbench as w\nprint('hello')\nkept = [t.add(n) for n in (1, 2)]\nw.rounded(1.26), w.warn()",
        inputs={"t": tally},
    )
    assert (reply["result"], reply["stdout"], reply["warnings"]) == ([1.3, 1], "hello\n", ["UserWarning: mind the gap"])
    assert reply["used"] == {"reproduced": ["workbench.Tally.add", "workbench.rounded"], "untested": ["workbench.warn"]}
    assert await value_of(runtime, "kept") == [6, 8]
    assert await value_of(runtime, "kept = None") is None
    made = await handle_of(runtime, "run_code", code="w.Tally(t.total)")
    assert await result_of(runtime, "tally_add", self=made, amount=1) == 9
    await result_of(runtime, "run_code", code="squares = (n * n for n in range(3))\nsquares")
    assert await value_of(runtime, "list(squares)") == [0, 1, 4]
    pool = "import multiprocessing\ndef twice(n): return 2 * n\n"
    pool += "multiprocessing.get_context('fork').Pool(2).map(twice, [1, 2])"
    assert await value_of(runtime, pool) == [2, 4]


async def test_an_error_shows_the_line_and_what_exists(workspace):
    runtime = workspace.runtime()
    for code, words in {
        "import workbench\nx = 1\nworkbench.add(first=1)": ["Line 3: workbench.add(first=1)", "add(a, b=0)", '{"a": 1'],
        "workbench.ad(1)": ["AttributeError", "Did you mean add(a, b=0)?", '{"a": 1'],
        "from workbench import Taly": ["ImportError", "Did you mean Tally(total=0)?"],
        "def f():\n    workbench.fail('no')\n\nf()": [
            "Line 4: f()",
            "Line 2: workbench.fail('no')",
            "workbench.py line",
        ],
        "x = 2\nif x\n": ["SyntaxError: Line 2", "None of the code ran"],
        "x = 2\0": ["is not text", "None of the code ran"],
        "x = 2\nreturn x": ["SyntaxError: Line 2", "None of the code ran"],
        "raise SystemExit(3)": ["exit(3)"],
        f"len('obj_{'0' * 32}')": ['Give it as "inputs"'],
    }.items():
        error = await error_of(runtime, "run_code", code=code)
        assert all(each in error for each in words), error
    assert await value_of(runtime, "x") == 1
    assert "name of a variable" in await error_of(runtime, "run_code", code="1", inputs={"my x": 1})


async def test_code_finds_the_users_files_as_they_are_now(workspace):
    for name, text in {"a.txt": "1", "runs/b.txt": "2", ".env": "KEY=1", "untidy.csv": "Title\n\nx;y\n1,5;2\n"}.items():
        (workspace.data / name).parent.mkdir(exist_ok=True)
        (workspace.data / name).write_text(text)
    (workspace.toolkit.source / "a.txt").write_text("theirs")
    runtime = workspace.runtime(read=workspace.data)
    everything = (
        "import os\nsorted(open(os.path.join(at, n)).read()[0] for at, _, names in os.walk('.') for n in names)"
    )
    assert await value_of(runtime, everything) == ["1", "2", "T"]
    (workspace.data / "runs/b.txt").unlink()
    (workspace.data / "c.txt").write_text("3")
    assert await value_of(runtime, everything) == ["1", "3", "T"]
    (workspace.data / "__pycache__").mkdir()
    (workspace.data / "__pycache__/own.pyc").touch()
    assert await reply_of(runtime, "run_code", code="1") == {"result": 1}
    assert await value_of(runtime, "open('authors:a.txt').read()") == "theirs"
    inputs = {"t": {"$kind": "table", "value": "untidy.csv"}}
    reply = await reply_of(runtime, "run_code", code="float(t.x[0])", inputs=inputs)
    assert (reply["result"], reply["tables"][0]["file"]) == (1.5, "untidy.csv")
    [written] = (await reply_of(runtime, "run_code", code="open('a.txt', 'w').write('new')"))["files"]
    assert (open(written).read(), (workspace.data / "a.txt").read_text()) == ("new", "1")  # noqa: SIM115
    for code in ("open('a.txt').read()", "open('a' + '.txt').read()"):
        assert "a.txt could mean" in await error_of(runtime, "run_code", code=code)
    assert "--read" in await error_of(workspace.runtime(), "run_code", code="open('c.txt').read()")


async def test_a_figure_comes_once(workspace):
    runtime = workspace.runtime()
    drawn = await reply_of(runtime, "run_code", code="import matplotlib.pyplot as plt\n_ = plt.plot([1, 2])")
    saved = await reply_of(runtime, "run_code", code="plt.plot([3, 4])\nplt.savefig('mine.png')\nlen(plt.gca().lines)")
    assert [path.rpartition("/")[2] for path in drawn["files"] + saved["files"]] == ["figure-1.png", "mine.png"]
    assert saved["result"] == 1


@pytest.mark.parametrize(
    ("code", "terms", "kind"),
    [
        ("while True: pass", {"timeout": 1}, "Timeout"),
        ("while True: print('x' * 1_000_000)", {}, "WorkerCrashed"),
        ("import os; os._exit(0)", {}, "WorkerCrashed"),
    ],
)
async def test_what_runaway_code_costs_is_said(workspace, code, terms, kind):
    runtime = workspace.runtime(**terms)
    await value_of(runtime, "x = 1")
    assert (await error_of(runtime, "run_code", code=code)).startswith(f"{kind}: Its process has ended, with all var")
    assert (await error_of(runtime, "run_code", code="x")).startswith("StateLost")


async def test_code_with_more_rights_than_the_sandbox_needs_a_yes(workspace):
    questions = []

    async def yes(question):
        questions.append(question)
        return True

    for terms in ({"network": True}, {"write": workspace.data}, {"secrets": "PATH"}, {"sandbox": False}):
        assert "--allow code" in await error_of(workspace.runtime(**terms), "run_code", code="1")
    assert await value_of(workspace.runtime(write=workspace.data, allow="code"), "1") == 1
    runtime = workspace.runtime(write=workspace.data, ask=yes)
    assert await value_of(runtime, "1 # \x1b[2K") == 1
    assert [(each.risks, each.text.endswith("1 # \\x1b[2K")) for each in questions] == [(("code",), True)]
    assert "in parts" in await error_of(runtime, "run_code", code="1\n" * 5000)


async def test_code_goes_round_no_other_consent(workspace):
    (mine := workspace.data / "mine.txt").write_text("mine")
    runtime = workspace.runtime(write=workspace.data, allow="code")
    assert "--allow overwrite" in await error_of(
        runtime, "run_code", code="open(p + 'xt', 'w')", inputs={"p": str(mine)[:-2]}
    )
    assert mine.read_text() == "mine"


@pytest.mark.skipif(not can_trap(), reason="this system cannot lend the network to one call")
async def test_code_shares_no_loan_of_the_network_unasked(workspace):
    asked = []

    async def only_the_network(question):
        asked.append(question.risks)
        return question.risks == ("network",)

    with socket.create_server(("127.0.0.1", 0)) as server:
        port, runtime = server.getsockname()[1], workspace.runtime(ask=only_the_network, timeout=20)
        assert "error" in await reply_of(runtime, "run_code", code=f"import workbench\nworkbench.fetch({port})")
        assert (await error_of(runtime, "fetch", port=port)).startswith("Declined")
    runtime = workspace.runtime(ask=only_the_network)
    await reply_of(runtime, "fetch", port=port)
    assert (await error_of(runtime, "run_code", code="1")).startswith("Declined")
    assert asked == [("network", "code"), ("network",), ("code",)]


async def test_no_code_takes_it_away(workspace):
    runtime = workspace.runtime(code=False)
    assert "run_code" not in [tool.name for tool in offered(runtime)]
    assert "--no-code" in await error_of(runtime, "run_code", code="1")
    assert "--no-code" in await error_of(runtime, "map", tool="run_code", args={"code": "1"}, over={"grid": {"n": [1]}})


def test_exec(workspace):
    (workspace.data / "sum.py").write_bytes("import workbench\r\nworkbench.add(n, len('é'))\r\n".encode("utf-8-sig"))
    done = workspace.cli("exec", "workbench", "sum.py", "--inputs", '{"n": 2}', "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"result": 3, "used": {"reproduced": ["workbench.add"]}})
    exact = workspace.cli("exec", "workbench", "-", input="from fractions import Fraction\nFraction(3, 8)")
    assert (exact.stdout, exact.stderr) == ("0.375\n", "about: Fraction 3/8.\n")
    failed = workspace.cli("exec", "workbench", "-", input="print('before')\n1 / 0")
    assert failed.returncode == 1
    assert "before" in failed.stderr and "Line 2: 1 / 0" in failed.stderr


def test_an_inherited_method_is_not_told_under_a_sibling_s_name():
    names = {"target": "lab.Gamma.fit", "identity": "lab.base.Model.fit"}
    tool = Tool(name="fit", kind="method", worker="", description="", input_schema={}, **names)
    add_tools_used(reply := Reply({}), [tool.identity], lambda identity: tool)
    assert reply.content["used"] == {"untested": ["lab.base.Model.fit"]}
