"""A Toolbox for the whole store. Nothing of a toolkit is read until it is searched for or called."""

import asyncio
import os
from contextlib import suppress
from itertools import islice
from typing import Self

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.gateway import growing
from toolrosella.gateway.shelf import IDLE_SECONDS, Opened, Shelf
from toolrosella.gateway.tools import CONVERT, OWN, SEARCH, VALIDATORS
from toolrosella.llm import Model
from toolrosella.runtime import Caller, CallError, Reply, Session
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.runtime.values import handles_in
from toolrosella.toolkit import index
from toolrosella.toolkit.model import JsonObject, Step, Tool
from toolrosella.toolkit.store import NAME
from toolrosella.toolkit.text import clean

NAMES_SHOWN = 40


class Gateway:
    """Use it from one event loop, and close it before its session. `model` helps to search and to convert."""

    name = "toolrosella"

    def __init__(self, session: Session, *, model: Model | None = None, idle: float = IDLE_SECONDS) -> None:
        self.session = session
        self._store = session.store
        self._shelf = Shelf(session, idle)
        self._grower = growing.Grower(session, model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._shelf.close()

    @property
    def instructions(self) -> str:
        names = self._some_names(NAMES_SHOWN + 1)
        held = ", ".join(names[:NAMES_SHOWN]) + " and more" * (len(names) > NAMES_SHOWN)
        lines = [
            "Tools made from scientific libraries, each named TOOLKIT:TOOL. Start with find_tools; a query that begins "
            "with `TOOLKIT:` searches that toolkit alone. If no tool fits, use search_repositories and then "
            "convert_repository.",
            f"Toolkits: {held or 'none yet'}.",
        ]
        policy = self.session.policy
        for verb, folders in (("read", policy.read), ("read and write", policy.write)):
            if folders:
                lines.append(f"Tools may {verb}, by absolute path: {clean(', '.join(map(str, folders)), 500)}")
        return "\n".join(lines)

    def listed(self) -> list[Tool]:
        return list(OWN.values())

    async def find(self, query: str, limit: int) -> list[Tool]:
        toolkit, words = _split(query.strip())
        if not (toolkit and self._store.find(toolkit)):
            toolkit, words = "", query
        elif not words.strip():
            best = (await self._shelf.open(toolkit)).runtime.listed()[:limit]
            return [replace(tool, name=f"{toolkit}:{tool.name}") for tool in best]
        hits = await asyncio.to_thread(index.find_tools, words, limit, toolkit=toolkit or None, store=self._store)
        return [_as_tool(hit) for hit in hits]

    async def describe(self, name: str) -> Tool:
        if name in OWN:
            return OWN[name]
        opened, inner = await self._locate(name, [])
        with self._shelf.using([opened]):
            tool = await opened.runtime.describe(inner)
        toolkit = opened.runtime.name
        example = tool.example and [_qualified(toolkit, step) for step in tool.example]
        return replace(tool, name=f"{toolkit}:{tool.name}", example=example)

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        if name in OWN:
            args = VALIDATORS[name].check({key: value for key, value in args.items() if value is not None})
            work = {SEARCH.name: self._grower.search, CONVERT.name: self._grower.convert}.get(name, self._grower.teach)
            return Reply({"result": await work(args, caller)})
        owners = self._shelf.owners(handles_in(args))
        opened, inner = await self._locate(name, owners)
        with self._shelf.using([opened, *owners]):
            reply = await opened.runtime.call(inner, args, caller)
            self._shelf.note_objects(opened, reply)
        return reply

    async def _locate(self, name: str, owners: list[Opened]) -> tuple[Opened, str]:
        """The toolkit that a call goes to, and the tool's name there. `owners` hold the objects that it takes."""
        if name in ("inspect", "operate"):
            return next(iter(owners or self._shelf.recent()), None) or await self._any(), name
        toolkit, inner = _split(name)
        toolkit = toolkit or await self._home_of(name, owners)
        if owner := next((each for each in owners if each.runtime.name.lower() == toolkit.lower()), None):
            return owner, inner
        try:
            return await self._shelf.open(toolkit), inner
        except ToolRosellaError as error:
            if self._store.find(toolkit):
                raise
            raise CallError("UnknownTool", f"{error.cause} Search with find_tools.") from None

    async def _home_of(self, path: str, owners: list[Opened]) -> str:
        """A target's path needs no toolkit before it while only one can be meant."""
        hits = await asyncio.to_thread(index.tools_named, path, store=self._store)
        homes = {hit.toolkit for hit in hits if hit.name != path}
        homes = homes & {each.runtime.name for each in owners} or homes
        if len(homes) == 1:
            return homes.pop()
        for opened in [] if homes else [*owners, *self._shelf.recent()]:
            if any(path.startswith(tuple(spec.prefixes)) for spec in opened.runtime.manifest.workers.values()):
                return opened.runtime.name
        near = " or ".join(hit.tool for hit in hits[:5])
        advice = f"Did you mean {near}?" if near else "Search with find_tools."
        raise CallError("UnknownTool", f"{path[:200]!r} names no one tool: write it as TOOLKIT:TOOL. {advice}")

    async def _any(self) -> Opened:
        for name in self._some_names(1):
            return await self._shelf.open(name)
        raise CallError("ToolUnavailable", "This runs in a toolkit, and there is none yet. Use convert_repository.")

    def _some_names(self, count: int) -> list[str]:
        """Unlike `Store.names`, it looks into no more toolkits than it returns."""
        folder = self._store.root / "toolkits"
        with suppress(FileNotFoundError):
            names = sorted(os.listdir(folder), key=str.lower)
            return list(islice((name for name in names if (folder / name / "current").exists()), count))
        return []


def _split(name: str) -> tuple[str, str]:
    """The toolkit, if one is named, and the rest. In `pwr::pwr.t.test` the colons are R's."""
    toolkit, colon, rest = name.partition(":")
    return (toolkit, rest) if colon and NAME.fullmatch(toolkit) and not rest.startswith(":") else ("", name)


def _qualified(toolkit: str, step: Step) -> Step:
    return step if step.tool in BUILT_IN else replace(step, tool=f"{toolkit}:{step.tool}")


def _as_tool(hit: index.Hit) -> Tool:
    """Only what a search shows."""
    return Tool(
        name=hit.tool,
        target=hit.target,
        status=hit.status,
        description=hit.description,
        kind="function",
        worker="",
        input_schema={},
    )
