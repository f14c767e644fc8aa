"""A program as a symbol with typed parameters."""

from msgspec.structs import replace

from toolrosella.adapters.programs.switches import settled
from toolrosella.evidence.program import Argument, Program, distinctly_named
from toolrosella.text import clean
from toolrosella.toolkit.findings import Parameter, Symbol
from toolrosella.toolkit.model import Effects, Json, JsonObject

MAX_ARGUMENTS = 300

_STDIN = Argument(name="stdin", role="stdin", type="string", help="Text for the program's standard input.")
_SOURCE = Argument(name="stdin_file", role="source", help="A file for the program's standard input.")
_SINK = Argument(name="stdout_file", role="sink", help="Save what the program prints under this name.")
_UNEXPLAINED = {"input": "A file to read.", "output": "The name of the output."}


def with_streams(program: Program) -> Program:
    streams = [_STDIN, _SOURCE, _SINK] if program.reads_stdin else [_SINK]
    return replace(program, arguments=distinctly_named([*settled(program.arguments[:MAX_ARGUMENTS]), *streams]))


def as_symbol(program: Program, worker: str) -> Symbol:
    takes_input = any(argument.role != "sink" for argument in program.arguments)
    return Symbol(
        target=program.target,
        kind="command",
        worker=worker,
        identity=f"{worker}:{program.target}",
        parameters=[_parameter(argument) for argument in program.arguments],
        summary=clean(program.summary, 400) or f"Run the program {program.target}.",
        returns="The files that it writes, or else the text that it prints.",
        documentation=clean(program.documentation, 8000),
        file=program.file,
        binding=program.as_binding(),
        # An example that takes nothing can only repeat itself.
        does_work=takes_input or not program.example,
        effects=Effects(
            processes=True,
            shell=program.shell,
            evaluates=program.evaluates,
            outputs=[argument.name for argument in program.arguments if argument.role in ("output", "sink")],
        ),
        load_error=program.load_error,
    )


def _parameter(argument: Argument) -> Parameter:
    schema = _schema(argument)
    default = _default(argument)
    return Parameter(
        name=argument.name,
        kind="keyword",
        required=argument.required,
        description=f"{clean(_description(argument), 600)} {_when_absent(argument)}".strip(),
        schema=schema if default is None else schema | {"default": default},
    )


def _description(argument: Argument) -> str:
    shown = " ".join(filter(None, [*argument.flags[:1], argument.metavar if argument.role != "placed" else ""]))
    explained = " ".join(argument.help.split()) or _UNEXPLAINED.get(argument.role, "")
    is_obvious = argument.flags and argument.flags[0].lstrip("-").replace("-", "_") == argument.name
    shown = shown if explained or not argument.flags else f"The option {shown}"
    return explained if explained and (is_obvious or not shown) else f"{explained} ({shown})" if explained else shown


def _when_absent(argument: Argument) -> str:
    if argument.absent is True:
        return f"(On; false passes {argument.opposite}.)" if argument.opposite else "(On; it cannot be turned off.)"
    return "(The list must start with its default, to which the program adds.)" if argument.kept else ""


def _schema(argument: Argument) -> JsonObject:
    if argument.count == 0 and argument.repeats:
        return {"type": "integer", "minimum": argument.absent or 0, "maximum": (argument.absent or 0) + 20}
    if argument.count == 0:
        return {"type": "boolean"}
    schema = _value_schema(argument)
    if argument.count == "?" and argument.flags:
        schema = {"anyOf": [schema, {"type": "boolean"}]}
    elif argument.many:
        schema = {"type": "array", "items": schema}
        if isinstance(argument.count, int):
            schema |= {"minItems": argument.count, "maxItems": argument.count}
        elif argument.count == "+":
            schema |= {"minItems": 1}
    return {"type": "array", "items": schema} if argument.repeats else schema


def _value_schema(argument: Argument) -> JsonObject:
    if argument.choices:
        kinds = sorted({"string" if isinstance(choice, str) else "number" for choice in argument.choices})
        return {"type": kinds[0] if len(kinds) == 1 else kinds, "enum": argument.choices}
    if argument.type == "truth":
        return {"type": "boolean"}
    if argument.role:
        return {"type": "string"}
    # On a command line a number is text too.
    return {"type": argument.type if argument.type in ("integer", "number") else ["string", "number"]}


def _default(argument: Argument) -> Json:
    """Only one that fits the schema: help texts give theirs as words."""
    default = argument.default
    if argument.absent:
        return argument.absent
    if argument.count == 0 or argument.repeats or argument.many != isinstance(default, list):
        return None
    if isinstance(default, list):
        return default or None
    if argument.type == "truth":
        return bool(default)
    if argument.choices:
        return next((choice for choice in argument.choices if str(choice) == str(default)), None)
    if argument.type not in ("integer", "number"):
        return None if isinstance(default, bool) or (argument.role and not isinstance(default, str)) else default
    try:
        return int(str(default)) if argument.type == "integer" else float(default)
    except (TypeError, ValueError):
        return None
