"""A long random session over MCP, beside one plain Python process that makes the same calls.

    python benchmarks/soak.py [--calls 20000] [--seed 0] [--grant read|write]

Settings, seeds, objects, calls sent together, cancellations, crashes and edits of files are mixed as in the tests. The
exit status is 1 if any answer differs from the plain process's, or if the server's memory keeps growing.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.clients import Bench
from support.oracle import Trial, install_laboratory

TROUBLE = 0.02
MAX_GROWTH = 1.1  # of the last quarter's memory over that of the quarter before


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
    bench, memory, began = Bench(folder), {}, time.monotonic()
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--grant", choices=["read", "write"], default="read")
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not asyncio.run(soak(Path(name).resolve(), parser.parse_args())))
