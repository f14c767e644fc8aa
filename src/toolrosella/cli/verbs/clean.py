"""Free the cached packages that no toolkit uses."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say how much would be freed")


def run(options: argparse.Namespace) -> int:
    freed = api.clean(dry_run=options.dry_run)
    if options.json:
        print_json(freed)
        return 0
    print(f"{'Would free' if options.dry_run else 'Freed'} {freed.size >> 20:,} MiB in {freed.entries} entries.")
    if freed.busy:
        print(f"Left alone, since a conversion is using it: {', '.join(freed.busy)}.")
    return 0
