"""`toolrosella search`: repositories on GitHub that are worth converting."""

import argparse
import shlex
import sys
from typing import TYPE_CHECKING

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json
from toolrosella.errors import UsageError

if TYPE_CHECKING:
    from toolrosella.discover import Assessment, Search


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("search", help="look on GitHub for repositories to convert")
    parser.add_argument("query", nargs="+", metavar="QUERY", help="what the code should do, in plain words")
    parser.add_argument("--model", help="a language model to choose topics and judge (default: keywords alone)")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many to print (default: 10)")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.cli.progress import showing_progress
    from toolrosella.discover import search

    if options.limit < 1:
        raise UsageError("--limit must be at least 1.")
    with showing_progress() as progress:
        found = search(" ".join(options.query), model=options.model, progress=progress)
    if options.json:
        print_json(found)
    else:
        _show(found, options.limit)
    for note in found.notes:
        print(f"note: {note}", file=sys.stderr)
    return 0


def _show(found: "Search", limit: int) -> None:
    from toolrosella.text import clean

    if found.tools:
        print("Already in the store:")
    for tool in found.tools:
        summary = clean(tool["description"].partition("\n")[0], 120)
        print(f"  {tool['tool']}  ({tool['status']})  {summary}")
    if found.repositories:
        print(f"On GitHub, by the topics {', '.join(found.topics)}:")
    for repository in found.repositories[:limit]:
        print(f"  {repository.name}  ({', '.join(_marks(repository))})")
        print(f"      {clean(repository.reason or repository.description, 160)}")
    for choice in found.chosen:
        print(f"For {clean('; '.join(choice.tasks), 120)!r}:\n  toolrosella convert {shlex.quote(choice.source)}")
        if choice.alternatives:
            print(f"  or else {', '.join(choice.alternatives)}")


def _marks(repository: "Assessment") -> list[str]:
    marks = [f"{repository.stars:,} stars", f"relevance {repository.relevance:g}"]
    if (structure := repository.structure) is None:
        marks.append("not looked into")
    else:
        marks += [f"no {part}" for part in structure.__struct_fields__ if getattr(structure, part) is False]
    return marks + ["archived"] * repository.archived + ["in the store"] * bool(repository.toolkit)
