"""`toolrosella verify`: replay a toolkit's receipts."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.converting import add_evidence_flags, evidence_terms
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("verify", help="replay a toolkit's receipts, and show any result that has drifted")
    parser.add_argument("name", metavar="NAME")
    add_evidence_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.cli.progress import showing_progress
    from toolrosella.convert.verification import verify
    from toolrosella.text import clean

    with showing_progress() as progress:
        found = verify(options.name, progress=progress, **evidence_terms(options))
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
