"""Whatever a library does to its process costs one call."""

import asyncio

import pytest
from support.clients import error_of, handle_of, reply_of, result_of
from support.workbench import eventually, guests_of, install

from toolrosella.runtime import Policy, Runtime, handles

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("tool", "args", "terms", "said"),
    [
        ("segfault", {}, {}, "crashed with SIGSEGV"),
        ("leave", {"abruptly": True}, {}, "exited with status 3"),
        ("leave", {}, {}, "exit"),
        ("prompt", {}, {}, "input"),
        ("nap", {"seconds": 60}, {"timeout": 2}, "time limit of 2 s. Raise that with --timeout"),
        ("hog", {"megabytes": 300}, {"memory": 150 << 20}, "memory limit of 150 MiB. Raise that with --memory"),
        ("calculate", {"formula": "all(iter(lambda: 1, 0))"}, {"cpu": 0.3, "allow": "eval"}, "0.3 s of processor"),
        ("write", {"path": "big", "text": "x" * (2 << 20)}, {"file_size": 1 << 20}, "--file-size"),
    ],
)
async def test_a_disaster_says_what_happened_and_objects_survive_it(bench, tool, args, terms, said):
    runtime = bench.runtime(**terms)
    tally = await handle_of(runtime, "tally", total=1)
    await result_of(runtime, "tally_add", self=tally, amount=2)
    assert said.lower() in (await error_of(runtime, tool, **args)).lower()
    assert await result_of(runtime, "tally_add", self=tally, amount=4) == 7


async def test_a_handle_that_cannot_be_made_again_is_lost_and_never_another_object(bench):
    runtime = bench.runtime()
    ticket = await handle_of(runtime, "lottery")
    await error_of(runtime, "segfault")
    for _ in range(2):
        error = await error_of(runtime, "inspect", handle=ticket, path="total")
        assert error.startswith("HandleLost")
        assert "SIGSEGV" in error


async def test_related_objects_and_settings_are_rebuilt_in_order(bench):
    runtime = bench.runtime()
    first, second = await handle_of(runtime, "tally", total=1), await handle_of(runtime, "tally", total=10)
    await result_of(runtime, "tally_merge", self=first, other=second)
    await result_of(runtime, "tally_add", self=second, amount=5)
    await result_of(runtime, "set_digits", digits=4)
    await error_of(runtime, "segfault")
    reply = await reply_of(runtime, "tally_merge", self=first, other=second)
    assert reply["result"] == 26
    assert "rebuilt" in reply["warnings"][0]
    assert await result_of(runtime, "rounded", x=1.234567) == 1.2346


async def test_a_slow_call_holds_up_neither_other_calls_nor_objects_in_its_worker(bench):
    runtime = bench.runtime()
    tally = await handle_of(runtime, "tally", total=1)
    slow = asyncio.create_task(reply_of(runtime, "nap", seconds=200))
    await asyncio.sleep(0.1)
    assert await result_of(runtime, "add", a=1, b=1) == 2
    assert await result_of(runtime, "tally_add", self=tally, amount=1) == 2
    assert not slow.done()
    slow.cancel()


async def test_an_object_that_cannot_move_waits_for_its_worker(bench):
    runtime = bench.runtime()
    made = await reply_of(runtime, "lottery")
    slow = asyncio.create_task(reply_of(runtime, "nap", seconds=3))
    await asyncio.sleep(0.1)
    total = await result_of(runtime, "inspect", handle=made["handle"], path="total")
    assert total == made["result"]["value"]["total"]
    assert (await slow)["result"] == 3


async def test_calls_on_one_object_take_turns(bench):
    runtime = bench.runtime()
    tally = await handle_of(runtime, "tally")
    totals = await asyncio.gather(*(result_of(runtime, "tally_add", self=tally, amount=1) for _ in range(40)))
    assert sorted(totals) == list(range(1, 41))


async def test_handles_are_bounded_and_the_least_used_go_first(bench, monkeypatch):
    monkeypatch.setattr(handles, "MAX_HANDLES", 3)
    runtime = bench.runtime()
    used, unused = await handle_of(runtime, "tally", total=1), await handle_of(runtime, "tally", total=2)
    for _ in range(4):
        await handle_of(runtime, "tally")
        assert await result_of(runtime, "inspect", handle=used, path="total") == 1
    assert "least recently used" in await error_of(runtime, "inspect", handle=unused)


async def test_a_library_that_cannot_be_imported_says_why(bench):
    broken = install(bench.store, "broken", preamble="import no_such_module")
    assert "no_such_module" in await error_of(bench.runtime(broken), "add", a=1)


async def test_what_an_import_prints_is_in_no_reply(bench):
    chatty = install(bench.store, "chatty", preamble="print('hello' * 100_000)")
    assert await reply_of(bench.runtime(chatty), "add", a=1) == {"result": 1}


async def test_closing_ends_the_workers(bench):
    runtime = bench.runtime()
    await result_of(runtime, "add", a=1)
    assert guests_of()
    runtime.close()
    eventually(lambda: not guests_of())


async def test_reset_gives_a_replay_a_clean_state(bench):
    with Runtime(bench.toolkit, Policy(), replay=True) as runtime:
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
    assert not (bench.store.root / "journal").exists()


async def test_an_array_passes_to_another_toolkit_of_the_session(bench):
    source = bench.runtime()
    other = bench.runtime(install(bench.store, "other"), session=source.session)
    grid = await handle_of(source, "grid", rows=100_000)
    assert await reply_of(other, "total", values=grid) == {"result": sum(range(300_000))}
    await result_of(source, "write", path="note.txt", text="shared")
    assert await result_of(other, "read", path="note.txt") == "shared"
    assert "NotTransferable" in await error_of(other, "echo", value=await handle_of(source, "naturals"))
