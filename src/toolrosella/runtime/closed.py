"""A toolkit with the hint `only`, whose other code must not be reached as a value, a lambda or an attribute."""

import re
from unicodedata import normalize

from msgspec.structs import replace

from toolrosella.runtime.builtins import INSPECT
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.validation import Validator
from toolrosella.runtime.values import as_part, containers, strings
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Tool

_WORD = re.compile(r"\w+")
_INDEX = re.compile(r"""\[\s*(?:'[^'\\]*'|"[^"\\]*")\s*\]""")
_NAME = re.compile(r"(?:.*[.:])?")


def refusal(manifest: Manifest, what: str) -> CallError:
    return CallError("NotAllowed", f"{manifest.name} serves only the tools that its hints name, so {what}.")


class Closure:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._served = {path for tool in manifest.tools for path in (tool.target, *tool.aliases)}
        self._by_path = {path: tool for tool in manifest.all_tools for path in (tool.target, *tool.aliases)}
        callables = [tool for tool in manifest.withheld if tool.kind in ("function", "constructor", "method")]
        classes = {tool.target for tool in manifest.all_tools if tool.kind == "constructor"}
        members = (tool for tool in callables if tool.kind == "method" or tool.target.rpartition(".")[0] in classes)
        self._members = {_last(tool.target) for tool in members}
        # A package's name leads to what no survey has seen, too.
        packages = {name for spec in manifest.workers.values() for name in spec.config.get("packages", ())}
        self._names = {_last(path) for tool in callables for path in (tool.target, *tool.aliases)} | packages

    def guarded(self, tool: Tool, validator: Validator) -> tuple[Tool, Validator]:
        """A method is looked up by name on any `self`, where it could be another class's."""
        if tool.kind == "method" and _last(tool.target) in self._members:
            tool = replace(tool, binding=tool.binding | {"own_class": True})
        return tool, _Guarding(tool, validator, self)

    def refuse_detours(self, tool: Tool, args: JsonObject) -> None:
        paths, code = [args.get("path")] if tool is INSPECT else [], list(self._taken_as_code(tool, args))
        declared = [form for forms in tool.binding.get("takes", {}).values() for form in forms]
        for value in (each for each in containers(args) if isinstance(each, dict)):
            paths.append(value.get("path") if value.get("$kind") == "part" else None)
            if value.get("$kind") in ("symbol", "function"):
                code.append(value.get("value"))
            elif value.get("$kind") == "object" and not any(
                each.endswith(f":{value.get('class')}") for each in declared
            ):
                code.append(value.get("class"))
        found = _words([_INDEX.sub("", path) for path in paths if isinstance(path, str)]) & self._members
        found |= _words([text for text in code if isinstance(text, str) and text not in self._served]) & self._names
        if found:
            raise refusal(self._manifest, f"{min(found)} cannot be reached through an argument")

    def _taken_as_code(self, tool: Tool, args: JsonObject, depth: int = 0) -> list[Json]:
        """The plain texts that a parameter reads as a function or a symbol."""
        found: list[Json] = []
        parts = [(tool.binding, args), (tool.binding.get("constructor", {}), args.get("self"))]
        for binding, given in parts:
            for name, forms in binding.get("takes", {}).items():
                if any(form.endswith(("symbol", "function")) for form in forms):
                    value = given.get(name) if isinstance(given, dict) else given
                    found += [] if as_part(value)[0] else strings(value)
        for step in tool.steps if depth < 1 else ():
            own = {name: args.get(v["$arg"]) for name, v in step.args.items() if isinstance(v, dict) and "$arg" in v}
            found += self._taken_as_code(self._by_path[step.tool], own, depth + 1) if step.tool in self._by_path else []
        return found


class _Guarding(Validator):
    """Every call's arguments pass a validator, and so do those of each item of a map."""

    def __init__(self, tool: Tool, inner: Validator, closure: Closure) -> None:
        super().__init__(tool)
        self._inner, self._closure = inner, closure

    def check(self, args: JsonObject) -> JsonObject:
        checked = self._inner.check(args)
        self._closure.refuse_detours(self._tool, checked)
        return checked


def _last(path: str) -> str:
    return _NAME.sub("", path, count=1)


def _words(texts: list[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(normalize("NFKC", text))}
