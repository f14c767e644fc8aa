"""`toolrosella list`: the toolkits in the store."""

import argparse
import sys

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("list", help="show the toolkits in the store")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.text import clean
    from toolrosella.toolkit.browse import list_toolkits

    toolkits = list_toolkits()
    if options.json:
        print_json(toolkits)
        return 0
    width = max((len(each["name"]) for each in toolkits), default=0)
    for each in toolkits:
        about = each.get("error") or "{verified:>5} verified  {source} {version}".format(**each)
        print(f"{each['name']:<{width}}  {clean(about, 300) if 'error' in each else about.rstrip()}")
    if not toolkits:
        print("The store is empty. Start with `toolrosella convert SOURCE`.", file=sys.stderr)
    return 0
