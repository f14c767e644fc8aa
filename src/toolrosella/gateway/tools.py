"""The tools that only the gateway has."""

from msgspec.structs import replace

from toolrosella.convert import repair_tools
from toolrosella.runtime.builtins import BUILT_IN, GUIDE, IN_THE_PROCESS, BuiltIn, built_in
from toolrosella.toolkit.model import Effects, JsonObject, Tool

_SOURCE = {"type": "string", "minLength": 1, "maxLength": 500}


def _with_toolkit(tool: Tool, description: str, *, is_required: bool = False) -> Tool:
    toolkit = {"type": "string", "description": description}
    schema: JsonObject = tool.input_schema | (
        {"required": ["toolkit", *tool.input_schema["required"]]} if is_required else {}
    )
    return replace(tool, input_schema=schema | {"properties": schema["properties"] | {"toolkit": toolkit}})


SEARCH = built_in(
    "search_repositories",
    "Look on GitHub for code that does something for which find_tools has no tool. "
    "Each item of `chosen` has a `source` and `alternatives` for convert_repository.",
    ["query"],
    Effects(observed=True, network=True),
    query={"type": "string", "description": "The method or the field, in a few words. It is sent to GitHub."},
)
CONVERT = built_in(
    "convert_repository",
    "Turn a repository or package into verified tools, with the user's consent. It takes about a minute, so the reply "
    "may be a job. If it fails, read the cause and call it again with `hints`.",
    ["source"],
    Effects(observed=True, network=True, writes=True, processes=True),
    source=_SOURCE | {"description": "A git URL, owner/repo, pypi:NAME, conda:NAME, a folder or an archive."},
    alternatives={
        "type": "array",
        "items": _SOURCE,
        "maxItems": 2,
        "description": "Sources to try in turn if that one does not convert.",
    },
    name={"type": "string", "description": "The name for the toolkit of `source`; by default its own."},
    # The reply that calls for repairs lists the hints, which spares all other conversations that text.
    hints={"type": "object", "description": 'To add, such as {"python": "3.9", "pins": ["numpy<2"]}.'},
    without=repair_tools.WITHOUT | {"items": {"type": "string"}},
    keep={"type": "boolean", "description": "Store it even if nothing works, for read_source and probe."},
    **{"with": {"type": "array", "items": _SOURCE, "description": "More packages, for run_code to import beside it."}},
)
TEACH = built_in(
    "teach",
    "Add or improve tools of a toolkit, with the user's consent: give a few lines that use its library. "
    "They run in the sandbox, and the calls that they make become the examples of those tools.",
    ["toolkit", "code"],
    Effects(observed=True, writes=True, processes=True),
    toolkit={"type": "string", "description": "The part of a tool's name before the colon."},
    code={"type": "string", "description": "A whole program, with its imports and small inputs."},
    expose={
        "type": "string",
        "description": "A function that the code defines and then calls once. It becomes a tool, marked as yours.",
    },
    language={"type": "string", "description": "python, r, java or shell; by default the toolkit's own."},
)
PROJECT = built_in(
    "write_project",
    "Write this session's results, with the calls and files that they depend on, as a folder whose run.sh repeats "
    "them without this server. It is run once and compared.",
    [],
    Effects(observed=True, writes=True),  # only in the work folder
    toolkit={"type": "string", "description": "Only the results of this toolkit."},
    last={"type": "integer", "minimum": 1, "description": "Only so many of the latest results."},
)
READ_SOURCE = _with_toolkit(repair_tools.READ_SOURCE, "The toolkit to repair.", is_required=True)
PROBE = _with_toolkit(repair_tools.PROBE, "The toolkit to repair.", is_required=True)
OWN = {tool.name: tool for tool in (SEARCH, CONVERT, READ_SOURCE, PROBE, TEACH, PROJECT)}
ONLY_HERE = BuiltIn(OWN)
_WHERE = "The toolkit to run in, unless a handle or the store settles that."
BUILT_IN_HERE = BuiltIn(
    BUILT_IN
    | {name: _with_toolkit(tool, _WHERE) for name, tool in IN_THE_PROCESS.items()}
    | {GUIDE.name: _with_toolkit(GUIDE, "The toolkit whose guides to search; by default all.")}
)
