"""One tool, or steps, for many items."""

import asyncio
import csv
import json
from pathlib import Path

import pytest
from support.clients import error_of, handle_of, reply_of, result_of
from support.workbench import guests_of

from toolrosella.runtime import Caller
from toolrosella.runtime.toolbox import dispatch

pytestmark = pytest.mark.anyio

N = {"$item": "n"}


def numbers(count):
    return {"grid": {"n": list(range(count))}}


async def coded(runtime, code, count, **inputs):
    """The result for each number, read from the saved table."""
    args = {"code": code, "inputs": {"n": N, **inputs}}
    reply = await reply_of(runtime, "map", tool="run_code", args=args, over=numbers(count), save="all.json")
    assert "error" not in reply, reply
    return [row["error"] or row["result"] for row in json.loads(Path(reply["files"][0]).read_text())]


async def test_rows_of_an_untidy_file_give_one_table_in_their_order(workspace):
    (workspace.data / "in.csv").write_text("Lengths\n\nid;a;b\n007;1,5;2\n010;;1\n003;4;0,5\n")
    runtime = workspace.runtime(read=workspace.data)
    args = {"a": {"$item": "a"}, "b": {"$item": "b"}}
    reply = await reply_of(runtime, "map", tool="add", args=args, over={"rows": "in.csv"}, save="out.csv")
    assert [(row["id"], row["result"]) for row in reply["result"]] == [("007", 3.5), ("010", None), ("003", 4.5)]
    assert reply["warnings"][0].startswith("1 of 3 items failed. The first is number 2: InvalidArguments")
    with open(reply["files"][0]) as file:
        rows = list(csv.reader(file))
    assert (rows[0], rows[1]) == (["id", "a", "b", "result", "error"], ["007", "1.5", "2.0", "3.5", ""])
    assert await result_of(runtime, "run_code", code="list(t.id)", inputs={"t": reply["handle"]}) == [
        "007",
        "010",
        "003",
    ]
    frame = await handle_of(runtime, "run_code", code="t.dropna(subset='a')")
    for rows in (reply["handle"], frame):
        again = await result_of(runtime, "map", tool="echo", args={"value": {"$item": "result"}}, over={"rows": rows})
        assert (again[0]["item.result"], again[0]["result"], again[0]["item.error"]) == (3.5, 3.5, None)


async def test_steps_a_chain_and_a_column_for_each_key(workspace):
    runtime = workspace.runtime()
    steps = [
        {"tool": "tally", "args": {"total": {"$item": "a"}}, "as": "t"},
        {"tool": "tally_add", "args": {"self": {"$step": "t"}, "amount": {"$item": "b"}}},
        {"tool": "echo", "args": {"value": {"a": 0, "sum": {"$step": "t", "path": "total"}}}},
    ]
    over = {"grid": {"a": [1, 2], "b": [10, 20]}}
    table = await result_of(runtime, "map", steps=steps, over=over)
    assert table[1] == {"a": 1, "b": 20, "result.a": 0, "sum": 21, "error": None}
    chained = await result_of(runtime, "map", tool="tally_of", args={"start": 5, "amount": {"$item": "b"}}, over=over)
    assert [row["result"] for row in chained] == [15, 25, 15, 25]
    wrong = await result_of(runtime, "map", tool="tally_of", args={"begin": 5}, over=over)
    assert "'amount' is missing" in wrong[0]["error"]
    (workspace.data / "steps.json").write_text(json.dumps([{"tool": "map", "args": {"steps": steps, "over": over}}]))
    assert json.loads(workspace.cli("run", "workbench", "steps.json", "--json").stdout)[0]["result"] == table


async def test_each_item_starts_from_the_sessions_state_and_leaves_it_alone(workspace):
    runtime = workspace.runtime()
    tally = await handle_of(runtime, "tally", total=100)
    await result_of(runtime, "set_digits", digits=1)
    await result_of(runtime, "run_code", code="import workbench\nseen = []")
    table = await result_of(runtime, "map", tool="tally_add", args={"self": tally, "amount": N}, over=numbers(40))
    assert [row["result"] for row in table] == list(range(100, 140))
    assert await coded(runtime, "seen.append(n)\nlen(seen) + workbench.rounded(0.26)", 60) == [1.3] * 60
    assert await result_of(runtime, "run_code", code="t.total, seen", inputs={"t": tally}) == [100, []]


async def test_quick_items_share_copies_and_a_crash_costs_one_row(workspace):
    runtime = workspace.runtime()
    results = await coded(runtime, "import os\nif n == 2900: os.abort()\nn * n if n % 1000 else 1 / 0", 3000)
    assert "WorkerCrashed: Its process crashed with SIGABRT" in results[2900]
    assert [at for at, result in enumerate(results) if result != at * at] == [0, 1000, 2000, 2900]
    # Each copy has a folder of its own, which only a failure may tell.
    folders = await coded(runtime, "import os\nif n % 2 == 0 and n: raise OSError(os.getcwd())", 1000)
    assert len(set(folders[2::2])) < 100
    reply = await reply_of(runtime, "map", tool="add", args={"a": N}, over=numbers(3000))
    assert (reply["result"]["value"]["rows"], len(json.dumps(reply)) < 2500) == (3000, True)


async def test_each_item_has_its_own_random_stream_which_follows_from_the_sessions(workspace):
    runtime = workspace.runtime()
    seeding = "import random, numpy as np\nrandom.seed(1); np.random.seed(1); rng = np.random.default_rng(1)"
    runs = []
    for code in (seeding, "", seeding):
        await result_of(runtime, "run_code", code=code)
        runs.append(await coded(runtime, "f'{random.random()} {np.random.rand()} {rng.random()}'", 50))
    assert len({number for row in runs[0] + runs[1] for number in row.split()}) == 300
    assert runs[0] == runs[2]


async def test_each_item_has_its_own_folder_and_its_own_place_in_open_files(workspace):
    for name in ("run-10.txt", "run-2.txt", "other.dat"):
        (workspace.data / name).write_text(name)
    runtime = workspace.runtime(read=workspace.data)
    await result_of(runtime, "run_code", code="held = open('other.dat', 'rb', 0)\nheld.read(2)")
    code = "print(path)\nopen('out.txt', 'w').write(open(path).read())\nheld.read(3).decode()"
    args = {"code": code, "inputs": {"path": {"$item": "path"}}}
    table = await result_of(runtime, "map", tool="run_code", args=args, over={"files": "run-*.txt"})
    assert [(row["path"], row["result"], row["stdout"]) for row in table] == [
        (name, "her", f"{name}\n") for name in ("run-2.txt", "run-10.txt")
    ]
    assert [Path(row["files"][0]).read_text() for row in table] == ["run-2.txt", "run-10.txt"]
    later = await result_of(
        runtime, "map", tool="read", args={"path": {"$item": "path"}}, over={"files": "map-1/*/out.txt"}
    )
    assert [row["result"] for row in later] == ["run-2.txt", "run-10.txt"]
    assert await result_of(runtime, "run_code", code="held.read(3).decode()") == "her"


async def test_items_read_their_own_tables(workspace):
    for number in range(5):
        (workspace.data / f"{number}.csv").write_text(f"x\n{number}\n1\n")
    runtime = workspace.runtime(read=workspace.data, timeout=30)
    table = await result_of(runtime, "map", tool="total", args={"values": {"$item": "path"}}, over={"files": "*.csv"})
    assert [row["result"] for row in table] == [1, 2, 3, 4, 5]


async def test_an_item_that_overruns_or_is_too_large_is_a_failed_row(workspace):
    runtime = workspace.runtime(timeout=2)
    table = await result_of(runtime, "map", tool="nap", args={"seconds": N}, over={"grid": {"n": [60, 0]}})
    assert [row["error"] and row["error"][:7] for row in table] == ["Timeout", None]
    [large] = await result_of(runtime, "map", tool="long_list", args={"count": N}, over={"grid": {"n": [99999]}})
    assert large["error"].startswith("ResultTooLarge")


async def test_an_interrupted_map_goes_on_where_its_files_are_unchanged(workspace):
    for number, seconds in enumerate([0, 0, 0, 600]):
        (workspace.data / f"{number}.txt").write_text(str(seconds))
    code = "import time\ntime.sleep(float(open(path).read()))\nopen(path).read()"
    args = {
        "tool": "run_code",
        "args": {"code": code, "inputs": {"path": {"$item": "path"}}},
        "over": {"files": "*.txt"},
    }
    runtime, caller = workspace.runtime(read=workspace.data), Caller()
    task = asyncio.create_task(dispatch(runtime, "map", args, caller))
    async with asyncio.timeout(60):
        while not (caller.activity and caller.activity() == "3 of 4 items, 0 failed"):
            await asyncio.sleep(0.02)
    task.cancel()
    await asyncio.wait([task])
    assert len(guests_of()) == 1
    for name in ("1.txt", "3.txt"):
        (workspace.data / name).write_text("0.0")
    reply = await reply_of(workspace.runtime(read=workspace.data), "map", **args)
    assert [row["result"] for row in reply["result"]] == ["0", "0.0", "0", "0.0"]
    assert reply["warnings"] == ["2 items were done by an earlier, interrupted call."]
    assert "warnings" not in await reply_of(runtime, "map", **args)


async def test_the_checks_of_a_call_hold_for_each_item(workspace):
    (workspace.data / "mine.csv").write_text("mine")
    over = {"grid": {"n": ["mine.csv", "a; b"]}}
    assert "--allow shell" in await error_of(
        workspace.runtime(), "map", tool="count_lines", args={"path": N}, over=over
    )
    table = await result_of(workspace.runtime(allow="shell"), "map", tool="count_lines", args={"path": N}, over=over)
    assert [row["error"].partition(":")[0] for row in table] == ["PermissionError", "ShellSyntax"]
    runtime = workspace.runtime(write=workspace.data)
    assert "--allow overwrite" in await error_of(
        runtime, "map", tool="echo", args={"value": N}, over=over, save="mine.csv"
    )
    args = {"path": str(workspace.data / "mine.csv"), "text": N}
    assert "--allow overwrite" in await error_of(runtime, "map", tool="write", args=args, over=over)
    quietly = {"tool": "workbench.write_quietly", "args": {"path": args["path"]}, "over": over}
    assert "--allow overwrite" in await error_of(runtime, "map", **quietly)
    assert (workspace.data / "mine.csv").read_text() == "mine"


async def test_a_wrong_map_is_refused_before_any_item_runs(workspace):
    runtime, add = workspace.runtime(read=workspace.data), {"tool": "add", "args": {"a": N}}
    for args, words in [
        (add | {"over": {"grid": {name: list(range(101)) for name in "nxy"}}}, "at most 1,000,000 items"),
        (add | {"over": {"grid": {"m": [1]}}}, "with one of: m"),
        (add | {"over": {"grid": {"n": []}}}, "no items"),
        (add | {"over": {"files": "*.none"}}, "no file that tools may read matches"),
        (add | {"over": {"rows": "none.csv"}}, "no table file"),
        (add | {"over": {"rows": [1, 2]}}, "For a list of values"),
        (add | {"over": {"columns": 1}}, "`over` is one of"),
        (add | {"over": numbers(1), "save": "out.png"}, "suffixes"),
        (add | {"over": numbers(1), "steps": []}, "either"),
        ({"tool": "map", "over": numbers(1)}, "cannot be one of its steps"),
        ({"tool": "ad", "over": numbers(1)}, "Did you mean add"),
    ]:
        assert words in await error_of(runtime, "map", **args)


async def test_a_cluster_runs_the_items_of_a_session_that_has_no_state(workspace):
    from distributed import LocalCluster

    (workspace.data / "offset.txt").write_text("10")
    code = "open('out.txt', 'w').write(str(n))\nint(open('offset.txt').read()) / n"
    args = {"tool": "run_code", "args": {"code": code, "inputs": {"n": N}}, "over": numbers(4)}
    terms = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    async with LocalCluster(asynchronous=True, **terms) as cluster:
        runtime = workspace.runtime(read=workspace.data, scheduler=cluster.scheduler_address)
        table = await result_of(runtime, "map", **args)
        assert [row["result"] for row in table] == [None, 10, 5, 10 / 3]
        assert [Path(row["files"][0]).read_text() for row in table] == list("0123")
        await result_of(runtime, "set_digits", digits=1)
        assert "in a new session" in await error_of(runtime, "map", **args)
