"""What a client does to a call's arguments on their way from the model."""

import re

from toolrosella.runtime import CallError
from toolrosella.runtime.toolbox import Toolbox, offered
from toolrosella.runtime.values import long_integers
from toolrosella.toolkit.model import JsonObject

# Gemini CLI adds this parameter to every tool, for its own scheduling, and passes it on.
ADDED = "wait_for_previous"
_IN_JAVASCRIPT = re.compile(r"(?i)claude|gemini|visual studio code|cursor|openclaw|inspector")
# A rounded integer has 15 to 17 digits before its zeros, and fewer only by rare chance. 10**18 was meant as it is.
_SURELY_MEANT = 10


def without_added(toolbox: Toolbox, name: str, args: JsonObject) -> JsonObject:
    if ADDED not in args:
        return args
    declared = (tool.input_schema.get("properties", ()) for tool in offered(toolbox) if tool.name == name)
    return args if ADDED in next(declared, ()) else {key: value for key, value in args.items() if key != ADDED}


def refuse_rounded(client: str, args: JsonObject) -> None:
    """A client that is written in JavaScript has read each number as a float."""
    for number in long_integers(args) if _IN_JAVASCRIPT.search(client) else ():
        if len(str(abs(number)).rstrip("0")) > _SURELY_MEANT:
            raise CallError(
                "InvalidArguments",
                f"This client rounds whole numbers past 2^53, such as {str(number)[:8]}... Give its digits as text: "
                '{"$kind": "int", "value": "DIGITS"}, or {"$kind": "float", "value": "DIGITS"} for a measurement.',
            )
