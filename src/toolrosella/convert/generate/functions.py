"""A function of the hints as a tool. It is one step of `run_code`, with that tool's sandbox, consent and record."""

from toolrosella.convert.generate.wording import MAX_SUMMARY, one_line, sentence
from toolrosella.errors import UsageError
from toolrosella.evidence.model import Candidate, Sample
from toolrosella.guests.protocol.values import tagged
from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.steps import parse_json
from toolrosella.toolkit.hints import Function
from toolrosella.toolkit.model import Json, JsonObject, Origin, Step, Tool

_SCORE = 10.0  # someone has asked for it, so it is listed
_DATA = ("array", "series", "table")
_SCHEMAS: dict[str, JsonObject] = {
    **{kind: {"type": kind} for kind in ("integer", "number", "string", "boolean", "object")},
    **{kind: {"description": f"The {kind}: its values, a table file or a handle."} for kind in _DATA},
    "list": {"type": "array", "items": {}},
}


def tool_name_of(function: str) -> str:
    return function.lower().replace(".", "_")


def hinted_function(function: Function) -> Candidate:
    name, writer = tool_name_of(function.name), "a model" if function.by == "model" else "the user"
    summary = sentence(one_line(function.description.partition("\n\n")[0] or function.name, MAX_SUMMARY))
    credit = f"Written by {writer}, not by the library's authors."
    properties = {parameter: _SCHEMAS.get(kind, {}) for parameter, kind in function.parameters.items()}
    tool = Tool(
        name=name,
        target=name,
        kind="chain",
        worker=function.language,
        description=f"{summary} {credit}",
        documentation=function.code,
        input_schema={"type": "object", "properties": properties, "required": function.required},
        steps=[_step(function)],
        score=_SCORE,
    )
    tool.input_schema["additionalProperties"] = False
    if not isinstance(example := parse_json(function.example, f"The example of {function.name}"), dict):
        raise UsageError(f"The example of {function.name} in the hints is not a JSON object.", "Teach it again.")
    origin = Origin(kind="model" if function.by == "model" else "hint", file="hints.toml")
    sample = Sample(target=name, origin=origin, steps=[Step(tool=name, args=example)])
    return Candidate(tool=tool, samples=[sample], foremost=True)


def _step(function: Function) -> Step:
    """The function has variables of its own, and leaves the caller's alone."""

    def argument(name: str, kind: str) -> Json:
        return tagged(kind, {"$arg": name}) if kind in _DATA and name in function.required else {"$arg": name}

    arguments = {name: argument(name, kind) for name, kind in function.parameters.items()}
    if function.language == "r":
        code = f"local({{\n{function.code}\ndo.call({function.name!r}, as.list(.arguments))\n}})"
        return Step(tool=RUN_CODE.name, args={"code": code, "inputs": {".arguments": arguments}})
    code = f"_own = {{'__name__': 'taught'}}\nexec({function.code!r}, _own)\n_own[{function.name!r}](**_arguments)"
    return Step(tool=RUN_CODE.name, args={"code": code, "inputs": {"_arguments": arguments}})
