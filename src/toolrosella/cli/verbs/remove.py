"""`toolrosella remove`: delete a toolkit."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("remove", help="delete a toolkit; the results in its work folders stay")
    parser.add_argument("name", metavar="NAME")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.sharing.clients.leftovers import disconnecting_commands
    from toolrosella.text import clean
    from toolrosella.toolkit.browse import remove
    from toolrosella.toolkit.store import Store

    remove(options.name)
    commands = list(disconnecting_commands(options.name, Store.default()))
    if options.json:
        print_json({"removed": options.name} | ({"disconnect": commands} if commands else {}))
        return 0
    print(f"Removed {options.name}.")
    if commands:
        print("MCP clients still have entries for it, which can no longer start. To take them out:")
        print(*(f"  {clean(command, 1000)}" for command in commands), sep="\n")
    return 0
