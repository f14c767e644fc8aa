"""`toolrosella install`: rebuild an exported toolkit, and verify it on this machine."""

import argparse
from typing import TYPE_CHECKING

from toolrosella.cli import Verbs
from toolrosella.cli.converting import add_evidence_flags, evidence_terms, print_failure
from toolrosella.cli.output import add_json_flag, print_json

if TYPE_CHECKING:
    from toolrosella.sharing.bundles.installing import Installation


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("install", help="rebuild a bundle's toolkit from its lock, and verify it here")
    parser.add_argument("bundle", metavar="BUNDLE", help="a file that `toolrosella export` wrote")
    parser.add_argument("--name", help="the toolkit's name here (default: the one it had)")
    parser.add_argument("--force", action="store_true", help="replace a toolkit of that name")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="limit of the rebuild (default: 1800)")
    add_evidence_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.cli.progress import showing_progress
    from toolrosella.sharing.bundles.installing import install
    from toolrosella.toolkit.findings import StageError

    terms = {"name": options.name, "force": options.force, "time_limit": options.timeout} | evidence_terms(options)
    try:
        with showing_progress() as progress:
            done = install(options.bundle, progress=progress, **terms)
    except StageError as error:
        if options.json or not error.problem.log:
            raise
        print_failure(error.problem)
        return 1
    if options.json:
        print_json(done)
    else:
        _print(done)
    return 0


def _print(done: "Installation") -> None:
    from toolrosella.text import clean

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
