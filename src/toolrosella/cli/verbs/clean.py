"""`toolrosella clean`: free the disk space that no toolkit uses."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("clean", help="free the cached packages that no toolkit uses")
    parser.add_argument("--dry-run", action="store_true", help="only say how much would be freed")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.convert.cleaning import clean

    freed = clean(dry_run=options.dry_run)
    if options.json:
        print_json(freed)
        return 0
    print(f"{'Would free' if options.dry_run else 'Freed'} {freed.size >> 20:,} MiB in {freed.entries} entries.")
    if freed.busy:
        print(f"Left alone, since a conversion is using it: {', '.join(freed.busy)}.")
    return 0
