"""Convert a toolkit's newer source, show what changed, and wait for a yes if results or tools have."""

import argparse
import os
import sys
from contextlib import ExitStack

from toolrosella import api
from toolrosella.cli.converting import add_conversion_flags, conversion_terms, print_failure
from toolrosella.cli.output import print_json, print_sections
from toolrosella.cli.progress import showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--to", metavar="SOURCE", help="this version of the source (default: the newest)")
    parser.add_argument("--yes", action="store_true", help="serve the new version even if results or tools changed")
    add_conversion_flags(parser)


def run(options: argparse.Namespace) -> int:
    has_asked = False

    def ask(found: "api.Update") -> bool:
        nonlocal has_asked
        has_asked = True
        display.close()
        _print_changes(found)
        print("\nServe this version? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    with ExitStack() as display:
        progress = display.enter_context(showing_progress())
        yes = options.yes or (ask if os.isatty(0) and not options.json else False)
        done = api.update(options.name, source=options.to, yes=yes, progress=progress, **conversion_terms(options))
    if failure := done.conversion.failure:
        print_failure(failure)
    if options.json:
        print_json(done)
    elif not failure:
        if not has_asked:
            _print_changes(done)
        print(_outcome(done))
    return 0 if done.live or done.conversion.unchanged else 1


def _print_changes(found: "api.Update") -> None:
    print_sections(
        {
            "Versions": [f"{name}: {was or 'none'} -> {now or 'none'}" for name, (was, now) in found.versions.items()],
            "Examples that now fail": [f"{each.where}: {each.message}" for each in found.failing],
            "Results that changed": [f"{drift.target}: {drift.difference}" for drift in found.results],
            "Tools removed": found.removed,
            "Tools added": found.added,
            "Tools changed": [f"{target}: {how}" for target, how in found.changed.items()],
        }
    )


def _outcome(done: "api.Update") -> str:
    name = done.conversion.name
    if done.conversion.unchanged:
        return f"{name} is up to date."
    if done.live:
        return f"\n{name} was updated. `toolrosella rollback {name}` returns to the version before."
    return f"\n{name} still serves the earlier version. To serve this one, run the same command with --yes."
