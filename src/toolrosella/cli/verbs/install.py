"""Rebuild a bundle's toolkit from its lock, and verify it here."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_evidence_flags, evidence_terms, print_failure
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="a file that `toolrosella export` wrote")
    parser.add_argument("--name", help="the toolkit's name here (default: the one it had)")
    parser.add_argument("--force", action="store_true", help="replace a toolkit of that name")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="limit of the rebuild (default: 1800)")
    add_evidence_flags(parser)


def run(options: argparse.Namespace) -> int:
    terms = {"name": options.name, "force": options.force, "time_limit": options.timeout} | evidence_terms(options)
    try:
        with showing_progress() as progress:
            done = api.install(options.bundle, progress=progress, **terms)
    except api.StageError as error:
        if options.json or not error.problem.log:
            raise
        print_failure(error.problem)
        return 1
    if options.json:
        print_json(done)
    else:
        _print(done)
    return 0


def _print(done: "api.Installation") -> None:
    counts = ", ".join(f"{count} {status}" for status, count in done.tools.items() if count)
    if done.unchanged:
        print(f"{done.name} was installed from this bundle already ({counts}).")
        return
    for package, (there, here) in done.versions.items():
        print(clean(f"{package} is {here or 'absent'} here, and was {there or 'absent'}.", 300))
    for drift in done.drifted:
        print(clean(f"No longer verified: {drift.target}: {drift.difference}", 1000))
    skipped = f" {done.skipped} more need --network, and were not replayed." if done.skipped else ""
    print(
        f"{done.name} is installed ({counts}). {done.held} of {done.held + len(done.drifted)} receipts hold.{skipped}"
    )
