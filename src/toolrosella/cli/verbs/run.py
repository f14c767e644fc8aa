"""`toolrosella run`: steps in order, in one worker."""

import argparse
from pathlib import Path

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from
from toolrosella.cli.replies import print_progress, print_reply


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("run", help="run a list of steps")
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("steps", metavar="STEPS.json", help="a JSON list of steps; - reads standard input")
    add_json_flag(parser)
    add_policy_flags(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.runtime import api
    from toolrosella.runtime.steps import read_steps

    policy = policy_from(options)
    steps = read_steps(Path("/dev/stdin" if options.steps == "-" else options.steps))
    replies = api.run(options.name, steps, policy=policy, ask=ask_at_terminal, progress=print_progress)
    if options.json:
        print_json(replies)
    else:
        for number, (step, reply) in enumerate(zip(steps, replies, strict=False), 1):
            print_progress(f"step {number}", step.tool)
            print_reply(reply)
    return int(any("error" in reply for reply in replies))
