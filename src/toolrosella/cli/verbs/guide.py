"""Read the authors' tutorials, and see which of their code ran."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.replies import print_guides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a toolkit")
    parser.add_argument("query", nargs="*", metavar="QUERY", help="plain words, or a guide's name; none lists them")
    parser.add_argument("--limit", type=int, default=3, metavar="N", help="how many sections to show (default: 3)")


def run(options: argparse.Namespace) -> int:
    reply = api.guide(options.name, " ".join(options.query), limit=options.limit)
    if options.json:
        print_json(reply)
    else:
        print_guides(reply)
    return 0
