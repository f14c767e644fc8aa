"""`toolrosella tools`: what a toolkit offers."""

import argparse

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("tools", help="show a toolkit's tools, best first")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="show this one, with its parameters and example")
    parser.add_argument("--all", action="store_true", help="add the tools that are not listed")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.text import clean
    from toolrosella.toolkit.browse import tools

    if options.tool:
        return _describe(options)
    shown = tools(options.name, all=options.all)
    if options.json:
        print_json(shown)
        return 0
    for tool in shown:
        print(
            f"{tool['name']}  ({clean(tool['target'], 120)}, {tool['status']}, {tool['held']} of {tool['tried']} held)"
        )
        print("    " + clean(tool["description"].partition("\n")[0], 160))
        if tool["reason"]:
            print("    " + clean(tool["reason"].partition("\n")[0], 200))
    return 0


def _describe(options: argparse.Namespace) -> int:
    from toolrosella.cli.replies import print_description, print_reply
    from toolrosella.runtime.api import call

    reply = call(options.name, "describe_tool", {"tool": options.tool})
    if options.json:
        print_json(reply.get("result", reply))
    elif "error" in reply:
        print_reply(reply)
    else:
        print_description(reply["result"])
    return int("error" in reply)
