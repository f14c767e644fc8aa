"""Search the store with a question alone, and see where a tool that does its main work ranks.

    python benchmarks/tasks/by_finding.py [--show] [GROUP ...]

A task's library that is not in the store is converted first. `finding.jsonl` has the questions' right tools.
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

from by_steps import Task, toolkit_for

from toolrosella.search import Hit, find_tools, tools_named
from toolrosella.toolkit.store import Store

FIRST, DEEPEST, WANTED = 5, 50, 18


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", help="tasks, tuning or held (default: all)")
    parser.add_argument("--show", action="store_true", help="print the first results of each search")
    options = parser.parse_args()
    tasks, store = {task["id"]: task for task in read("tasks.jsonl")}, Store.default()
    for source in dict.fromkeys(task["source"] for task in tasks.values()):
        toolkit_for(source)
    found: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for case in read("finding.jsonl"):
        group = "tasks" if case["id"] in tasks else case["id"].partition("-")[0]
        if options.groups and group not in options.groups:
            continue
        hits = find_tools(tasks.get(case["id"], case)["question"], DEEPEST, store=store)
        strict, place = (place_of(paths, hits, store) for paths in (case["main"], case["main"] + case.get("also", [])))
        found[group].append((0 < place <= FIRST, 0 < strict <= FIRST))
        print(f"{case['id']:16}{place or '-':>3}{strict or '-':>3}  {hits[place - 1].target if place else ''}")
        for hit in hits[: FIRST * options.show]:
            print(f"{'':24}{hit.score:6.2f} {hit.target} ({hit.status})")
    for group, marks in found.items():
        either, main_alone = map(sum, zip(*marks, strict=True))
        print(f"{group}: {either} of {len(marks)} in the first {FIRST}; {main_alone} by `main` alone")
    return int("tasks" in found and sum(either for either, _ in found["tasks"]) < WANTED)


def read(name: str) -> list[Task]:
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text().splitlines()]


def place_of(paths: list[str], hits: list[Hit], store: Store) -> int:
    """Counted from 1, or 0 if none of these tools is among the hits."""
    wanted = {hit.tool for path in paths for hit in tools_named(path, store=store)}
    return next((place for place, hit in enumerate(hits, 1) if hit.tool in wanted), 0)


if __name__ == "__main__":
    sys.exit(main())
