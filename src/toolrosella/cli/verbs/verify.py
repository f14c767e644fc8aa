"""Replay a toolkit's receipts, and show any result that has drifted."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_evidence_flags, evidence_terms
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    add_evidence_flags(parser, downloads=False)


def run(options: argparse.Namespace) -> int:
    with showing_progress() as progress:
        found = api.verify(options.name, progress=progress, **evidence_terms(options))
    if options.json:
        print_json(found)
    else:
        for drift in found.drifted:
            print(clean(f"{drift.target} ({drift.origin.file}:{drift.origin.line}): {drift.difference}", 1000))
        skipped = f" {found.skipped} more need --network." if found.skipped else ""
        print(f"{found.name}: {found.held} of {found.held + len(found.drifted)} receipts hold.{skipped}")
        if found.outdated:
            print(clean(found.outdated, 2000))
    return 1 if found.drifted or found.outdated else 0
