"""The policy flags that `call`, `run`, `exec`, `serve` and `ask` share, and asking the user at the terminal."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from toolrosella import api
from toolrosella.cli.output import add_sandbox_flag
from toolrosella.errors import UsageError


def add_grant_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("grants (each may be repeated)")
    for flag, metavar, text in (
        ("--read", "DIR", "let tools read this folder"),
        ("--write", "DIR", "let tools read and write this folder"),
        ("--host", "HOST", "let tools reach this host, over HTTP and HTTPS"),
        ("--allow", "RISK", "do not ask before: shell, eval, code, overwrite, large, convert or teach"),
        ("--secret", "NAME", "pass this environment variable to tools"),
    ):
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    group.add_argument("--network", action="store_true", help="let tools use the network")


def add_policy_flags(parser: argparse.ArgumentParser) -> None:
    add_grant_flags(parser)
    limits = parser.add_argument_group("limits")
    limits.add_argument("--timeout", type=float, metavar="SECONDS", help="time for one call (default: 3600)")
    limits.add_argument("--cpu", type=float, metavar="SECONDS", help="processor time for one call (default: no limit)")
    limits.add_argument("--memory", metavar="SIZE", help="for a worker and its children (default: 3/4 of all)")
    limits.add_argument("--processes", type=int, metavar="N", help="for a worker and its children (default: 512)")
    limits.add_argument("--file-size", metavar="SIZE", help="for each file written (default: 32G)")
    parser.add_argument("--work", type=Path, metavar="DIR", help="the work folder (default: a new one in the store)")
    parser.add_argument("--no-journal", dest="journal", action="store_false", help="keep no record of the calls")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run the items of a map on this Dask cluster, or `local`"
    )
    parser.add_argument("--no-code", dest="code", action="store_false", help="take run_code away")
    add_sandbox_flag(parser)


def grants_from(options: argparse.Namespace) -> "api.Policy":
    return api.Policy(
        read=_places("--read", options.read),
        write=_places("--write", options.write),
        network=options.network,
        hosts=tuple(options.host),
        allow=frozenset(risk.strip() for risks in options.allow for risk in risks.split(",")),
        secrets=tuple(options.secret),
    )


def policy_from(options: argparse.Namespace) -> "api.Policy":
    from dataclasses import replace

    terms = given(options, "timeout", "cpu", "processes", "sandbox", "work", "journal", "code", "scheduler")
    sizes: dict[str, Any] = {name: api.parse_size(size) for name, size in given(options, "memory", "file_size").items()}
    return replace(grants_from(options), **(terms | sizes))


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the flags that were given, so that the API's defaults hold for the rest."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


async def ask_at_terminal(question: "api.Question") -> bool | None:
    """An `Ask`. Piped input is not the user, so without a terminal there is nobody to ask."""
    import asyncio

    if not os.isatty(0):
        return None
    print(f"{question.text} [y/N] ", end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(0, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(0)
    return os.read(0, 1024).strip().lower() in (b"y", b"yes")


def _places(flag: str, names: list[str]) -> tuple[Path, ...]:
    places = tuple(Path(os.path.expanduser(name)) for name in names)
    for name, place in zip(names, places, strict=True):
        if not name or not place.exists():
            raise UsageError(f"{flag} {name!r}: there is no such folder.", "Check the path, or create the folder.")
    return places
