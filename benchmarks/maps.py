"""`map` beside a plain loop in the same process, for quick items and for slow ones, and its memory as items grow.

    python benchmarks/maps.py

It needs the toolkit of `toolrosella convert pypi:molmass`.
"""

import asyncio
import statistics
import time

import psutil

from toolrosella.api import Policy, Store
from toolrosella.runtime import Runtime
from toolrosella.runtime.toolbox import dispatch

SETUP = """
import molmass
def slow(carbons, repeats=1):
    return max(molmass.Formula(f"C{carbons + n}H90N9O9S2").spectrum().mean for n in range(40) for _ in range(repeats))
"""
FORMULAS = [{"formula": f"C{1 + n % 20}H{2 + n % 37}N{1 + n % 3}O{1 + n % 7}"} for n in range(10_000)]
CASES = {
    "10,000 quick items": (
        {"tool": "molmass.analyze", "args": {"formula": {"$item": "formula"}}, "over": {"rows": FORMULAS}},
        {"code": "len([molmass.analyze(row['formula']) for row in rows])", "inputs": {"rows": FORMULAS}},
    ),
    "10,000 very quick items": (
        {"tool": "molmass.from_string", "args": {"formula": {"$item": "formula"}}, "over": {"rows": FORMULAS}},
        {"code": "len([molmass.from_string(row['formula']) for row in rows])", "inputs": {"rows": FORMULAS}},
    ),
    "24 slow items": (
        {
            "tool": "run_code",
            "args": {"code": "slow(n)", "inputs": {"n": {"$item": "n"}}},
            "over": {"grid": {"n": list(range(40, 64))}},
        },
        {"code": "len([slow(n) for n in range(40, 64)])"},
    ),
    "12 slower items": (
        {
            "tool": "run_code",
            "args": {"code": "slow(n, 15)", "inputs": {"n": {"$item": "n"}}},
            "over": {"grid": {"n": list(range(40, 52))}},
        },
        {"code": "len([slow(n, 15) for n in range(40, 52)])"},
    ),
}


async def timed(runtime, tool, args):
    began = time.perf_counter()
    content = (await dispatch(runtime, tool, args)).content
    assert "error" not in content and "warnings" not in content, content
    return time.perf_counter() - began


async def peak_during(work):
    """MiB of the server and all its processes, counting shared pages once."""
    task, peak = asyncio.create_task(work), 0
    while not task.done():
        total = 0
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            try:
                total += process.memory_full_info().pss
            except psutil.Error:
                continue
        peak = max(peak, total)
        await asyncio.wait([task], timeout=0.1)
    task.result()
    return peak >> 20


async def main():
    with Runtime(Store.default().open("molmass"), Policy()) as runtime:
        await timed(runtime, "run_code", {"code": SETUP})
        await timed(runtime, "map", {"tool": "run_code", "args": {"code": "1"}, "over": {"grid": {"n": [1]}}})
        for name, (mapped, looped) in CASES.items():
            runs = [(await timed(runtime, "run_code", looped), await timed(runtime, "map", mapped)) for _ in range(5)]
            loop, ours = map(statistics.median, zip(*runs, strict=True))
            print(f"{name}: loop {loop:.2f} s, map {ours:.2f} s, ratio {ours / loop:.2f}")
        for count in (100, 1000):
            over = {"grid": {"formula": ["C2H6O"] * 100, "repeat": list(range(count))}}
            args = CASES["10,000 very quick items"][0] | {"over": over}
            print(f"{100 * count:,} items: {await peak_during(timed(runtime, 'map', args))} MiB at most")


if __name__ == "__main__":
    asyncio.run(main())
