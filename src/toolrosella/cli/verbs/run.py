"""Run a list of steps."""

import argparse
from pathlib import Path

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from
from toolrosella.cli.replies import print_progress, print_reply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the toolkit; a step names another as TOOLKIT:TOOL")
    parser.add_argument("steps", metavar="STEPS.json", help="a JSON list of steps; - reads standard input")
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    policy = policy_from(options)
    steps = api.read_steps(Path("/dev/stdin" if options.steps == "-" else options.steps))
    replies = api.run(options.name, steps, policy=policy, ask=ask_at_terminal, progress=print_progress)
    if options.json:
        print_json(replies)
    else:
        for number, (step, reply) in enumerate(zip(steps, replies, strict=False), 1):
            print_progress(f"step {number}", step.tool)
            print_reply(reply)
    return int(any("error" in reply for reply in replies))
