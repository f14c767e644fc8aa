"""What every verb prints the same way."""

import argparse
import sys

from toolrosella.errors import ToolRosellaError


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


def add_sandbox_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-sandbox", dest="sandbox", action="store_false", help="run the repository's code with all your rights"
    )


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=2).decode())


def print_error(error: ToolRosellaError, as_json: bool) -> None:
    from toolrosella.toolkit.text import clean

    if as_json:
        print_json({"error": {"type": type(error).__name__, "message": str(error)}})
    print(clean(f"error: {error.cause}\n{error.next_step}", 8000), file=sys.stderr)
