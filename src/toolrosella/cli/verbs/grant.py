"""Show or save what a toolkit's tools may do."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_grant_flags, grants_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("--clear", action="store_true", help="first take back all that was saved")
    add_grant_flags(parser)


def run(options: argparse.Namespace) -> int:
    saved = api.grant(options.name, grants_from(options), clear=options.clear)
    kinds = {"read": saved.read, "write": saved.write, "allow": saved.allow, "secrets": saved.secrets}
    kinds |= {"hosts": saved.hosts} if saved.hosts else {}
    if options.json:
        print_json(kinds)
    else:
        lines = [f"{kind}: {', '.join(granted)}" for kind, granted in kinds.items() if granted]
        print("\n".join(lines) or f"{options.name} has no saved grants.")
    return 0
