"""The flags and the printed account that the verbs which convert have in common."""

import argparse
import sys
from typing import Any

from toolrosella import api
from toolrosella.cli.output import add_sandbox_flag
from toolrosella.text import clean

_NOTES_SHOWN = 8


def add_evidence_flags(parser: argparse.ArgumentParser, downloads: bool = True) -> None:
    if downloads:
        parser.add_argument("--host", action="append", help="let its examples download from this host, and keep that")
    parser.add_argument("--network", action="store_true", help="let the repository's examples use the network")
    parser.add_argument(
        "--secret", action="append", default=[], metavar="NAME", help="let them see this environment variable"
    )
    add_sandbox_flag(parser)


def evidence_terms(options: argparse.Namespace) -> dict[str, Any]:
    hosts = {"hosts": options.host} if getattr(options, "host", None) else {}
    return {"network": options.network, "secrets": options.secret, "sandbox": options.sandbox} | hosts


def add_conversion_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--budget", type=float, metavar="SECONDS", help="prove as many tools as this time allows (default: the best)"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="limit of one conversion (default: 600, or 1800 with a model)"
    )
    parser.add_argument("--memory", metavar="SIZE", help="memory limit of the repository's code, such as 8G")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="most rounds of repair (default: 3)")
    parser.add_argument("--model", help="a language model to advise the conversion (default: none)")
    parser.add_argument("--deepwiki", action="store_true", help="show the model DeepWiki's view of the repository")
    add_evidence_flags(parser)


def conversion_terms(options: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `convert`."""
    terms = {name: getattr(options, name) for name in ("budget", "rounds", "model", "deepwiki")}
    if options.memory:
        terms["memory"] = api.parse_size(options.memory)
    return terms | {"time_limit": options.timeout} | evidence_terms(options)


def print_failure(failure: "api.Problem") -> None:
    place = f" ({failure.where})" if failure.where else ""
    log = [f"  | {line}" for line in failure.log.splitlines()[-12:]]
    lines = [f"error: {failure.message}{place}", *log, f"Stage: {failure.stage}. Kind: {failure.kind}.", failure.hint]
    print(clean("\n".join(lines), 6000), file=sys.stderr)


def print_conversion(conversion: "api.Conversion") -> None:
    name, toolkit = conversion.name, api.Store.default().open(conversion.name)
    counts = ", ".join(
        f"{count} {status}" for status, count in conversion.tools.items() if count and status != "failed"
    )
    verified = conversion.tools["confirmed"] + conversion.tools["reproduced"]
    took = "unchanged" if conversion.unchanged else f"in {conversion.seconds:.0f} s"
    print(f"\n{name}: {verified} verified tools ({counts}), {took}")
    for line in api.purpose_lines(toolkit.manifest):
        print(f"  {line}")
    repairs = [fix for each in conversion.rounds if not each.rolled_back for fix in each.fixes]
    notes = [*conversion.notes, *repairs]
    is_proved = conversion.converted and all(tool.verified for tool in toolkit.manifest.headline)
    skipped = [] if is_proved else [each for each in conversion.problems if each.kind != "other"]
    skipped = skipped[: 1 if conversion.converted else 4]
    if len(notes) > _NOTES_SHOWN:
        notes[_NOTES_SHOWN:] = [f"{len(notes) - _NOTES_SHOWN} more notes are in `toolrosella report {name}`."]
    for note in [*notes, *(f"{each.where}: {each.message} {each.hint}" for each in skipped)]:
        print(f"  note: {clean(note, 400)}")
    if tool := api.showcase(toolkit.manifest):
        print(f"\nTry one:\n  {api.example_command(name, tool)}\n  -> {tool.example_result}")
    print(f"\nGive them to a client with `toolrosella connect CLIENT {name}`, or with this entry:")
    print(f"  {api.client_config(name)}")
    print(f"\nMore: `toolrosella tools {name}`, `toolrosella report {name}`. Hints: {toolkit.hints_file}")
