"""Turn a repository or package into verified tools."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.converting import add_conversion_flags, conversion_terms, print_conversion, print_failure
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a folder, a git URL (@ref optional), owner/repo, an archive, pypi:NAME[==VERSION] or conda:NAME",
    )
    parser.add_argument("--name", help="the toolkit's name (default: the source's)")
    parser.add_argument("--hints", metavar="FILE", help="a TOML file that steers the conversion")
    parser.add_argument(
        "--with",
        dest="together_with",
        action="extend",
        nargs="+",
        default=[],
        metavar="PACKAGE",
        help="more Python or R libraries for its environment, which code can then import",
    )
    parser.add_argument("--force", action="store_true", help="convert again even if nothing has changed")
    add_conversion_flags(parser)


def run(options: argparse.Namespace) -> int:
    terms = conversion_terms(options) | {"name": options.name, "hints": options.hints, "force": options.force}
    while True:
        with showing_progress() as progress:
            conversion = api.convert(options.source, together_with=options.together_with, progress=progress, **terms)
        if options.json or not _grants_hosts(conversion):
            break
        terms["hosts"] = [*terms.get("hosts", ()), *conversion.hosts_asked]
    if conversion.failure:
        print_failure(conversion.failure)
        if conversion.hosts_asked:
            print(f"Its examples asked for {', '.join(conversion.hosts_asked)}.", file=sys.stderr)
    if options.json:
        print_json(conversion)
    elif not conversion.failure:
        print_conversion(conversion)
    return 1 if conversion.failure else 0


def _grants_hosts(conversion: "api.Conversion") -> bool:
    """The user is asked only at a terminal, and only if a main tool may have gone unproved for want of them."""
    statuses = conversion.headline.values()
    is_proved = conversion.converted and all(status in ("confirmed", "reproduced") for status in statuses)
    if (
        is_proved
        or conversion.unchanged
        or not conversion.hosts_asked
        or not (sys.stdin.isatty() and sys.stderr.isatty())
    ):
        return False
    hosts = ", ".join(conversion.hosts_asked)
    print(
        f"Its examples asked for {hosts}. Allow just that, and convert again? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    return sys.stdin.readline().strip().lower() in ("y", "yes")
