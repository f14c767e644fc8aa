"""`toolrosella tools`: what a toolkit offers."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("tools", help="show a toolkit's tools, best first")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--all", action="store_true", help="add the tools that are not listed")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.toolkit.browse import tools
    from toolrosella.toolkit.text import clean

    shown = tools(options.name, all=options.all)
    if options.json:
        print_json(shown)
        return 0
    for tool in shown:
        print(
            f"{tool['name']}  ({clean(tool['target'], 120)}, {tool['status']}, {tool['held']} of {tool['tried']} held)"
        )
        print("    " + clean(tool["description"].partition("\n")[0], 160))
        if tool["reason"]:
            print("    " + clean(tool["reason"].partition("\n")[0], 200))
    return 0
