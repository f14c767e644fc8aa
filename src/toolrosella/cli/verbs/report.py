"""`toolrosella report`: an HTML page."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("report", help="write an HTML page about a toolkit, a batch or the store")
    parser.add_argument("name", nargs="?", metavar="NAME", help="a toolkit (default: the whole store)")
    parser.add_argument("--batch", metavar="LIST", help="the last run of this list, failures included")
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write (default: NAME-report.html)")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.sharing.report import report

    path = report(options.name, batch=options.batch, output=options.output)
    if options.json:
        print_json({"path": path})
    else:
        print(path)
    return 0
