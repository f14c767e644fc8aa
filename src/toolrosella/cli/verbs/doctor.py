"""`toolrosella doctor`: what this machine can do, and which protections hold on it."""

import argparse
import sys
from typing import TYPE_CHECKING

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json

if TYPE_CHECKING:
    from toolrosella.packages.doctor import BackendCheck, Checkup


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("doctor", help="try each protection with a canary, and show what this machine can do")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.packages.doctor import doctor

    checkup = doctor(progress=lambda stage, message: print(f"{message}…", file=sys.stderr))
    if options.json:
        print_json(checkup)
    else:
        _print_machine(checkup)
        _print_trials(checkup.backends)
        print("", *checkup.problems or ["Ready."], sep="\n")
    return 0 if checkup.ok else 1


def _print_machine(checkup: "Checkup") -> None:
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


def _print_trials(trials: "list[BackendCheck]") -> None:
    tried = [trial for trial in trials if trial.protections]
    if tried:
        print("\n" + "".join(f"{trial.name:<14}" for trial in tried).rstrip())
    for row in zip(*(trial.protections for trial in tried), strict=True):
        print("".join(f"{'holds' if protection.holds else 'OPEN':<14}" for protection in row) + row[0].claim)
    for trial in trials:
        if trial.obstacle:
            print(f"\n{trial.name} cannot be used: {trial.obstacle}")
