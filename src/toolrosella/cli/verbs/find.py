"""Search the tools of all toolkits."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.errors import UsageError
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="what the tool should do, in plain words")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many to show (default: 10)")
    parser.add_argument("--toolkit", metavar="NAME", help="search this toolkit only")


def run(options: argparse.Namespace) -> int:
    query = " ".join(options.query)
    if not query.strip():
        raise UsageError("The query is empty.", "Say what the tool should do: toolrosella find 'balance a reaction'.")
    if options.limit < 1:
        raise UsageError("--limit must be at least 1.")
    hits = api.find(query, options.limit, toolkit=options.toolkit, progress=_show)
    if options.json:
        print_json([hit.as_json() for hit in hits])
        return 0
    for hit in hits:
        summary = clean(hit.description.partition("\n")[0], 160)
        print(f"{hit.tool}  ({clean(hit.target, 120)}, {hit.status})\n    {summary}")
    if not hits:
        print("No tool matches. `toolrosella search QUERY` looks for a repository to convert.", file=sys.stderr)
    return 0


def _show(stage: str, message: str) -> None:
    print(f"{stage}: {message}", file=sys.stderr)
