"""Risky calls need a grant or the user's yes, and each decision is journalled."""

import asyncio
import socket
import threading

import pytest
from support.clients import error_of, handle_of, reply_of, result_of
from support.machine import all_backends

from toolrosella.runtime import Policy
from toolrosella.runtime.grants import grant
from toolrosella.runtime.history import history
from toolrosella.sandbox import files

pytestmark = pytest.mark.anyio


def answering(yes, questions):
    async def ask(question):
        questions.append(question)
        return yes

    return ask


@pytest.fixture(params=all_backends())
def backend(request, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_SANDBOX", request.param)


@pytest.fixture
def port():
    """A loopback listener that greets each connection."""

    def greet():
        try:
            while True:
                with listener.accept()[0] as connection:
                    connection.sendall(b"hello")
        except OSError:
            return

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


async def test_each_way_to_decide(workspace):
    questions = []
    assert "--allow eval" in await error_of(workspace.runtime(), "calculate", formula="1+1")
    assert "Declined" in await error_of(workspace.runtime(ask=answering(False, questions)), "calculate", formula="1+1")
    assert await result_of(workspace.runtime(ask=answering(True, questions)), "calculate", formula="1+1") == 2
    assert (
        await result_of(workspace.runtime(allow="eval", ask=answering(False, questions)), "calculate", formula="2") == 2
    )
    asked = "Allow workbench.calculate(formula='1+1') of workbench? It runs `formula` as code."
    assert [question.text for question in questions] == [asked, asked]
    decisions = [entry.decisions["eval"] for entry in history(store=workspace.store)]
    assert decisions == ["refused", "declined", "approved", "granted"]


async def test_a_yes_to_the_network_is_for_that_call_alone(workspace, port, backend):
    assert "--network" in await error_of(workspace.runtime(), "fetch", port=port)
    runtime = workspace.runtime(ask=answering(True, []), allow="eval")
    tag = await result_of(runtime, "process_tag")
    assert await result_of(runtime, "fetch", port=port) == "hello"
    assert await result_of(runtime, "process_tag") == tag
    assert "error" in await reply_of(runtime, "calculate", formula=f"fetch({port})")
    assert await result_of(workspace.runtime(network=True), "fetch", port=port) == "hello"


async def test_the_network_is_asked_for_when_a_call_reaches_for_it_and_no_call_is_repeated(workspace, port, backend):
    asked = []
    runtime = workspace.runtime(ask=answering(True, asked))
    assert (await result_of(runtime, "read_from", place="local"), asked) == ([1, "local"], [])
    assert (await result_of(runtime, "read_from", place=port), len(asked)) == ([2, "hello"], 1)
    unasked = workspace.runtime()
    assert await result_of(unasked, "read_from", place="local") == [1, "local"]
    assert (await error_of(unasked, "read_from", place=port)).startswith("NotAllowed")


async def test_a_map_asks_for_the_network_only_if_an_item_needs_it(workspace, port):
    runtime, call = workspace.runtime(), {"tool": "read_from", "args": {"place": {"$item": "place"}}}
    assert "error" not in await reply_of(runtime, "map", **call, over={"grid": {"place": ["a", "b"]}})
    assert "--network" in await error_of(runtime, "map", **call, over={"grid": {"place": [port]}})


@pytest.mark.parametrize("text", ["a; touch made", "$(touch made)", "`touch made`", "a|b", "a\nb", "a b", "-x", "a>b"])
async def test_shell_syntax_is_refused_even_when_the_shell_is_allowed(workspace, text):
    assert (await error_of(workspace.runtime(allow="shell"), "count_lines", path=text)).startswith("ShellSyntax")


async def test_no_detour_leads_around_the_shell_check(workspace):
    (workspace.data / "in.txt").write_text("a\nb\n")
    runtime, syntax = workspace.runtime(allow="shell", read=workspace.data), "in.txt; touch made"
    assert await result_of(runtime, "count_lines", path="in.txt") == 2
    inside = {"$kind": "part", "value": await handle_of(runtime, "tally", total=1), "path": "total"}
    function = {"$kind": "symbol", "value": "workbench.count_lines"}
    assert "ShellSyntax" in await error_of(runtime, "count_lines", path=inside)
    assert "ShellSyntax" in await error_of(runtime, "call_tool", tool="workbench.count_lines", args={"path": syntax})
    assert "Call it as a tool" in await error_of(runtime, "operate", op="call", args=[function, syntax])
    assert not list(runtime.session.work.path.rglob("made"))


@pytest.mark.parametrize("absolute", [False, True])
async def test_replacing_a_users_file_needs_consent(workspace, absolute):
    file = workspace.data / "thesis.txt"
    file.write_text("mine")
    name = str(file) if absolute else file.name
    runtime = workspace.runtime(write=workspace.data)
    assert "--allow overwrite" in await error_of(runtime, "write", path=name, text="new")
    assert "--allow overwrite" in await error_of(runtime, "inspect", handle=[1], save=name)
    assert file.read_text() == "mine"
    await result_of(workspace.runtime(write=workspace.data, ask=answering(True, [])), "write", path=name, text="new")
    assert file.read_text() == "new"


async def test_a_tool_that_was_never_watched_cannot_replace_a_file_unasked(workspace, backend):
    file, questions = workspace.data / "thesis.txt", []
    file.write_text("mine")
    runtime = workspace.runtime(write=workspace.data, allow="eval")
    for tool in ("workbench.write_quietly", "workbench.remove"):
        assert f"would replace {file}" in await error_of(runtime, tool, path=str(file))
    for action in (f"os.truncate('{file}', 0)", f"write('{file}2', '') or os.rename('{file}2', '{file}')"):
        assert "--allow overwrite" in await error_of(runtime, "calculate", formula=action)
    assert "is kept" in (await reply_of(runtime, "workbench.jot", name=file.name))["warnings"][0]
    assert file.read_text() == "mine"
    reply = await reply_of(
        workspace.runtime(write=workspace.data, ask=answering(True, questions)), "workbench.jot", name=str(file)
    )
    assert (reply["files"], file.read_text(), len(questions)) == ([str(file)], "noted", 1)


async def test_a_question_that_stays_open_holds_up_no_other_call(workspace):
    runtime = workspace.runtime(ask=lambda question: asyncio.sleep(200))
    asking = asyncio.create_task(reply_of(runtime, "calculate", formula="1"))
    await asyncio.sleep(0)
    assert await result_of(runtime, "add", a=1) == 1
    asking.cancel()


async def test_an_input_over_the_memory_limit_is_refused_before_running(workspace):
    with (workspace.data / "huge.txt").open("wb") as sparse:
        sparse.truncate(300 << 20)
    error = await error_of(workspace.runtime(read=workspace.data, memory=200 << 20), "read", path="huge.txt")
    assert "hold 300 MiB, over the memory limit of 200 MiB. Raise that with --memory" in error


async def test_saved_grants_last_until_cleared(workspace, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "1234")
    (workspace.data / "in.txt").write_text("mine")
    grant("workbench", Policy(read=workspace.data, secrets="LAB_KEY"), store=workspace.store)
    grant("workbench", Policy(allow="eval"), store=workspace.store)
    runtime = workspace.runtime()
    assert await result_of(runtime, "read", path="in.txt") == "mine"
    assert await result_of(runtime, "calculate", formula="variable('LAB_KEY')") == "1234"
    grant("workbench", clear=True, store=workspace.store)
    runtime = workspace.runtime()
    assert await result_of(runtime, "variable", name="LAB_KEY") == "unset"
    assert "NotAllowed" in await error_of(runtime, "calculate", formula="1")


async def test_a_tools_temporary_files_are_its_own_even_under_a_grant_of_tmp(workspace, backend, monkeypatch):
    monkeypatch.setattr(files, "_exposed", set())  # else no later test could trust a link under /tmp
    runtime = workspace.runtime(write="/tmp", allow="eval")
    for _ in range(2):
        reply = await reply_of(runtime, "calculate", formula="write(os.environ['TMPDIR'] + '/scratch', 'x')")
        assert reply == {"result": None}
