"""Run more of a repository's examples and tests, to verify more of its tools."""

import argparse

from toolrosella import api
from toolrosella.cli.converting import add_evidence_flags, evidence_terms
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.text import clean

_TOOLS_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("tools", nargs="*", metavar="TOOL", help="names or paths (default: the listed tools)")
    parser.add_argument("--all", action="store_true", help="every tool; it goes on where an earlier run stopped")
    parser.add_argument("--budget", type=float, metavar="SECONDS", help="stop running examples after this long")
    add_evidence_flags(parser)


def run(options: argparse.Namespace) -> int:
    terms = evidence_terms(options) | {"all": options.all, "budget": options.budget}
    with showing_progress() as progress:
        proof = api.prove(options.name, options.tools, progress=progress, **terms)
    if options.json:
        print_json(proof)
    else:
        _print(proof)
    return int(bool(options.tools) and any(proof.tools[name] in ("untested", "failed") for name in proof.named))


def _print(proof: "api.Proof") -> None:
    for name, status in list(proof.tools.items())[:_TOOLS_SHOWN]:
        print(f"{name}: {status}. {clean(proof.reasons.get(name, ''), 400)}".strip())
    if len(proof.tools) > _TOOLS_SHOWN:
        print(f"and {len(proof.tools) - _TOOLS_SHOWN} more")
    print(f"{proof.name}: {proof.counts['confirmed'] + proof.counts['reproduced']} verified tools.")
    if proof.pending:
        print(f"{proof.pending} others have evidence that is untried: `toolrosella prove {proof.name} --all`.")
