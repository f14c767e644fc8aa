"""Convert packages, and check sampled tools on changed inputs against direct calls of the library.

    python benchmarks/packages.py [--budget SECONDS] SOURCE ...

Each source is converted anew into a temporary store, so run it twice for a warm package cache.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from toolrosella import sandbox
from toolrosella.adapters.python.rendering import render
from toolrosella.convert.run.compare import difference
from toolrosella.convert.run.replay import in_lanes
from toolrosella.cores import ONE_THREAD
from toolrosella.errors import ToolRosellaError
from toolrosella.runtime import Policy
from toolrosella.toolkit.folder import PACKAGE
from toolrosella.toolkit.model import Step, Witness
from toolrosella.toolkit.store import Store

SAMPLED = 20
# Runs each script in a fork, and describes the last value that it shows.
DIRECT = """
import json, os, signal, sys
sys.path.append(sys.argv[1])
from guests.python.witness import Watch
for name in json.loads(sys.argv[2]):
    __import__(name)
for number, script in enumerate(json.load(open("scripts.json"))):
    if os.fork() == 0:
        try:
            signal.alarm(20)
            shown = []
            exec(script.replace("def show(", "def unused("), {"show": shown.append, "__name__": "__main__"})
            with open(f"{number}.json", "w") as file:
                json.dump(Watch({}).finish(shown[-1])[0], file)
        finally:
            os._exit(0)
    os.wait()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--budget")
    parser.add_argument("--keep", metavar="HOME", help="convert into this store, which should be empty")
    options = parser.parse_args()
    os.environ["TOOLROSELLA_CACHE"] = str(Store.default().cache)
    print("| Source | Verified | Listed | Seconds | Peak MiB | Changed inputs equal |\n|---|---|---|---|---|---|")
    for source in options.sources:
        with tempfile.TemporaryDirectory(dir=Store.default().cache.parent) as temporary:
            home = options.keep or temporary
            conversion, seconds, memory = measured_conversion(source, home, options.budget)
            toolkit = Store(Path(home)).open(conversion["name"])
            tools, (equal, compared) = toolkit.manifest.tools, on_changed_inputs(toolkit)
            verified, listed = sum(tool.verified for tool in tools), sum(tool.listed for tool in tools)
            name = f"{conversion['name']} {toolkit.manifest.source.version}"
            print(f"| {name} | {verified} | {listed} | {seconds:.0f} | {memory >> 20} | {equal} of {compared} |")
            print(conversion["stage_seconds"], file=sys.stderr, flush=True)


def measured_conversion(source, home, budget):
    """The memory is the peak of the whole process tree, with shared pages counted once."""
    command = [sys.executable, "-m", "toolrosella", "convert", source, "--json", *(["--budget", budget] * bool(budget))]
    start, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        env = os.environ | {"TOOLROSELLA_HOME": home}
        process = psutil.Popen(command, env=env, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(True)]))
            time.sleep(0.5)
        output.seek(0)
        return json.load(output), time.monotonic() - start, peak


def changed(value):
    if isinstance(value, dict):
        kept = ("$step", "$kind", "path", "dtype", "shape", "unit", "op")
        return {key: item if key in kept else changed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [changed(item) for item in value]
    if isinstance(value, str):  # a sequence or a formula
        return value + value[:3] if value.isalnum() and len(value) > 2 and value[:3].isupper() else value
    return value * 1.07 if type(value) is float else value + 1 if type(value) is int and value > 1 else value


def cases(toolkit):
    """Each verified tool's example with other inputs, in a seeded order."""
    receipts = {each.target: each for each in toolkit.receipts() if not each.varies and not each.expected.files}
    tools = [tool for tool in toolkit.manifest.tools if tool.verified and tool.target in receipts]
    for tool in random.Random(0).sample(tools, len(tools)):
        receipt = receipts[tool.target]
        steps = [Step(tool=step.tool, args=changed(step.args), name=step.name) for step in receipt.steps]
        with suppress(ToolRosellaError):
            if steps != receipt.steps:
                yield receipt, steps, render(toolkit.manifest, steps)


def direct_results(toolkit, scripts):
    spec = toolkit.manifest.workers["python"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scripts.json").write_text(json.dumps(scripts))
        for entry in [*toolkit.files.iterdir(), *toolkit.source.iterdir()]:
            if entry.name not in spec.config["packages"] and not (folder / entry.name).exists():
                (folder / entry.name).symlink_to(entry)
        command = [toolkit.expand(spec.command[0]), "-c", DIRECT, str(PACKAGE), json.dumps(spec.config["packages"][:1])]
        outcome = sandbox.run(command, sandbox.for_guest(toolkit, spec, folder, env=ONE_THREAD, read=[PACKAGE]))
        if outcome.code:
            sys.exit(f"The direct runs did not start: {outcome.stderr[-2000:]}")
        files = [folder / f"{number}.json" for number in range(len(scripts))]
        return [
            msgspec.json.decode(f.read_bytes(), type=Witness) if f.exists() and f.stat().st_size else None
            for f in files
        ]


def on_changed_inputs(toolkit):
    """Only inputs that the library accepts, and that change its result, are compared."""
    tried = [case for case, _ in zip(cases(toolkit), range(4 * SAMPLED), strict=False)]
    results = zip(tried, direct_results(toolkit, [script for *_, script in tried]), strict=True)
    usable = [(r, steps, d) for (r, steps, _), d in results if d and not d.void and d.value != r.expected.value]
    faults = []

    def job(receipt, steps, direct):
        async def compare(lane):
            served = await lane.replay(steps, 60)
            witness = Witness(value=served.witness.value)
            if fault := served.error or difference(direct, witness, served.result, receipt.rtol):
                faults.append(fault)
                print(f"{receipt.target}: {fault}\n{render(toolkit.manifest, steps)[-2500:]}", file=sys.stderr)

        return compare

    in_lanes(toolkit, toolkit.manifest, Policy(), 1, [job(*case) for case in usable[:SAMPLED]])
    return len(usable[:SAMPLED]) - len(faults), len(usable[:SAMPLED])


if __name__ == "__main__":
    main()
