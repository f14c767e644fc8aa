"""A long random session over MCP, beside one plain Python process that makes the same calls.

    python benchmarks/soak.py [--calls 20000] [--seed 0] [--grant read|write]
    python benchmarks/soak.py --users 10 [--calls 2700] [--pause 0.5]

Settings, seeds, objects, calls sent together, cancellations, crashes and edits of files are mixed as in the tests. The
exit status is 1 if any answer differs from the plain process's, or if the server's memory keeps growing.

With --users, they share a lab server over HTTP, and one of them runs a job that takes all the processes and memory that
it may. The status is then 1 for a wrong answer, a file or handle that crosses, or a median call that is too slow.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.clients import Workspace
from support.lab import Lab
from support.oracle import Trial, install_laboratory

from toolrosella import api
from toolrosella.server.shapes import reply_in

TROUBLE = 0.02
MAX_GROWTH = 1.1  # of the last quarter's memory over that of the quarter before
MAX_SLOWDOWN = 3
CALLS_ALONE = 100
GREEDY = """
import os
for _ in range({processes} - 8):
    if os.fork() == 0:
        while True: pass
held = b"x" * int({memory} * 0.5)  # the processes take much of the rest
while True: pass
"""


async def watch(trial, calls, memory):
    """Notes the server's memory in each quarter."""
    server = next(child for child in psutil.Process().children() if "serve" in child.cmdline())
    while True:
        done = trial.outcomes.total()
        if (quarter := min(4 * done // calls, 3)) not in memory:
            print(f"{done:,} of {calls:,} calls", file=sys.stderr)
        memory.setdefault(quarter, []).append(server.memory_info().rss / 2**20)
        await asyncio.sleep(0.25)


async def soak(folder, options):
    bench, memory, began = Workspace(folder), {}, time.monotonic()
    install_laboratory(bench.store)
    async with bench.stdio(f"--{options.grant}", bench.data, name="laboratory") as client:
        trial = Trial(client, bench.data, folder / "twin", options.seed, TROUBLE)
        watching = asyncio.create_task(watch(trial, options.calls, memory))
        await trial.run(options.calls)
        watching.cancel()
    quarters = [statistics.median(sizes) for sizes in memory.values()]
    print(f"{trial.outcomes.total():,} calls in {time.monotonic() - began:.0f} s")
    for counts in (trial.troubles, trial.outcomes):
        print(", ".join(f"{count:,} {kind}" for kind, count in counts.most_common()))
    print("The server's MiB in each quarter:", ", ".join(f"{size:.0f}" for size in quarters))
    print(*trial.faults[:20], sep="\n")
    return not trial.faults and quarters[-1] <= MAX_GROWTH * quarters[-2]


async def ask(client, tool, /, **args):
    return reply_in(await client.call_tool("call_tool", {"tool": tool, "args": args}))


async def crossings(lab, trials, clients):
    """Each user's files and a fresh handle, tried by their owner and by all the others."""
    faults, tries = [], 0
    for owner, trial in trials.items():
        await ask(clients[owner], "laboratory.weight", mass=1)  # it hears of a last loss
        handle = (await ask(clients[owner], "laboratory.Tank", volume=1))["handle"]
        (file,) = (await ask(clients[owner], "laboratory.write_weight", mass=1, out="own.txt"))["files"]
        faults += [f"{owner} was given {each}" for each in trial.files if f"/users/{owner}-" not in each]
        for name, client in clients.items():
            await ask(client, "laboratory.weight", mass=1)
            async with lab.http(name) as http:
                reached = {
                    "handle": "result" in await ask(client, "inspect", handle=handle),
                    "file, by a tool": "result" in await ask(client, "laboratory.file_sum", path=file),
                    "file, by download": (await http.get(f"/files{file}")).status_code == 200,
                }
            tries += len(reached) if name != owner else 0
            faults += [f"{name} and {owner}'s {what}: {has}" for what, has in reached.items() if has != (name == owner)]
    return faults, tries


async def soak_of_a_lab(folder, options):
    lab, names = Lab(Workspace(folder)), [f"user{number}" for number in range(options.users - 1)]
    install_laboratory(store := lab.workspace.store)
    greedy = {
        "processes": options.processes,
        "memory": options.memory or f"{psutil.virtual_memory().total // 4 >> 20}M",
    }
    for name in ("alone", *names, "greedy"):
        lab.add(name, **(greedy if name == "greedy" else {}))
    async with AsyncExitStack() as stack:
        server, clients, trials = psutil.Process(stack.enter_context(lab.serving("laboratory")).server.pid), {}, {}
        for seed, (name, user) in enumerate(api.users(lab.file).items(), options.seed):
            clients[name] = await stack.enter_async_context(lab.client(name))
            await ask(clients[name], "laboratory.weight", mass=1)
            own = max(server.children(), key=lambda child: child.create_time()).pid
            uploads = api.Store(store.root, f"{name}-{user.id}").own / "uploads"
            trials[name] = Trial(clients[name], uploads, folder / name, seed, TROUBLE, server=own, pause=options.pause)
        del trials["greedy"]
        print("One user alone", file=sys.stderr)
        await (alone := trials.pop("alone")).run(CALLS_ALONE)
        code = GREEDY.format(processes=options.processes, memory=api.parse_size(greedy["memory"]))
        job = (await ask(clients["greedy"], "run_code", code=code))["job"]
        print(f"{options.users} users", file=sys.stderr)
        await asyncio.gather(*(trial.run(options.calls // len(names)) for trial in trials.values()))
        taken = len(psutil.Process(own).children(recursive=True))
        if (ended := await ask(clients["greedy"], "job", id=job)).get("job") != job:
            sys.exit(f"The greedy job did not last: {ended}")
        faults, tries = await crossings(lab, trials, {name: clients[name] for name in names})
    outcomes = sum((trial.outcomes for trial in trials.values()), Counter())
    faults += [fault for trial in (alone, *trials.values()) for fault in trial.faults]
    medians = [statistics.median(trial.seconds) * 1000 for trial in (alone, *trials.values())]
    together = statistics.median(seconds for trial in trials.values() for seconds in trial.seconds) * 1000
    print(f"{outcomes.total():,} calls beside a job of {taken} processes:", dict(outcomes.most_common()))
    print(f"{tries} tries at another user's handle or file. Faults: {len(faults)}", *faults[:20], sep="\n")
    print(f"Median call: {medians[0]:.1f} ms alone, {together:.1f} ms together ({together / medians[0]:.2f} times);")
    print(f"the slowest user's, {max(medians[1:]):.1f} ms. The target is {MAX_SLOWDOWN} times.")
    return not faults and together <= MAX_SLOWDOWN * medians[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, help="in all (default: 20,000, or 300 for each of the users)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--grant", choices=["read", "write"], default="read")
    parser.add_argument("--users", type=int, default=1)
    parser.add_argument("--pause", type=float, default=0.5, help="a user's mean seconds between moves")
    parser.add_argument("--processes", type=int, default=api.Policy().processes, help="the greedy user's limit")
    parser.add_argument("--memory", help="the greedy user's limit (default: a quarter of the machine's)")
    options = parser.parse_args()
    options.calls = options.calls or (20_000 if options.users == 1 else 300 * (options.users - 1))
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not asyncio.run((soak if options.users == 1 else soak_of_a_lab)(Path(name).resolve(), options)))
