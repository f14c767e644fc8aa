"""Run a file of Python or R in a toolkit's environment and sandbox."""

import argparse
from pathlib import Path

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from
from toolrosella.cli.replies import print_progress, print_reply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("file", metavar="FILE", help="statements in its language; - reads standard input")
    parser.add_argument("--inputs", metavar="JSON", help="variables to set first, as one JSON object")
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    policy, inputs = policy_from(options), api.object_from(options.inputs, "--inputs")
    file = Path("/dev/stdin" if options.file == "-" else options.file)
    reply = api.exec(options.name, file, inputs, policy=policy, ask=ask_at_terminal, progress=print_progress)
    if options.json:
        print_json(reply)
    else:
        print_reply(reply)
    return int("error" in reply)
