"""Finding a tool by any of its names."""

from collections.abc import Awaitable, Callable
from functools import cached_property

from msgspec.structs import replace

from toolrosella.runtime.builtins import BUILT_IN, IN_THE_PROCESS, MAP, ON_A_CLOSED_TOOLKIT, ON_ONE_TOOLKIT
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.closed import Closure, refusal
from toolrosella.runtime.protocol import GuestReply
from toolrosella.runtime.validation import Validator, suggestion
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Manifest, Tool

MAX_REMEMBERED = 4096
Describe = Callable[[str, str], Awaitable[GuestReply]]  # (worker, target)


class Catalog:
    """The manifest's `tools`, and those that a guest describes when a path beyond them is called."""

    def __init__(self, manifest: Manifest, describe: Describe) -> None:
        self._manifest = manifest
        self._describe = describe
        self._found: dict[str, tuple[Tool, Validator]] = {}
        self._closure = Closure(manifest) if manifest.closed else None

    def knows(self, name: str) -> bool:
        """Whether a lookup needs no guest."""
        return name in self._found or name in self._by_name

    async def lookup(self, name: str) -> tuple[Tool, Validator]:
        if name in IN_THE_PROCESS or name == MAP.name:
            return self._built_in(name)
        if name not in self._found:
            tool = self._known(name) or await self._described(name)
            if tool.status == "failed":
                raise CallError("ToolUnavailable", f"{tool.target} cannot be loaded: {tool.reason}")
            if len(self._found) >= MAX_REMEMBERED:
                self._found.clear()
            self._found[name] = self._guarded(tool, Validator(tool))
        return self._found[name]

    def _built_in(self, name: str) -> tuple[Tool, Validator]:
        if self._closure and name not in ON_A_CLOSED_TOOLKIT.tools:
            raise refusal(self._manifest, f"it has no {name}")
        return self._guarded(BUILT_IN[name], ON_ONE_TOOLKIT.validators[name])

    def _guarded(self, tool: Tool, validator: Validator) -> tuple[Tool, Validator]:
        return self._closure.guarded(tool, validator) if self._closure else (tool, validator)

    def with_identity(self, worker: str, identity: str) -> Tool | None:
        return self._by_identity.get((worker, identity)) or self._by_name.get(identity)

    def _known(self, name: str) -> Tool | None:
        tool = self._by_name.get(name)
        if tool and tool.kind == "method" and name in tool.aliases and name.startswith(self._prefixes(tool.worker)):
            # The class in the caller's path is the one that a `self` given as arguments must build.
            return replace(tool, target=name)
        return tool

    async def _described(self, path: str) -> Tool:
        worker = next((name for name in self._manifest.workers if path.startswith(self._prefixes(name))), None)
        if worker is None or any(path in tool.spellings for tool in self._manifest.withheld):
            raise self._unknown(path, "")
        answer = await self._describe(worker, path)
        if answer.error:  # its message may suggest any name of the library
            raise self._unknown(path, "" if self._manifest.withheld else " " + clean(answer.error.message, 1000))
        if known := self._by_identity.get((worker, answer.identity)):
            return replace(known, target=path)
        if self._closure or any(tool.key == answer.identity for tool in self._manifest.withheld):
            raise self._unknown(path, "")
        return Tool(
            name=path,
            target=path,
            kind=answer.kind,
            worker=worker,
            description=clean(answer.documentation.strip().partition("\n\n")[0], 500),
            documentation=clean(answer.documentation, 8000),
            input_schema=_schema(answer),
            reason="No example of it was replayed.",
        )

    def _prefixes(self, worker: str) -> tuple[str, ...]:
        return tuple(self._manifest.workers[worker].prefixes)

    def _unknown(self, name: str, why: str) -> CallError:
        return CallError(
            "UnknownTool",
            f"{self._manifest.name} has no tool {name[:200]!r}.{why}{suggestion(name, self._by_name)} "
            "Search with find_tools.",
        )

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        return tools_by_name(replace(self._manifest, withheld=[]))

    @cached_property
    def _by_identity(self) -> dict[tuple[str, str], Tool]:
        return {(tool.worker, tool.identity): tool for tool in reversed(self._manifest.tools) if tool.identity}


def opened(manifest: Manifest) -> Manifest:
    """As the steps of chains and receipts see it."""
    return replace(manifest, tools=manifest.all_tools, withheld=[], closed=False)


def tools_by_name(manifest: Manifest) -> dict[str, Tool]:
    # Later entries win: a name over a target over an alias, and a better tool over a worse.
    tools = manifest.all_tools[::-1]
    paths = [tool for tool in tools if tool.kind != "chain"]
    return {
        **{alias: tool for tool in paths for alias in tool.aliases},
        **{tool.target: tool for tool in tools if tool.kind == "chain"},
        **{tool.target: tool for tool in paths},
        **{tool.name: tool for tool in tools},
    }


def _schema(answer: GuestReply) -> JsonObject:
    """Names alone: a signature says nothing sure about types, and the guest refuses the keys that it cannot place."""
    named = {clean(each.name, 64): each for each in answer.parameters[:200] if each.kind != "var_keyword"}
    return {
        "type": "object",
        "properties": {name: {} for name in named},
        "required": [name for name, parameter in named.items() if parameter.required],
    }
