"""Look on GitHub for repositories to convert."""

import argparse
import shlex
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.errors import UsageError
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="what the code should do, in plain words")
    parser.add_argument("--model", help="a language model to choose topics and judge (default: keywords alone)")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many to print (default: 10)")


def run(options: argparse.Namespace) -> int:
    if options.limit < 1:
        raise UsageError("--limit must be at least 1.")
    with showing_progress() as progress:
        found = api.search(" ".join(options.query), model=options.model, progress=progress)
    if options.json:
        print_json(found)
    else:
        _show(found, options.limit)
    for note in found.notes:
        print(f"note: {note}", file=sys.stderr)
    return 0


def _show(found: "api.Search", limit: int) -> None:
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


def _marks(repository: "api.Assessment") -> list[str]:
    marks = [f"{repository.stars:,} stars", f"relevance {repository.relevance:g}"]
    if (structure := repository.structure) is None:
        marks.append("not looked into")
    else:
        marks += [f"no {part}" for part in structure.__struct_fields__ if getattr(structure, part) is False]
    states = {"archived": repository.archived, "in the store": repository.toolkit}
    return marks + [state for state, holds in states.items() if holds]
