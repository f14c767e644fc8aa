"""What a server says of itself and its tools, as plain JSON. It needs no SDK, so it can be said before that loads."""

from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.replies import ONE_COLUMN, STATUS_NOTES
from toolrosella.runtime.risk import standing_risks
from toolrosella.runtime.toolbox import Toolbox, offered
from toolrosella.server.annotations import annotations_for
from toolrosella.server.schemas import listed_schema
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Tool

MAX_DESCRIPTION = 1800
WITH_CODE = (
    "The short way: if you do not know the library, ask guide how its authors do the task. Look at each data file "
    "with inspect's `file`, and do not print it. Then do the whole task in one run_code (Python and R), with tables as "
    "`inputs`, which arrive tidy. "
    "Call a single tool where one suffices, and map to repeat it over rows or files."
)
WITHOUT_CODE = "Ask guide how the authors do the task, then call its tools; map repeats one over rows or files."
USAGE = (
    "Only the main tools are listed: find_tools searches all of them, and call_tool calls any. "
    "A tool that is `confirmed` or `reproduced` gave its authors' own result here; of others that is not known. "
    "A reply's `handle` names a live object: pass it wherever a value is taken, or read parts of it with inspect. "
    f"Give a table by its file name, not by its content, and one column of it as {ONE_COLUMN}. "
    "A reply with `job` is still running: ask the job tool for it."
)


def instructions_of(toolbox: Toolbox) -> str:
    has_code = toolbox.policy.code and RUN_CODE.name in toolbox.built_in.tools
    return f"{toolbox.instructions}\n{WITH_CODE if has_code else WITHOUT_CODE} {USAGE}"


def listed_tools(toolbox: Toolbox) -> list[JsonObject]:
    policy = toolbox.policy
    return [
        {
            "name": tool.name,
            "description": description_of(tool),
            "inputSchema": listed_schema(tool),
            "annotations": annotations_for(tool, policy),
        }
        for tool in offered(toolbox)
    ]


def description_of(tool: Tool) -> str:
    lines = [clean(tool.description, MAX_DESCRIPTION)]
    if tool.worker and (caveat := STATUS_NOTES.get(tool.status, "")) not in lines[0]:
        lines.append(caveat)
    risks = standing_risks(tool).values() if tool.worker else ()
    lines += [f"It {clean(phrase, 150)}, which needs the user's consent." for phrase in risks]
    return "\n".join(lines)
