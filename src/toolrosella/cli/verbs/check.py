"""Check a working tree's tools and results against its toolrosella.lock."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_conversion_flags, conversion_terms, print_failure
from toolrosella.cli.output import print_json, print_sections
from toolrosella.cli.progress import showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="the repository (default: this folder)"
    )
    parser.add_argument("--record", action="store_true", help="write toolrosella.lock, unless an example fails")
    add_conversion_flags(parser)


def run(options: argparse.Namespace) -> int:
    with showing_progress() as progress:
        found = api.check(options.folder, record=options.record, progress=progress, **conversion_terms(options))
    if found.failure:
        print_failure(found.failure)
    if options.json:
        print_json(found)
    elif not found.failure:
        failing = [f"{each.where}: {each.message}" for each in found.failing]
        print_sections({"Examples that fail": failing, "Tools": found.tools, "Results": found.results})
        print(_outcome(found))
    return 0 if found.ok else 1


def _outcome(found: "api.Check") -> str:
    if found.failing:
        return "\nMend those examples, or leave their files out with the hint `skip`. Then `--record` what you meant."
    if found.recorded:
        return f"\nRecorded {found.summary} in {found.lock}. Commit it."
    if found.ok:
        return f"{found.summary} are as recorded."
    return "\nIf these changes are meant, record them: `toolrosella check --record`."
