"""Show the toolkits in the store."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none but --json."""


def run(options: argparse.Namespace) -> int:
    toolkits = api.list_toolkits()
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
