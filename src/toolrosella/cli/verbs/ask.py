"""Answer a question by finding and calling tools."""

import argparse
import os
import sys

from toolrosella import api
from toolrosella.cli.answers import print_answer, print_step
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", metavar="QUESTION")
    parser.add_argument("--file", action="append", default=[], help="a file or folder to work on (may be repeated)")
    parser.add_argument("--model", metavar="PROVIDER:NAME", help="the language model (default: TOOLROSELLA_MODEL)")
    parser.add_argument("--continue", dest="resume", action="store_true", help="go on with the latest conversation")
    parser.add_argument("--conversation", metavar="ID", help="go on with this conversation")
    parser.add_argument("--no-tools", dest="tools", action="store_false", help="let the model answer by itself")
    parser.add_argument("--max-requests", type=int, metavar="N", help="to the model, for a question (default: 50)")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="for a question (default: 1,000,000)")
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    interactive = not options.json and os.isatty(0) and os.isatty(1)
    with api.conversation(
        files=options.file,
        model=options.model,
        max_requests=options.max_requests,
        max_tokens=options.max_tokens,
        resume=options.conversation or options.resume,
        tools=options.tools,
        policy=policy_from(options),
        consent=ask_at_terminal,
        progress=print_step,
    ) as conversation:
        question = " ".join(options.question)
        while True:
            answer = conversation.ask(question)
            (print_json if options.json else print_answer)(answer)
            if answer.stopped:
                print(answer.stopped, file=sys.stderr)
            if not (interactive and conversation.model and (question := _follow_up())):
                return 0 if answer.complete or answer.tools else 1


def _follow_up() -> str:
    try:
        return input("\nFollow-up (Enter to end): ").strip()
    except EOFError:
        return ""
