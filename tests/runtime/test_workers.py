"""A toolkit is one process. Calls reach it in order, and its loss is told."""

import asyncio

import pytest
from support.clients import error_of, handle_of, reply_of, result_of
from support.machine import all_backends
from support.workbench import eventually, guests_of, install

from toolrosella.runtime import Caller, Policy, Runtime, handles
from toolrosella.runtime.toolbox import dispatch

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("tool", "args", "terms", "said"),
    [
        ("segfault", {}, {}, "crashed with SIGSEGV"),
        ("leave", {"abruptly": True}, {}, "exited with status 3"),
        ("nap", {"seconds": 60}, {"timeout": 2}, "time limit of 2 s. Raise that with --timeout"),
        ("hog", {"megabytes": 300}, {"memory": 150 << 20}, "memory limit of 150 MiB. Raise that with --memory"),
        ("calculate", {"formula": "all(iter(lambda: 1, 0))"}, {"cpu": 0.3, "allow": "eval"}, "0.3 s of processor"),
    ],
)
async def test_a_disaster_says_what_happened_and_the_next_call_hears_of_the_loss(workspace, tool, args, terms, said):
    runtime = workspace.runtime(**terms)
    tally = await handle_of(runtime, "tally", total=1)
    await result_of(runtime, "set_digits", digits=4)
    assert said.lower() in (await error_of(runtime, tool, **args)).lower()
    lost = await error_of(runtime, "rounded", x=1.234567)
    assert lost.startswith("StateLost")
    assert said in lost
    assert "It had run tally, set_digits" in lost
    assert await result_of(runtime, "rounded", x=1.234567) == 1.23
    assert (await error_of(runtime, "tally_add", self=tally, amount=4)).startswith("HandleLost")


@pytest.mark.parametrize(
    ("tool", "args", "said"),
    [
        ("leave", {}, "exit"),
        ("prompt", {}, "input"),
        ("write", {"path": "big", "text": "x" * (2 << 20)}, "--file-size"),
    ],
)
async def test_a_lesser_mishap_costs_one_call(workspace, tool, args, said):
    runtime = workspace.runtime(file_size=1 << 20)
    tally = await handle_of(runtime, "tally", total=1)
    assert said in await error_of(runtime, tool, **args)
    assert await result_of(runtime, "tally_add", self=tally, amount=4) == 5


async def test_all_calls_that_were_sent_before_a_loss_was_told_are_refused(workspace):
    runtime = workspace.runtime()
    await result_of(runtime, "set_digits", digits=4)
    calls = [error_of(runtime, "segfault"), *(error_of(runtime, "rounded", x=1.234567) for _ in range(3))]
    assert [error.partition(":")[0] for error in await asyncio.gather(*calls)] == ["WorkerCrashed", *["StateLost"] * 3]


async def test_a_loss_is_not_told_to_a_job_alone(workspace):
    runtime = workspace.runtime()
    await result_of(runtime, "set_digits", digits=4)
    await error_of(runtime, "segfault")
    assert (await dispatch(runtime, "rounded", {"x": 1}, Caller(is_job=True))).failed
    assert (await error_of(runtime, "rounded", x=1)).startswith("StateLost")


async def started(runtime, tool, /, **args):
    caller = Caller()
    task = asyncio.create_task(dispatch(runtime, tool, args, caller))
    while not (caller.activity and caller.activity() == "napping"):
        await asyncio.sleep(0.01)
    return task


@pytest.mark.parametrize("backend", all_backends())
@pytest.mark.parametrize("tool", ["nap", "workbench.nap_in_a_child"])
async def test_cancelling_keeps_the_process(workspace, monkeypatch, backend, tool):
    monkeypatch.setenv("TOOLROSELLA_SANDBOX", backend)
    runtime = workspace.runtime()
    await result_of(runtime, "set_digits", digits=4)
    (await started(runtime, tool, seconds=200)).cancel()
    assert await reply_of(runtime, "rounded", x=1.234567) == {"result": 1.2346}


async def test_a_call_that_ignores_the_interrupt_costs_the_process(workspace):
    runtime = workspace.runtime()
    await result_of(runtime, "set_digits", digits=4)
    (await started(runtime, "workbench.nap_deafly", seconds=200)).cancel()
    assert "A call was cancelled" in await error_of(runtime, "rounded", x=1.234567)


async def test_a_call_behind_a_slow_one_says_so_and_can_be_cancelled_alone(workspace):
    runtime, caller = workspace.runtime(), Caller()
    slow = await started(runtime, "nap", seconds=1)
    waiting = asyncio.create_task(dispatch(runtime, "set_digits", {"digits": 4}, caller))
    await asyncio.sleep(0.05)
    assert caller.activity().startswith("Waiting for nap")
    waiting.cancel()
    assert (await slow).content["result"] == 1
    assert await result_of(runtime, "rounded", x=1.234567) == 1.23


async def test_a_mistyped_handle_is_never_a_value(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally", total=1)
    for text in (tally[:-1], tally[:12], tally.upper(), f" {tally}", f"{tally}.total", tally[4:], tally + "0"):
        assert f"Did you mean {tally}?" in await error_of(runtime, "echo", value=[text])
    for text in ("", "results.csv", "obj_17"):
        assert "is not a handle" in await error_of(runtime, "inspect", handle=text, save="out.csv")
    assert await result_of(runtime, "echo", value="obj_2017") == "obj_2017"
    assert "`handle`" in await error_of(runtime, "echo", value={"$step": "tally"})
    assert tally in await error_of(runtime, "echo", value={"handle": tally, "type": "Tally", "value": {"total": 1}})


async def test_a_generator_runs_its_objects_only_as_far_as_it_is_read(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally")
    counting = await handle_of(runtime, "workbench.counting", tally=tally)
    assert await result_of(runtime, "inspect", handle=counting, path="[0:3]") == [1, 2, 3]
    assert await result_of(runtime, "inspect", handle=tally, path="total") == 3


async def test_a_number_keeps_the_digits_that_a_float_would_lose(workspace):
    runtime = workspace.runtime()
    reply = await reply_of(runtime, "workbench.third", digits=30)
    assert (reply["result"], reply["digits"]) == (1 / 3, "0." + "3" * 30)
    assert (await reply_of(runtime, "echo", value=[1, reply["handle"]]))["digits"] == [1, "0." + "3" * 30]
    assert "digits" not in await reply_of(runtime, "workbench.third", digits=5)
    assert "." + "3" * 30 in workspace.cli("call", "workbench", "workbench.third", "digits=30").stdout


async def test_a_toolkit_that_is_converted_again_is_served_at_once(workspace):
    runtime = workspace.runtime()
    assert await result_of(runtime, "add", a=1) == 1
    install(workspace.store, preamble="def add(a, b=0):\n    return 'new'")
    assert "Another version" in await error_of(runtime, "add", a=1)
    assert await result_of(runtime, "add", a=1) == "new"


async def test_calls_on_one_object_take_turns(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally")
    totals = await asyncio.gather(*(result_of(runtime, "tally_add", self=tally, amount=1) for _ in range(40)))
    assert totals == list(range(1, 41))


async def test_handles_are_bounded_and_the_least_used_go_first(workspace, monkeypatch):
    monkeypatch.setattr(handles, "MAX_HANDLES", 3)
    runtime = workspace.runtime()
    used, unused = await handle_of(runtime, "tally", total=1), await handle_of(runtime, "tally", total=2)
    for _ in range(4):
        await handle_of(runtime, "tally")
        assert await result_of(runtime, "inspect", handle=used, path="total") == 1
    assert "least recently used" in await error_of(runtime, "inspect", handle=unused)


async def test_a_library_that_cannot_be_imported_says_why(workspace):
    broken = install(workspace.store, "broken", preamble="import no_such_module")
    assert "no_such_module" in await error_of(workspace.runtime(broken), "add", a=1)


async def test_what_an_import_prints_is_in_no_reply(workspace):
    chatty = install(workspace.store, "chatty", preamble="print('hello' * 100_000)")
    assert await reply_of(workspace.runtime(chatty), "add", a=1) == {"result": 1}


async def test_closing_ends_the_workers(workspace):
    runtime = workspace.runtime()
    await result_of(runtime, "add", a=1)
    assert guests_of()
    runtime.close()
    eventually(lambda: not guests_of())


async def test_reset_gives_a_replay_a_clean_state(workspace):
    with Runtime(workspace.toolkit, Policy(), replay=True) as runtime:
        await result_of(runtime, "set_digits", digits=4)
        await result_of(runtime, "write", path="note.txt", text="kept")
        tally = await handle_of(runtime, "tally")
        await runtime.reset()
        assert await result_of(runtime, "rounded", x=1.234567) == 1.23
        assert "FileNotFoundError" in await error_of(runtime, "read", path="note.txt")
        assert "HandleLost" in await error_of(runtime, "inspect", handle=tally)
        assert "SIGSEGV" in await error_of(runtime, "segfault")
        await runtime.reset()
        assert await result_of(runtime, "add", a=1) == 1
    assert not (workspace.store.root / "journal").exists()


async def test_an_array_passes_to_another_toolkit_of_the_session(workspace):
    source = workspace.runtime()
    other = workspace.runtime(install(workspace.store, "other"), session=source.session)
    grid = await handle_of(source, "grid", rows=100_000)
    assert await reply_of(other, "total", values=grid) == {"result": sum(range(300_000))}
    await result_of(source, "write", path="note.txt", text="shared")
    assert await result_of(other, "read", path="note.txt") == "shared"
    assert "NotTransferable" in await error_of(other, "echo", value=await handle_of(source, "naturals"))
