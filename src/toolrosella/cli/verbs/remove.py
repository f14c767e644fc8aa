"""Delete a toolkit; the results in its work folders stay."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def run(options: argparse.Namespace) -> int:
    commands = api.remove(options.name)
    if options.json:
        print_json({"removed": options.name} | ({"disconnect": commands} if commands else {}))
        return 0
    print(f"Removed {options.name}.")
    if commands:
        print("MCP clients still have entries for it, which can no longer start. To take them out:")
        print(*(f"  {clean(command, 1000)}" for command in commands), sep="\n")
    return 0
