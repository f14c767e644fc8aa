"""Arguments checked against a tool's schema, before anything runs."""

import difflib
import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import msgspec

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.values import handles_in, has_kind, substitute
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject, Tool

_AS_NUMBERS = dict.fromkeys(("NaN", "Infinity", "-Infinity"), 0.5)


class Validator:
    """Checks calls of one tool. `strict` is for arguments that the host itself reads: they must be plain JSON."""

    def __init__(self, tool: Tool, strict: bool = False) -> None:
        self._strict = strict
        self._tool = tool
        self._properties: JsonObject = tool.input_schema.get("properties", {})
        self._schema_names = {own: name for name, own in tool.renamed.items()}

    def check(self, args: JsonObject) -> JsonObject:
        """The arguments under the target's own names. A renamed parameter may be given under either."""
        if self._schema_names:
            args = {self._schema_names.get(name, name): value for name, value in args.items()}
        if faults := [*self._unknown(args), *self._missing(args), *self._ill_typed(args)]:
            message = f"{self._tool.name}: {' '.join(faults[:5])} {example_of(self._tool)}"
            raise CallError("InvalidArguments", message)
        renamed = self._tool.renamed
        return {renamed.get(name, name): value for name, value in args.items()} if renamed else args

    def _unknown(self, args: JsonObject) -> Iterable[str]:
        if self._tool.input_schema.get("additionalProperties") is not False:
            return
        for name in args:
            if name not in self._properties:
                known = ", ".join(self._properties) or "no arguments"
                yield f"There is no parameter {name[:80]!r}.{suggestion(name, self._properties)} It takes {known}."

    def _missing(self, args: JsonObject) -> Iterable[str]:
        for name in self._tool.input_schema.get("required", ()):
            if name not in args:
                yield f"The parameter {name!r} is missing. It takes {self._takes(name)}"

    def _ill_typed(self, args: JsonObject) -> Iterable[str]:
        try:
            if self._compiled.is_valid(args):
                return
            names = dict.fromkeys(error.instance_path[0] for error in self._compiled.iter_errors(args))
        except ValueError as error:
            raise CallError("InvalidArguments", f"The arguments are not plain JSON: {error}.") from None
        for name in names:
            if not self._admitted_anyway(name, args[name]):
                yield f"The parameter {name!r} cannot be {_shown(args[name], 200)}. It takes {self._takes(name)}"

    def _admitted_anyway(self, name: str, value: Json) -> bool:
        """What every schema admits without saying so, which keeps schemas small."""
        if self._strict:
            return False
        if value is None:
            return name not in self._tool.input_schema.get("required", ())
        # Only the guest knows what a handle or a `$kind` stands for, and either is accepted wherever a value is.
        if has_kind(value) or handles_in(value):
            return True
        return bool(self._compiled.is_valid({name: substitute(value, _AS_NUMBERS)}))

    def _takes(self, name: str) -> str:
        schema = self._properties.get(name, {})
        description = clean(schema.get("description", ""), 300)
        if name == "self" and not description:
            return 'the object: its handle, or the arguments of its constructor, as in {"self": {"NAME": VALUE}}.'
        return f"{in_words(schema)}: {description}" if description else f"{in_words(schema)}."

    @cached_property
    def _compiled(self) -> Any:
        return _compile({"properties": self._properties})


def accepts(schema: JsonObject, value: Json) -> bool:
    try:
        return bool(_compile(schema).is_valid(value))
    except ValueError:
        return False


def _compile(schema: JsonObject) -> Any:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(schema, validate_formats=False, retriever=_never_fetch)


def _never_fetch(uri: str) -> Json:
    raise ValueError(f"a schema may not refer to {uri}")


def in_words(schema: JsonObject) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(_shown(choice, 60) for choice in schema["enum"][:40])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(in_words(choice) for choice in choices if choice)) or "any value"
    kinds = schema.get("type", "any value")
    words = kinds if isinstance(kinds, str) else " or ".join(kinds)
    if "obj_" in schema.get("pattern", ""):
        return "a handle"
    if words == "array" and schema.get("items"):
        return f"array of {in_words(schema['items'])}"
    bounds = [f"{key} {schema[key]}" for key in ("minimum", "maximum", "maxLength", "pattern") if key in schema]
    return f"{words} ({', '.join(bounds)})" if bounds else words


def example_of(tool: Tool) -> str:
    if not tool.example:
        return ""
    if len(tool.example) == 1:
        return f"Example arguments: {_shown(tool.example[0].args, 1200)}"
    return f"Example, as steps: {_shown(msgspec.to_builtins(tool.example[-4:]), 1800)}"


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:200], list(known), n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def _shown(value: Json, limit: int) -> str:
    try:
        return clean(json.dumps(value, ensure_ascii=False), limit)
    except ValueError:
        return "a number of thousands of digits"
