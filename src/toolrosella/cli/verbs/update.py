"""Convert a toolkit's newer source, and show what changed."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_conversion_flags, conversion_terms, print_failure
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.text import clean

_SHOWN = 25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--to", metavar="SOURCE", help="this version of the source (default: the newest)")
    add_conversion_flags(parser)


def run(options: argparse.Namespace) -> int:
    with showing_progress() as progress:
        done = api.update(options.name, source=options.to, progress=progress, **conversion_terms(options))
    if failure := done.conversion.failure:
        print_failure(failure)
    if options.json:
        print_json(done)
    elif not failure:
        _print(done)
    return 1 if failure else 0


def _print(done: "api.Update") -> None:
    print(f"{done.conversion.name} {'is up to date' if done.conversion.unchanged else 'was updated'}.")
    sections = {
        "Versions": [f"{name}: {was or 'none'} -> {now or 'none'}" for name, (was, now) in done.versions.items()],
        "Results that changed": [f"{drift.target}: {drift.difference}" for drift in done.results],
        "Tools removed": done.removed,
        "Tools added": done.added,
        "Tools changed": [f"{target}: {how}" for target, how in done.changed.items()],
    }
    for title, lines in sections.items():
        if lines:
            more = [f"and {len(lines) - _SHOWN} more; --json has all"] if len(lines) > _SHOWN else []
            print(f"\n{title}:", *(clean(line, 400) for line in [*lines[:_SHOWN], *more]), sep="\n  ")
