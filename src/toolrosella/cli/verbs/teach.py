"""Trace a few lines of example code, to add or improve tools."""

import argparse
import sys
from pathlib import Path

from toolrosella import api
from toolrosella.cli.converting import add_evidence_flags, evidence_terms
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.errors import UsageError
from toolrosella.text import clean, users_text

_MAX_BYTES = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", metavar="FILE", help="code that uses the library, or - for standard input")
    parser.add_argument("--expose", metavar="FUNCTION", help="make a tool of this function, which the code calls once")
    add_evidence_flags(parser)


def run(options: argparse.Namespace) -> int:
    code, language = _read(options.file), api.language_of(Path(options.file).suffix)
    with showing_progress() as progress:
        lesson = api.teach(
            options.name, code, language=language, expose=options.expose, progress=progress, **evidence_terms(options)
        )
    for problem in lesson.problems:
        print(clean(f"warning: {problem.log or problem.message}", 2000), file=sys.stderr)
    if options.json:
        print_json(lesson)
    else:
        for name, status in lesson.tools.items():
            print(f"{name}: {status}{' (new)' if name in lesson.improved else ''}")
    return 0


def _read(file: str) -> str:
    try:
        with open(0 if file == "-" else file, "rb") as stream:
            return users_text(stream.read(_MAX_BYTES), file)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.", "Give a file of example code.") from None
