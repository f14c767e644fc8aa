"""`toolrosella grant`: standing grants for one toolkit."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json
from toolrosella.cli.policy import add_grant_flags, grants_from


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("grant", help="show or save what a toolkit's tools may do")
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("--clear", action="store_true", help="first take back all that was saved")
    add_json_flag(parser)
    add_grant_flags(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.runtime.grants import grant

    saved = grant(options.name, grants_from(options), clear=options.clear)
    kinds = {"read": saved.read, "write": saved.write, "allow": saved.allow, "secrets": saved.secrets}
    if options.json:
        print_json(kinds)
    else:
        lines = [f"{kind}: {', '.join(granted)}" for kind, granted in kinds.items() if granted]
        print("\n".join(lines) or f"{options.name} has no saved grants.")
    return 0
