"""`toolrosella call`: one call."""

import argparse
import json
import re
import shlex
import sys
from typing import TYPE_CHECKING, Any

from toolrosella.cli import Verbs
from toolrosella.cli.output import add_json_flag, print_json
from toolrosella.cli.policy import add_policy_flags, ask_at_terminal, policy_from
from toolrosella.cli.replies import print_progress, print_reply
from toolrosella.errors import UsageError

if TYPE_CHECKING:
    from toolrosella.toolkit.model import Tool

_LISTED = re.compile(r"\[.*\]|[\w.+-]+(, ?[\w.+-]+)+")


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser(
        "call", help="call one tool", epilog="`toolrosella tools NAME TOOL` shows its parameters."
    )
    parser.add_argument("name", metavar="NAME", help="the toolkit")
    parser.add_argument("tool", metavar="TOOL", help="a tool's name, or any public path of its target")
    parser.add_argument("pairs", nargs="*", metavar="key=value", help="an argument: JSON, or else text")
    parser.add_argument("--args", metavar="JSON", help="arguments as one JSON object")
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="write the whole result, in the format of the suffix; into the work folder, unless --write covers FILE",
    )
    add_json_flag(parser)
    add_policy_flags(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella.runtime.api import call

    policy, args = policy_from(options), _arguments(options)
    reply = call(
        options.name, options.tool, args, save=options.save, policy=policy, ask=ask_at_terminal, progress=print_progress
    )
    if options.json:
        print_json(reply)
    else:
        print_reply(reply)
        if isinstance(result := reply.get("result"), dict) and result.get("truncated") and not options.save:
            print("This is a preview. --save FILE writes the whole result.", file=sys.stderr)
        if "error" in reply and reply["error"]["type"] != "UnknownTool":
            _advise_on_lists(options, args)
    return int("error" in reply)


def _advise_on_lists(options: argparse.Namespace, args: dict[str, Any]) -> None:
    """People write `a,b`, and a shell strips the quotes from `["a","b"]`."""
    from toolrosella.runtime.pairs import value_of
    from toolrosella.runtime.validation import accepts

    tool = _tool(options.name, options.tool)
    schemas = tool.input_schema.get("properties", {}) if tool else {}
    for key in (pair.partition("=")[0] for pair in options.pairs):
        is_text = isinstance(text := args[key], str) and len(text) < 200
        if is_text and (schemas.get(key, {}).get("type") == "array" or _LISTED.fullmatch(text)):
            items = [value_of(None, key, item.strip()) for item in text.strip("[]").split(",")]
            if accepts(schemas.get(key, {}), items):
                print(f"If {key} is a list, write {shlex.quote(f'{key}={json.dumps(items)}')}", file=sys.stderr)


def _arguments(options: argparse.Namespace) -> dict[str, Any]:
    from toolrosella.runtime.pairs import value_of
    from toolrosella.runtime.steps import parse_json

    args = {} if options.args is None else parse_json(options.args, "--args")
    if not isinstance(args, dict):
        raise UsageError("--args must be a JSON object.", """Write it as '{"name": "value"}'.""")
    tool = _tool(options.name, options.tool) if options.pairs else None
    for pair in options.pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise UsageError(f"{pair!r} is not an argument.", "Write it as key=value, and quote a value with spaces.")
        if key in args:
            raise UsageError(f"The argument {key!r} is given twice.", "Keep one.")
        args[key] = value_of(tool, key, text)
    return args


def _tool(name: str, tool: str) -> "Tool | None":
    from toolrosella.runtime.builtins import BUILT_IN
    from toolrosella.runtime.catalog import tools_by_name
    from toolrosella.toolkit.store import Store

    return BUILT_IN.get(tool) or tools_by_name(Store.default().open(name).manifest).get(tool)
