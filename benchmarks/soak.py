"""Many clients on one HTTP server, while its workers are killed at random.

    python benchmarks/soak.py [--calls 20000] [--clients 16]

It serves the tests' workbench fixture. Half of the clients speak each protocol revision. Each checks every answer
against its own arithmetic, also on objects that live through the kills. A call may fail only as one whose worker was
killed. The exit status is 1 for any other failure, a wrong or missing answer, or memory that keeps growing.
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import mcp
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.clients import REVISIONS, Bench
from support.workbench import guests_of

ANSWER_SECONDS = 30
MAX_GROWTH = 1.1  # of the last quarter's memory over that of the quarter before
RIGHT, KILLED = "right", "failed as WorkerCrashed"


class Scientist:
    """Makes tallies, adds to them, and does sums in between."""

    def __init__(self, client, seed, outcomes):
        self.client, self.chance, self.outcomes = client, random.Random(seed), outcomes
        self.tally, self.total = None, 0

    async def act(self):
        number, choice = self.chance.randrange(10**9), self.chance.random()
        if self.tally is None or choice < 0.3:
            if reply := await self.call("tally", {"total": number}, {"total": number}):
                self.tally, self.total = reply["handle"], number
        elif choice < 0.65:
            if await self.call("tally_add", {"self": self.tally, "amount": number}, self.total + number):
                self.total += number
        else:
            await self.call("add", {"a": number, "b": 0.5}, number + 0.5)

    async def call(self, tool, args, expected):
        try:
            reply = (await self.client.call_tool(tool, args, ANSWER_SECONDS)).structured_content
        except mcp.MCPError:
            self.outcomes["unanswered"] += 1
            return None
        if "error" in reply:
            self.outcomes[f"failed as {reply['error']['type']}"] += 1
            return None
        result = reply["result"]["value"] if tool == "tally" else reply["result"]
        self.outcomes[RIGHT if result == expected else "wrong"] += 1
        return reply


async def work(url, number, calls, outcomes):
    async with mcp.Client(url, mode=REVISIONS[number % 2]) as client:
        scientist = Scientist(client, number, outcomes)
        for _ in range(calls):
            await scientist.act()


async def harass(server, outcomes, kills, memory, calls):
    """Kill a worker about every 400 calls, and note the memory of the server with its workers in each quarter."""
    chance, next_kill = random.Random(0), 200
    while True:
        await asyncio.sleep(0.25)
        done = outcomes.total()
        with suppress(psutil.Error, IndexError):
            workers = guests_of(server.pid)
            sizes = server.memory_info().rss, sum(worker.memory_info().rss for worker in workers)
            if (quarter := min(4 * done // calls, 3)) == len(memory):
                print(f"{done:,} of {calls:,} calls", file=sys.stderr)
            memory.setdefault(quarter, []).append(sizes)
            if done >= next_kill:
                chance.choice(workers).kill()
                kills.append(done)
                next_kill = done + chance.randrange(800)


async def soak(url, server, options):
    outcomes, kills, memory, began = Counter(), [], {}, time.monotonic()
    each = options.calls // options.clients
    harassing = asyncio.create_task(harass(server, outcomes, kills, memory, each * options.clients))
    await asyncio.gather(*(work(url, number, each, outcomes) for number in range(options.clients)))
    harassing.cancel()
    seconds = time.monotonic() - began
    print(f"{outcomes.total():,} calls from {options.clients} clients in {seconds:.0f} s; {len(kills)} workers killed")
    print(", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common()))
    quarters = [[statistics.median(part) / 2**20 for part in zip(*sizes, strict=True)] for sizes in memory.values()]
    print("MiB in each quarter (server + workers):", ", ".join(f"{own:.1f} + {theirs:.1f}" for own, theirs in quarters))
    flat = quarters[-1][0] <= MAX_GROWTH * quarters[-2][0]
    return flat and set(outcomes) <= {RIGHT, KILLED} and outcomes[KILLED] <= len(kills)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Bench(Path(folder)).http("--rate", "inf") as url:
        (server,) = psutil.Process().children()
        sys.exit(not asyncio.run(soak(url, server, options)))
