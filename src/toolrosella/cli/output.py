"""What every verb prints the same way."""

import argparse
import codecs
import io
import json
import sys

from toolrosella.errors import ToolRosellaError
from toolrosella.text import clean, json_bytes


def add_sandbox_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-sandbox", dest="sandbox", action="store_false", help="run the repository's code with all your rights"
    )


def print_json(value: object) -> None:
    print(json.dumps(json.loads(json_bytes(value, str)), indent=2, ensure_ascii=False))


def print_sections(sections: dict[str, list[str]], most: int = 25) -> None:
    for title, lines in sections.items():
        if lines:
            more = [f"and {len(lines) - most} more; --json has all"] if len(lines) > most else []
            print(f"\n{title}:", *(clean(line, 400) for line in [*lines[:most], *more]), sep="\n  ", flush=True)


def escape_what_cannot_be_printed() -> None:
    """As JSON would, so that JSON stays valid in any locale, and with any bytes in a file's name."""

    def escaped(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return json.dumps(error.object[error.start : error.end])[1:-1], error.end

    codecs.register_error("json_escape", escaped)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="json_escape")


def print_error(error: ToolRosellaError, as_json: bool) -> None:
    if as_json:
        print_json({"error": {"type": type(error).__name__, "message": str(error)}})
    print(clean(f"error: {error.cause}\n{error.next_step}", 8000), file=sys.stderr)
