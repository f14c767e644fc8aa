"""A conversion's time beside its floor: installing the same lock, and running the same evidence untraced.

    python benchmarks/floor.py SOURCE ...

Each is converted anew just before its floor, so run it twice for a warm package cache. The floor runs each file that
the conversion ran with pytest, doctest or Python alone, on as many cores, and allows a file LONGEST seconds. It leaves
out notebooks and code blocks that are not doctests.
"""

import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from toolrosella import sandbox
from toolrosella.adapters.python.environment import restore
from toolrosella.api import convert
from toolrosella.convert.environment import built
from toolrosella.convert.findings_cache import cached_findings
from toolrosella.cores import ONE_THREAD
from toolrosella.evidence.runner import copy_source
from toolrosella.sharing.report.tallies import seconds
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.store import Store

LONGEST = 4  # about the most that a conversion gives one file of a large library


def arguments(evidence):
    if evidence.kind == "test":
        return ["-m", "pytest", "-q", "-o", "addopts=", "--import-mode=importlib", evidence.file]
    if evidence.kind == "doctest" and evidence.module:
        return [
            "-c",
            "import doctest, importlib, sys; doctest.testmod(importlib.import_module(sys.argv[1]))",
            evidence.module,
        ]
    return [evidence.file] if evidence.file.endswith(".py") else ["-m", "doctest", evidence.file]


def floor(store, toolkit):
    found = cached_findings(toolkit)[0]
    ran = [each for each in found.report.evidence if each.file in found.observation.ran and each.kind != "notebook"]
    with store.scratch() as scratch:
        copy = Toolkit(scratch / "toolkit", toolkit.home)
        copy_source(toolkit.source, copy.source)
        for lock in toolkit.folder.glob("python*.*"):
            (copy.folder / lock.name).write_bytes(lock.read_bytes())
        context = Context(copy, toolkit.manifest.source, scratch, store.cache, time.monotonic() + 600)
        start = time.monotonic()
        environment = built(context, found.report, toolkit.hints(), restore(context))
        spec = environment.workers["python"]

        def run(evidence):
            terms = {"write": [copy.folder / "bytecode"], "env": ONE_THREAD | {"PYTHONSAFEPATH": "1"}}
            command = [copy.expand(spec.command[0]), *arguments(evidence)]
            sandbox.run(command, sandbox.for_conversion(context, spec, copy.source, LONGEST, **terms))

        with ThreadPoolExecutor(context.cores) as pool:
            list(pool.map(run, ran))
        return time.monotonic() - start


def main():
    os.environ["TOOLROSELLA_CACHE"] = str(Store.default().cache)
    ratios = []
    for source in sys.argv[1:]:
        with Store.default().scratch() as root:
            store = Store(root / "store")
            toolkit = store.open(name := convert(source, store=store).name)
            took, least = seconds(toolkit.conversion()), floor(store, toolkit)
        ratios.append(took / least)
        print(f"{name:24} conversion {took:5.1f} s  floor {least:5.1f} s  ratio {ratios[-1]:.2f}", flush=True)
    print(f"median ratio {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
