"""Ask the store of TOOLROSELLA_HOME questions that name no function, and see what `find_tools` and `guide` give.

    python benchmarks/tasks/by_science.py [--show] [FILE]

A question of `science.jsonl` has its right tools under `main`, and is left out if its `toolkit` is not in the store. A
guide's section is right if its code calls one of them. A question without `main` is about what no toolkit does.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from toolrosella.search import SearchTable, consult
from toolrosella.toolkit.store import Store

FIRST = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_name("science.jsonl"))
    parser.add_argument("--show", action="store_true", help="print the tools that each search found")
    options, store = parser.parse_args(), Store.default()
    names = {name.lower() for name in store.names()}
    cases = [json.loads(line) for line in options.file.read_text().splitlines()]
    cases = [case for case in cases if "main" not in case or case["toolkit"].lower() in names]
    totals = consult(store, lambda table: sum((marks(table, case, options.show) for case in cases), Counter()))
    print(f"Among {len(names)} toolkits, of {totals['asked']} questions, the first {FIRST} hold:")
    print(f"  a right tool for {totals['tool']}, a right guide for {totals['guide']}, either for {totals['either']}.")
    print(f"  {totals['doubted']} were told that nothing fits, {totals['wrongly']} beside a right tool.")
    print(f"Of {totals['foreign']} foreign questions, {totals['told']} were told so; {totals['empty']} got no tool.")


def marks(table: SearchTable, case: dict, show: bool) -> Counter[str]:
    found = table.search(case["question"], FIRST)
    if "main" in case:
        right = {hit.tool for path in case["main"] for hit in table.named(path)}
        sections = table.search(case["question"], FIRST, guides=True).hits
        called = {f"{hit.toolkit}:{name}" for hit in sections for name in json.loads(hit.description).get("tools", ())}
        tool, guide = any(hit.tool in right for hit in found.hits), bool(called & right)
        holds = {"asked": True, "tool": tool, "guide": guide, "either": tool or guide, "no such tool": not right}
        holds |= {"doubted": not found.fits, "wrongly": tool and not found.fits}
    else:
        holds = {"foreign": True, "told": not found.fits, "empty": not found.hits}
    earned = [mark for mark, is_earned in holds.items() if is_earned]
    print(f"{case['id']:12}{', '.join(earned[1:]):40}{case['question'][:70]}")
    if show:
        print(" " * 12 + " ".join(hit.tool for hit in found.hits))
    return Counter(earned)


if __name__ == "__main__":
    main()
