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
    from toolrosella.toolkit.browse import remove

    remove(options.name)
    if options.json:
        print_json({"removed": options.name})
    else:
        print(f"Removed {options.name}.")
    return 0
