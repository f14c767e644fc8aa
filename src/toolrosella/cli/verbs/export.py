"""Write a toolkit as a bundle, a Dockerfile, a skill or tool schemas."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.text import clean

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--format",
        default="bundle",
        choices=("bundle", "docker", "mcpb", "skill", "openai", "anthropic"),
        help="(default: bundle, which `toolrosella install` takes)",
    )
    parser.add_argument("-o", "--output", metavar="PATH", help="its path, or a folder to put it in (default: here)")
    parser.add_argument("--force", action="store_true", help="replace an earlier export")
    parser.add_argument(
        "--not-secret", action="append", default=[], metavar="FILE", help="what looks like a password there is none"
    )


def run(options: argparse.Namespace) -> int:
    with showing_progress() as progress:
        done = api.export(
            options.name,
            options.format,
            output=options.output,
            force=options.force,
            not_secret=options.not_secret,
            progress=progress,
        )
    if options.json:
        print_json(done)
        return 0
    if done.format not in ("openai", "anthropic"):
        more = [f"and {len(done.data_files) - _SHOWN} more; --json lists all"] if done.data_files[_SHOWN:] else []
        lines = [
            f"It holds the source (licence: {done.license or 'none found'}). Data files: {len(done.data_files)}.",
            *done.data_files[:_SHOWN],
            *more,
        ]
        print(*(clean(line, 300) for line in lines), sep="\n  ", file=sys.stderr)
    print(done.path)
    return 0
