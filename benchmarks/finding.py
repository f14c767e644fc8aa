"""The time of a search, and of the gateway's start, with 100,000 tools and with ten.

    python benchmarks/finding.py [--tools N] [--toolkits N]

The tools are made up. Their words come from this interpreter's library and the tasks' questions, at Zipf's frequencies.
"""

import argparse
import itertools
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from toolrosella.search import find_tools
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import FORMAT, Manifest, SourceInfo, Tool
from toolrosella.toolkit.store import Store

TASKS = Path(__file__).parent / "tasks" / "tasks.jsonl"
STARTS = 5
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
OPENING = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tools", type=int, default=100_000)
    parser.add_argument("--toolkits", type=int, default=200)
    options = parser.parse_args()
    questions = [json.loads(line)["question"] for line in TASKS.read_text().splitlines()]
    words = writer(questions)
    with tempfile.TemporaryDirectory() as folder:
        small, large = Store(Path(folder, "small")), Store(Path(folder, "large"))
        fill(small, 1, 10, words)
        fill(large, options.toolkits, options.tools // options.toolkits, words)
        wall, processor = timed(lambda: find_tools("anything", store=large))
        print(
            f"{options.tools:,} tools in {options.toolkits} toolkits, indexed in {wall:.0f} s ({processor:.0f} s CPU)"
        )
        for label, queries in (("three words", [words(3) for _ in range(50)]), ("a task's question", questions)):
            times = [timed(lambda query=query: find_tools(query, store=large)) for query in queries]
            walls, processors = ([1000 * each for each in column] for column in zip(*times, strict=True))
            print(f"search by {label}: {spread(walls)}; CPU {spread(processors)}")
        starts = [[start(store) for store in (small, large)] for _ in range(STARTS)]
        for column, label in enumerate(("to the tool list", "CPU")):
            few, many = (statistics.median(pair[which][column] for pair in starts) for which in (0, 1))
            print(f"gateway start, {label}: {many:.2f} s, against {few:.2f} s with ten tools (ratio {many / few:.2f})")


def writer(questions: list[str]) -> Callable[[int], str]:
    library = (file.read_text(errors="replace") for file in sorted(Path(os.__file__).parent.glob("*.py")))
    counts = Counter(re.findall(r"\b[a-z]{2,}\b", " ".join([*library, *questions * 20]).lower()))
    vocabulary = [word for word, _ in counts.most_common()]
    totals = list(itertools.accumulate(1 / (rank + 5) for rank in range(len(vocabulary))))
    chance = random.Random(0)
    return lambda count: " ".join(chance.choices(vocabulary, cum_weights=totals, k=count))


def fill(store: Store, toolkits: int, size: int, words: Callable[[int], str]) -> None:
    for name in (f"kit{number}" for number in range(toolkits)):
        tools = [
            Tool(
                name=(own := f"{words(2).replace(' ', '_')}_{number}"),
                target=f"{name}.{words(1)}.{own}",
                kind="function",
                worker="python",
                description=words(12),
                documentation=words(80),
                input_schema={"type": "object"},
            )
            for number in range(size)
        ]
        source = SourceInfo(spec=name, kind="folder", key=name, name=name, content_id="0")
        version = store.root / "toolkits" / name / "00000000"
        version.mkdir(parents=True)
        write_json(
            version / "manifest.json", Manifest(format=FORMAT, name=name, source=source, workers={}, tools=tools)
        )
        version.with_name("current").symlink_to(version.name)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def start(store: Store) -> tuple[float, float]:
    """The time until the tools are listed, and the processor time of the server's whole life."""
    command, env = [sys.executable, "-m", "toolrosella", "serve"], os.environ | {"TOOLROSELLA_HOME": str(store.root)}
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        for message in OPENING:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert "result" in json.loads(server.stdout.readline())
        wall = time.perf_counter() - began
    return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


if __name__ == "__main__":
    main()
