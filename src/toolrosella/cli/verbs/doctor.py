"""Try each protection with a canary, and show what this machine can do."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none but --json."""


def run(options: argparse.Namespace) -> int:
    checkup = api.doctor(progress=lambda stage, message: print(f"{message}…", file=sys.stderr))
    if options.json:
        print_json(checkup)
    else:
        _print_machine(checkup)
        _print_trials(checkup.backends)
        print("", *checkup.problems or ["Ready."], sep="\n")
    return 0 if checkup.ok else 1


def _print_machine(checkup: "api.Checkup") -> None:
    found = [name for name, path in checkup.programs.items() if path]
    absent = [name for name in checkup.programs if name not in found]
    facts = {
        "System": f"{checkup.system}, Python {checkup.python}",
        "Resources": f"{checkup.cores} cores, {checkup.memory / 2**30:.1f} GiB of memory",
        "Store": f"{checkup.store} ({checkup.free_space / 2**30:.1f} GiB free)",
        "Indexes": ", ".join(checkup.indexes) or "none",
        "Programs": ", ".join(found) + (f" (optional, not found: {', '.join(absent)})" if absent else ""),
        "Sandbox": checkup.sandbox or "none",
    }
    for label, fact in facts.items():
        print(f"{label:<10} {fact}")


def _print_trials(trials: "list[api.BackendCheck]") -> None:
    tried = [trial for trial in trials if trial.protections]
    if tried:
        print("\n" + "".join(f"{trial.name:<14}" for trial in tried).rstrip())
    for row in zip(*(trial.protections for trial in tried), strict=True):
        print("".join(f"{'holds' if protection.holds else 'OPEN':<14}" for protection in row) + row[0].claim)
    for trial in trials:
        if trial.obstacle:
            print(f"\n{trial.name} cannot be used: {trial.obstacle}")
