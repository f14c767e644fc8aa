"""A program written against a release keeps working. The list holds what the released docs show, and no more."""

import argparse
import inspect
import subprocess
import sys
from pathlib import Path

from toolrosella import api, cli
from toolrosella.gateway.tools import OWN
from toolrosella.runtime.builtins import BUILT_IN

RELEASED = Path(__file__).parents[1] / "fixtures" / "released-interface.txt"


def is_required(parameter):
    return parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD


def promises_of_functions():
    for name in api.__all__:
        yield f"api {name}"
        if inspect.isclass(target := getattr(api, name)) and issubclass(target, Exception):
            continue
        parameters = list(inspect.signature(target).parameters.values())
        yield " ".join([f"api {name} requires:", *(each.name for each in parameters if is_required(each))])
        for place, each in enumerate(parameters):
            yield f"api {name} {each.name}" + ("" if each.kind is each.KEYWORD_ONLY else f" at {place}")


def promises_of_commands():
    (verbs,) = (each for each in cli._parser()._actions if isinstance(each, argparse._SubParsersAction))
    for verb, parser in verbs.choices.items():
        yield " ".join([f"cli {verb} requires:", *(each.dest for each in parser._actions if each.required)])
        for action in (each for each in parser._actions if each.dest != "help"):
            yield from (f"cli {verb} {flag}" for flag in action.option_strings)
            yield from (f"cli {verb} {action.dest} may be {choice}" for choice in action.choices or ())


def promises_of_tools():
    for tool in (*BUILT_IN.values(), *OWN.values()):
        yield " ".join([f"tool {tool.name} requires:", *tool.input_schema["required"]])
        yield from (f"tool {tool.name} {name}" for name in tool.input_schema["properties"])


def promises():
    return {*promises_of_functions(), *promises_of_commands(), *promises_of_tools()}


def test_no_released_function_flag_or_tool_is_gone_or_asks_for_more():
    assert set(RELEASED.read_text().splitlines()) - promises() == set()


def test_the_command_line_starts_without_loading_any_verb_s_work():
    code = "import sys; from toolrosella import cli; cli._parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "toolrosella.cli.verbs.serve" in loaded
    assert not {"toolrosella.runtime", "toolrosella.toolkit", "msgspec", "mcp", "rich", "asyncio"} & set(loaded)
