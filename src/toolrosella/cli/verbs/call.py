"""Call one tool."""

import argparse
import shlex
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from
from toolrosella.cli.replies import print_progress, print_reply


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`toolrosella tools NAME TOOL` shows its parameters."
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("tool", metavar="TOOL", help="a tool's name, or any public path of its target")
    parser.add_argument("pairs", nargs="*", metavar="key=value", help="an argument: JSON, or else text")
    parser.add_argument("--args", metavar="JSON", help="arguments as one JSON object")
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="write the whole result, in the format of the suffix; into the work folder, unless --write covers FILE",
    )
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    policy, args = policy_from(options), api.arguments_from(options.name, options.tool, options.pairs, options.args)
    reply = api.call(
        options.name, options.tool, args, save=options.save, policy=policy, ask=ask_at_terminal, progress=print_progress
    )
    if options.json:
        print_json(reply)
    else:
        print_reply(reply)
        if isinstance(result := reply.get("result"), dict) and result.get("truncated") and not options.save:
            print("This is a preview. --save FILE writes the whole result.", file=sys.stderr)
        if "error" in reply and reply["error"]["type"] != "UnknownTool":
            typed = {key: args[key] for key in (pair.partition("=")[0] for pair in options.pairs)}
            for key, items in api.list_spellings(options.name, options.tool, typed):
                print(f"If {key} is a list, write {shlex.quote(f'{key}={items}')}", file=sys.stderr)
    return int("error" in reply)
