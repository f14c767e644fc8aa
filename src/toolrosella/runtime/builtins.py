"""The tools that every server has."""

import json
from contextlib import suppress

from msgspec.structs import replace

from toolrosella.errors import UsageError
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.steps import parse_json
from toolrosella.runtime.validation import Validator
from toolrosella.runtime.values import as_json
from toolrosella.toolkit.model import Effects, JsonObject, Tool

MAX_CODE = 1_000_000  # characters


class BuiltIn:
    """Tools whose arguments the host reads itself, by name."""

    def __init__(self, tools: dict[str, Tool]) -> None:
        self.tools = tools
        self.validators = {
            name: Validator(
                replace(tool, input_schema=tool.input_schema | {"additionalProperties": False}), strict=True
            )
            for name, tool in tools.items()
        }

    def checked(self, name: str, args: JsonObject) -> JsonObject:
        """Null stands for a parameter that is left out. Models often write an object or a list as JSON text."""
        given = {key: value for key, value in args.items() if value is not None}
        for key, schema in self.tools[name].input_schema["properties"].items():
            if schema.get("type") in ("object", "array") and isinstance(text := given.get(key), str):
                with suppress(UsageError):
                    given |= as_json({key: parse_json(text, key)})
        match given.get("path"):
            case [int() | str()] as index:  # "[0]" with its quotes left off
                given["path"] = json.dumps(index)
        checked = self.validators[name].check(given)
        if name == "inspect" and not _has_one_subject(checked):
            raise CallError("InvalidArguments", "inspect takes a `handle`, with `path` and `save`, or a `file` alone.")
        return checked


def _has_one_subject(args: JsonObject) -> bool:
    return args.keys().isdisjoint(("handle", "path", "save")) if "file" in args else "handle" in args


def built_in(name: str, description: str, required: list[str], effects: Effects, /, **properties: JsonObject) -> Tool:
    schema = {"type": "object", "properties": properties, "required": required}
    return Tool(
        name=name,
        target=name,
        kind="function",
        worker="",
        description=description,
        input_schema=schema,
        effects=effects,
    )


def _text(description: str) -> JsonObject:
    return {"type": "string", "description": description}


_READS = Effects(observed=True)
_TOOL = _text("A tool's name, or any public path of its target.")

FIND_TOOLS = built_in(
    "find_tools",
    "Search all tools, listed or not, by what they do. The best come first, each with its status.",
    ["query"],
    _READS,
    query=_text("Plain words or a name."),
    limit={"type": "integer", "minimum": 1, "maximum": 30, "description": "How many to return; 10 by default."},
)
DESCRIBE_TOOL = built_in(
    "describe_tool",
    "The input schema, documentation and status of one tool, and its example as steps and as code.",
    ["tool"],
    _READS,
    tool=_TOOL,
    full={"type": "boolean", "description": "Do not shorten its documentation."},
)
SECTIONS = 3
GUIDE = built_in(
    "guide",
    "The sections of the authors' tutorials that fit a task best: their prose, their code, and which of it ran. "
    "Read this first, for the method.",
    [],
    _READS,
    query=_text("The task in plain words, or a `guide` or `next` of an earlier reply to read on. None lists them."),
    limit={"type": "integer", "minimum": 1, "maximum": 10, "description": f"How many sections; {SECTIONS} by default."},
)
CALL_TOOL = built_in(
    "call_tool",
    "Call any tool, listed or not. describe_tool gives its arguments.",
    ["tool"],
    Effects(),
    tool=_TOOL,
    args={"type": "object", "description": "The arguments, under the target's own parameter names."},
)
INSPECT = built_in(
    "inspect",
    "Read a part of any result, page through it, or save it to a file. An iterator is indexed too. "
    "Or look at a data file, before you write code for it.",
    [],
    Effects(observed=True, writes=True, outputs=["save"]),
    handle={"description": "A handle from an earlier reply."},
    path=_text("Attributes, indexes and slices: `summary.loc['age']`, `[0][-1]`, `[2:5]`. Leave it out for the whole."),
    save=_text("A file to write that part to, in the format of its suffix: .csv, .json, .npy, .png, ..."),
    file=_text("In place of a handle: a table (its columns and values, as `inputs` will give them), file or folder."),
)
OPERATE = built_in(
    "operate",
    "Apply an operator to handles and values: arithmetic, comparison, indexing, setting an attribute, calling.",
    ["op", "args"],
    Effects(observed=True, mutates=True),
    op=_text(
        "A name from Python's operator module (add, mul, ge, getitem, setitem, call, ...), "
        "or setattr, len, list, str or float."
    ),
    args={"type": "array", "items": {}, "description": "The operands in order: handles or JSON values."},
)
JOB = built_in(
    "job",
    "The progress of a call that is still running, or its reply once it has finished.",
    ["id"],
    Effects(observed=True, mutates=True),
    id=_text("The job id from an earlier reply."),
    cancel={"type": "boolean", "description": "Stop the work."},
)
RUN_CODE = built_in(
    "run_code",
    "Run statements in the library's language (Python or R), in its own sandboxed process: the short way to a whole "
    "analysis. Variables last, and files are read by their relative names. The reply has the value of a closing "
    "expression, what was printed, and the figures and files made.",
    ["code"],
    Effects(),
    code=_text("Statements, with their imports.") | {"maxLength": MAX_CODE},
    inputs={
        "type": "object",
        "description": 'Variables to set first: JSON, handles of any toolkit, or {"$kind": "table", "value": FILE}, '
        "which also reads untidy CSV and Excel files.",
    },
)
MAP = built_in(
    "map",
    "Call a tool, or a list of steps, for each row of a table, each file or each point of a grid, in parallel. "
    '{"$item": NAME} in the arguments is the item\'s column, its `path`, or its grid value. The result is one table; '
    "an item that fails has its `error` there, and the rest go on.",
    ["over"],
    Effects(),
    tool=_TOOL,
    args={"type": "object", "description": "The tool's arguments."},
    steps={
        "type": "array",
        "items": {"type": "object"},
        "description": 'In place of tool and args: [{"tool", "args", "as": NAME}, ...], where {"$step": NAME} is an '
        "earlier result. The last result goes in the table.",
    },
    over={"type": "object", "description": '{"rows": TABLE}, {"files": GLOB} or {"grid": {NAME: [...]}}.'},
    save=_text("A file for the table: .csv, .tsv, .xlsx, .parquet or .json."),
)
IN_THE_PROCESS = {tool.name: tool for tool in (RUN_CODE, INSPECT, OPERATE)}  # those that a toolkit's guest answers
BUILT_IN = {
    tool.name: tool for tool in (GUIDE, FIND_TOOLS, DESCRIBE_TOOL, CALL_TOOL, RUN_CODE, MAP, INSPECT, OPERATE, JOB)
}
ON_ONE_TOOLKIT = BuiltIn(BUILT_IN)
ON_A_CLOSED_TOOLKIT = BuiltIn({name: tool for name, tool in BUILT_IN.items() if tool not in (RUN_CODE, OPERATE)})
