"""`toolrosella batch`: many conversions."""

import argparse
from typing import TYPE_CHECKING

from toolrosella.cli import Verbs
from toolrosella.cli.converting import add_conversion_flags, conversion_terms
from toolrosella.cli.output import add_json_flag, print_json

if TYPE_CHECKING:
    from toolrosella.toolkit.batches import RowResult
    from toolrosella.toolkit.findings import Conversion


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("batch", help="convert a list of sources; run it again to resume")
    parser.add_argument("list", metavar="LIST", help="one source a line, or a table with a source column")
    parser.add_argument("--jobs", type=int, metavar="N", help="conversions at a time (default: one for two cores)")
    parser.add_argument("--disk", default="20G", metavar="SIZE", help="disk limit of one conversion (default: 20G)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler's address or file, or `local`")
    add_conversion_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.cli.progress import BatchDisplay
    from toolrosella.convert.batch.running import batch
    from toolrosella.packages.indexes import without_credentials
    from toolrosella.runtime.policy import parse_size

    shown = BatchDisplay()

    def done(outcome: "RowResult", count: int, total: int) -> None:
        shown.done(without_credentials(outcome.row.source), _line(outcome.conversion), count, total)

    def progress(source: str, message: str) -> None:
        shown(without_credentials(source), message)

    terms = conversion_terms(options) | {"jobs": options.jobs, "scheduler": options.scheduler}
    with shown.display:
        record = batch(options.list, disk=parse_size(options.disk), progress=progress, done=done, **terms)
    conversions = [outcome.conversion for outcome in record.outcomes]
    failures = [conversion for conversion in conversions if conversion.failure]
    if options.json:
        print_json(conversions)
    else:
        converted = sum(conversion.converted for conversion in conversions)
        print(f"{converted} of {record.total} converted; {len(failures)} gave no working tool.")
        print(f"See each failure's cause with `toolrosella report --batch {options.list}`." if failures else "Done.")
    return 1 if failures else 0


def _line(conversion: "Conversion") -> str:
    name, failure = conversion.name or conversion.source, conversion.failure
    if failure:
        return f"{name}: failed at {failure.stage} ({failure.kind}): {failure.message} {failure.hint}"
    verified = conversion.tools["confirmed"] + conversion.tools["reproduced"]
    return f"{name}: {verified} verified, {conversion.tools['ran']} ran, {conversion.seconds:.0f} s"
