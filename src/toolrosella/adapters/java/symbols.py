"""A library's public methods as Symbols. The overloads of one name are one tool."""

import re
from collections import defaultdict

from msgspec import Struct

from toolrosella.adapters.java.javadoc import Javadoc, read_javadoc
from toolrosella.guests.protocol.values import HANDLE_SCHEMA
from toolrosella.toolkit.findings import Parameter, Symbol
from toolrosella.toolkit.model import JsonObject, TargetKind

_SCALARS = {
    "integer": "int long short byte Integer Long Short Byte",
    "number": "double float Double Float",
    "boolean": "boolean Boolean",
    "string": "char Character String CharSequence File Path char[]",
}
_JSON_TYPES = {name: json_type for json_type, names in _SCALARS.items() for name in names.split()}
_LISTS = re.compile(r"(.+)(?:\[\]|\.\.\.)|(?:\w*List|\w*Set|Collection|Iterable)(?:<(?:\? extends )?(.+)>)?")
_STREAMS = re.compile(r"(?:Buffered|Print)?(?:Reader|Writer|InputStream|OutputStream|Stream)")


class Variable(Struct):
    name: str
    type: str
    choices: list[str]
    function: bool  # an interface for a function that gives a number


class Member(Struct):
    """One overload, as one public class has it."""

    owner: str
    name: str  # empty for a constructor
    declared_in: str
    static: bool
    varargs: bool
    parameters: list[Variable]
    returns: str
    comment: str
    owner_comment: str
    trivial: bool
    deprecated: bool
    file: str
    line: int


class Main(Struct):
    name: str
    file: str
    comment: str


class CompiledLibrary(Struct):
    """What the guest's Builder writes."""

    compiled: int
    left_out: list[str]
    errors: list[str]
    members: list[Member]
    mains: list[Main]


def as_symbols(members: list[Member], worker: str) -> list[Symbol]:
    groups: dict[tuple[str, str], list[Member]] = defaultdict(list)
    for member in members:
        groups[member.owner, member.name].append(member)
    # A method that a class only inherits is another path to the tool of the class that declares it.
    aliases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (owner, name), overloads in list(groups.items()):
        declaring = {each.declared_in for each in overloads}
        if len(declaring) == 1 and owner not in declaring and (home := (declaring.pop(), name)) in groups:
            aliases[home].append(f"{owner}.{name}")
            del groups[owner, name]
    return [_symbol(overloads, aliases[key], worker) for key, overloads in groups.items()]


def short_type(name: str) -> str:
    return re.sub(r"\b(?:\w+\.)+(?=\w)", "", name)


def _symbol(overloads: list[Member], aliases: list[str], worker: str) -> Symbol:
    overloads = sorted(overloads, key=lambda each: (each.deprecated, not each.comment, each.line))
    first, notes = overloads[0], [read_javadoc(each.comment) for each in overloads]
    target = f"{first.owner}.{first.name}".rstrip(".")
    kind: TargetKind = "constructor" if not first.name else "function" if any(e.static for e in overloads) else "method"
    parameters = _parameters(overloads, notes)
    if kind == "function" and not all(each.static for each in overloads):
        parameters.append(
            Parameter(
                name="self",
                description="For the forms that are not static.",
                schema={"anyOf": [HANDLE_SCHEMA, {"type": "object"}]},
            )
        )
    summary = " ".join(filter(None, [notes[0].summary, read_javadoc(first.owner_comment).summary]))
    forms = [_signature(each) for each in overloads]
    if len({tuple(variable.name for variable in each.parameters) for each in overloads}) > 1:
        choices = dict.fromkeys(f"({', '.join(variable.name for variable in each.parameters)})" for each in overloads)
        summary = f"{summary} Give one of: {', '.join(list(choices)[:8])}.".strip()
    return Symbol(
        target=target,
        kind=kind,
        worker=worker,
        identity=target,
        aliases=aliases,
        owner=first.owner if first.name else "",
        parameters=parameters,
        summary=summary,
        returns=notes[0].returns,
        documentation="\n\n".join(f"{form}\n{note.text}".strip() for form, note in zip(forms, notes, strict=True)),
        file=first.file,
        line=first.line,
        binding={"overloads": [_overload(each) for each in overloads]},
        does_work=not all(each.trivial for each in overloads),
        notes=["It is deprecated."] if first.deprecated else [],
    )


def _overload(member: Member) -> JsonObject:
    """What rendering a call needs. The worker asks the class itself."""
    return {
        "static": member.static,
        "returns": member.returns,
        "types": {each.name: each.type for each in member.parameters},
    }


def _signature(member: Member) -> str:
    parameters = ", ".join(f"{short_type(each.type)} {each.name}" for each in member.parameters)
    head = f"{short_type(member.returns)} {member.name}" if member.name else f"new {short_type(member.owner)}"
    return f"{head}({parameters})"


def _parameters(overloads: list[Member], notes: list[Javadoc]) -> list[Parameter]:
    variants: dict[str, list[Variable]] = defaultdict(list)
    needed: list[set[str]] = []
    for member in overloads:
        needed.append({each.name for each in member.parameters[: len(member.parameters) - member.varargs]})
        for variable in member.parameters:
            variants[variable.name].append(variable)
    return [
        Parameter(
            name=name,
            required=all(name in names for names in needed),
            documented_type=" or ".join(dict.fromkeys(short_type(each.type) for each in variables)),
            description=next((note.parameters[name] for note in notes if name in note.parameters), ""),
            takes=[form for each in variables for form in _forms(each)],
            schema=_either([option for each in variables for option in _options(each)]),
        )
        for name, variables in variants.items()
    ]


def _forms(variable: Variable) -> list[str]:
    """Only for the advice in descriptions."""
    name = short_type(variable.type)
    if name in ("File", "Path") or _STREAMS.fullmatch(name):
        return ["path"]
    if re.fullmatch(r"java\.\w+\.(\w*Date(Time)?|\w*Calendar|Instant)", variable.type):
        return ["datetime"]
    is_own = "." in variable.type and not variable.type.startswith("java.") and not variable.choices
    return ["function"] if variable.function else [f"class:{name}"] if is_own and name.isidentifier() else []


def _options(variable: Variable) -> list[JsonObject]:
    name = short_type(variable.type)
    if variable.choices:
        return [{"type": "string", "enum": variable.choices}]
    if name in _JSON_TYPES:
        nullable = [{"type": "null"}] if name[0].isupper() else []
        special = [{"enum": ["NaN", "Infinity", "-Infinity"]}] if _JSON_TYPES[name] == "number" else []
        return [{"type": _JSON_TYPES[name]}, *special, *nullable]
    # The worker builds what it can of anything else, and says what it cannot.
    return [_array(name), {}] if _LISTS.fullmatch(name) else [{}]


def _array(name: str) -> JsonObject:
    listed = _LISTS.fullmatch(name)
    if not listed:
        return {"type": _JSON_TYPES[name]} if name in _JSON_TYPES else {}
    return {"type": "array", "items": _array(listed[1] or listed[2] or "")}


def _either(options: list[JsonObject]) -> JsonObject:
    distinct = [option for at, option in enumerate(options) if option not in options[:at]]
    if distinct == [{}]:
        return {"anyOf": [HANDLE_SCHEMA, {}]}
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
