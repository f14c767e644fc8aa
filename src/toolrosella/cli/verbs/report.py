"""Write an HTML page about a toolkit, a batch or the store."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a toolkit (default: the whole store)")
    parser.add_argument("--batch", metavar="LIST", help="the last run of this list, failures included")
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write (default: NAME-report.html)")


def run(options: argparse.Namespace) -> int:
    path = api.report(options.name, batch=options.batch, output=options.output)
    if options.json:
        print_json({"path": path})
    else:
        print(path)
    return 0
