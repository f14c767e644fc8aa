"""Serve a toolkit's version before again."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def run(options: argparse.Namespace) -> int:
    source = api.rollback(options.name)
    if options.json:
        print_json({"name": options.name, "source": source})
    else:
        version = f" ({clean(source.label, 100)})" if source.label else ""
        print(f"{options.name} serves its version before{version} again. Another rollback undoes that.")
    return 0
