"""Convert a list of sources; run it again to resume."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_conversion_flags, conversion_terms
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import BatchDisplay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("list", metavar="LIST", help="one source a line, or a table with a source column")
    parser.add_argument("--jobs", type=int, metavar="N", help="conversions at a time (default: one for two cores)")
    parser.add_argument("--disk", default="20G", metavar="SIZE", help="disk limit of one conversion (default: 20G)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler's address or file, or `local`")
    add_conversion_flags(parser)


def run(options: argparse.Namespace) -> int:
    shown = BatchDisplay()

    def done(outcome: "api.RowResult", count: int, total: int) -> None:
        shown.done(api.without_credentials(outcome.row.source), _line(outcome.conversion), count, total)

    def progress(source: str, message: str) -> None:
        shown(api.without_credentials(source), message)

    terms = conversion_terms(options) | {"jobs": options.jobs, "scheduler": options.scheduler}
    with shown.display:
        record = api.batch(options.list, disk=api.parse_size(options.disk), progress=progress, done=done, **terms)
    conversions = [outcome.conversion for outcome in record.outcomes]
    failures = [conversion for conversion in conversions if conversion.failure]
    if options.json:
        print_json(conversions)
    else:
        converted = sum(conversion.converted for conversion in conversions)
        print(f"{converted} of {record.total} converted; {len(failures)} gave no working tool.")
        print(f"See each failure's cause with `toolrosella report --batch {options.list}`." if failures else "Done.")
    return 1 if failures else 0


def _line(conversion: "api.Conversion") -> str:
    name, failure = conversion.name or conversion.source, conversion.failure
    if failure:
        return f"{name}: failed at {failure.stage} ({failure.kind}): {failure.message} {failure.hint}"
    verified = conversion.tools["confirmed"] + conversion.tools["reproduced"]
    return f"{name}: {verified} verified, {conversion.tools['ran']} ran, {conversion.seconds:.0f} s"
