"""The command line. It parses and prints, and leaves all work to `api`."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Sequence

from toolrosella import __version__
from toolrosella.cli import verbs
from toolrosella.cli.output import escape_what_cannot_be_printed, print_error
from toolrosella.errors import ToolRosellaError
from toolrosella.interrupts import interrupt_when_terminated

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _leave_ascii()
    escape_what_cannot_be_printed()
    options = _parse(argv)
    interrupt_when_terminated()
    as_json = getattr(options, "json", False)
    try:
        return int(options.run(options))
    except ToolRosellaError as error:
        print_error(error, as_json)
        return error.exit_code
    except BrokenPipeError:
        # The reader has gone, as with `| head`; keep Python from failing again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print_error(ToolRosellaError(f"{error}.", "Check the path, its permissions and the free space."), as_json)
        return 1
    except UnicodeEncodeError as error:
        print_error(_odd_name(error), as_json)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED


def _leave_ascii() -> None:
    """Start again in Python's UTF-8 mode. In ASCII, no argument or file name with an accent could be understood."""
    if sys.getfilesystemencoding() == "ascii":
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _odd_name(error: UnicodeEncodeError) -> ToolRosellaError:
    """What is stored and shared is UTF-8, which cannot hold such a name."""
    before, after = re.split(r'[\n"`]', error.object[: error.start]), re.split(r'[\n"`]', error.object[error.start :])
    around = before[-1][-200:] + after[0][:100]
    name = around.encode(errors="backslashreplace").decode().replace("\\udc", "\\x")
    return ToolRosellaError(
        f"This has bytes that are not {error.encoding.upper()}: {name}",
        "Rename the file or folder, or copy it to a place with a plain name.",
    )


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, extra = parser.parse_known_args(argv)
    # argparse leaves over the `key=value` words that follow a flag.
    if extra and hasattr(options, "pairs") and not any(word.startswith("-") for word in extra):
        options.pairs += extra
    elif extra:
        advice = ". A tool's own options are written key=value." if hasattr(options, "pairs") else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}{advice}")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toolrosella", description="Turn scientific code into verified, sandboxed MCP tools."
    )
    parser.add_argument("--version", action="version", version=f"toolrosella {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(verbs.__path__):
        verb = importlib.import_module(f"{verbs.__name__}.{module.name}")
        own = subparsers.add_parser(module.name, help=verb.__doc__, description=verb.__doc__)
        verb.add_arguments(own)
        own.set_defaults(run=verb.run)
        if module.name != "serve":
            own.add_argument("--json", action="store_true", help="print one JSON value and nothing else")
    return parser
