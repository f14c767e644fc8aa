"""Add a toolkit to an MCP client's configuration."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_policy_flags, policy_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "client", metavar="CLIENT", help="claude-code, claude-desktop, cursor, vscode, codex, gemini or openclaw"
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the toolkit (default: the gateway to all of them)")
    parser.add_argument("--url", help="a lab server, in place of NAME; its token is read from TOOLROSELLA_TOKEN")
    actions = parser.add_mutually_exclusive_group()
    for action, text in (("print", "only show the entry"), ("remove", "take the entry out again")):
        actions.add_argument(f"--{action}", dest="action", action="store_const", const=action, help=text)
    places = parser.add_mutually_exclusive_group()
    places.add_argument("--project", action="store_true", help="edit this folder's configuration, not the user's")
    places.add_argument("--config", metavar="FILE", help="edit this file")
    parser.add_argument("--as", dest="server", metavar="SERVER", help="the entry's name (default: the toolkit's)")
    add_policy_flags(parser)
    parser.set_defaults(action="add")


def run(options: argparse.Namespace) -> int:
    terms = {name: getattr(options, name) for name in ("url", "action", "server", "project", "config")}
    done = api.connect(options.client, options.name, policy=policy_from(options), **terms)
    if options.json:
        print_json(done)
    elif done.failure or options.action == "print":
        print(done.text, end="")
    else:
        print(_account(done))
    for note in done.notes:
        print(f"note: {note}", file=sys.stderr)
    if done.failure:
        advice = "Add the entry above by hand" if done.entry else "Edit it by hand"
        print(f"error: {done.failure}\n{advice}, or mend that and try again.", file=sys.stderr)
    return 1 if done.failure else 0


def _account(done: "api.Connection") -> str:
    if not done.entry:
        return f"Removed {done.server} from {done.file}." if done.changed else f"{done.file} has no {done.server}."
    started = f"{done.server} starts and lists {done.tools} tools."
    if not done.tools:
        started = f"{done.server} was not tried, since TOOLROSELLA_TOKEN is not set."
    if done.changed:
        return f"{started} It is now in {done.file}; restart {done.client} to use it."
    return f"{started} It was already in {done.file}."
