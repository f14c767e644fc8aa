"""Show a toolkit's tools, best first."""

import argparse

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.replies import print_description, print_reply
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="show this one, with its parameters and example")
    parser.add_argument("--all", action="store_true", help="add the tools that are not listed")


def run(options: argparse.Namespace) -> int:
    if options.tool:
        return _describe(options)
    shown = api.tools(options.name, all=options.all)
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
    reply = api.call(options.name, "describe_tool", {"tool": options.tool, "full": True})
    if options.json:
        print_json(reply.get("result", reply))
    elif "error" in reply:
        print_reply(reply)
    else:
        print_description(reply["result"])
    return int("error" in reply)
