"""Arguments as Python source, for scripts that need the library alone. This runs on the host's own interpreter."""

from typing import Callable, Dict, Sequence

from ...protocol.columns import Table, options_of
from ...protocol.values import HANDLE, NOT_FINITE, Json, Spec, is_words
from .. import parts
from ..faults import Fault
from .kinds import SPELLINGS
from .script import ScriptParts, is_name


class Speller:
    """`read` gives a table file as the host reads it with some options."""

    def __init__(self, script: ScriptParts, read: Callable[[str, Spec], Table], has_polars: bool) -> None:
        self.script, self._read = script, read
        self.has_numpy, self.has_polars = script.has_prefix("numpy"), has_polars
        self.takes: Sequence[str] = ()  # of the parameter being spelled
        self.variables: Dict[str, str] = {}  # the name of a step -> that of its result

    def of(self, value: Json) -> str:
        if isinstance(value, str):
            if HANDLE.match(value):
                raise Fault(f"A script cannot name the handle {value}. Refer to its step with $step.")
            return f"float({str(NOT_FINITE[value])!r})" if value in NOT_FINITE else repr(value)
        if isinstance(value, list):
            return f"[{', '.join(map(repr if is_words(value) else self.of, value))}]"
        if not isinstance(value, dict):
            return repr(value)
        if "$step" in value:
            if value["$step"] not in self.variables:
                raise Fault(f"No earlier step is named {value['$step']!r}.")
            return self.part(self.variables[value["$step"]], value.get("path") or "")
        if "$kind" in value:
            return self.as_kind(value["$kind"], value)
        return "{" + ", ".join(f"{key!r}: {self.of(item)}" for key, item in value.items()) + "}"

    def part(self, source: str, path: str) -> str:
        for kind, key in parts.parse(path):
            if kind == "item":
                source += f"[{_key(key)}]"
            else:
                source = f"{source}.{key}" if is_name(key) else f"getattr({source}, {key!r})"
        return source

    def call(self, path: str, *sources: str, **keywords: Json) -> str:
        named = [f"{name}={self.of(item)}" for name, item in keywords.items() if item is not None]
        return f"{self.script.symbol(path)}({', '.join([*sources, *named])})"

    def as_kind(self, kind: str, spec: Spec) -> str:
        if kind not in SPELLINGS:
            raise Fault(f"A script cannot spell a value of the kind {kind!r}. Use the steps as JSON.")
        return SPELLINGS[kind](spec, self)

    def table(self, spec: Spec, shape: str) -> Table:
        """A script holds a table's values as they were read, so that no second reader can differ."""
        return self._read(spec["value"], options_of(spec, self.takes, shape))

    def named(self, spec: Spec, source: str) -> str:
        """A variable for a table file. It is made anew for each call, which may change it."""
        self.script.lookups.append(f"# {spec['value']!a}, as it was read")
        return self.script.constant("table", source)


def _key(key: object, is_outer: bool = True) -> str:
    if isinstance(key, slice):
        bounds = ["" if each is None else repr(each) for each in (key.start, key.stop, key.step)]
        return ":".join(bounds).removesuffix(":" if key.step is None else "") if is_outer else repr(key)
    if isinstance(key, tuple) and len(key) > 1 and is_outer:
        return ", ".join(_key(each) if isinstance(each, slice) else repr(each) for each in key)
    return repr(key)
