"""A Toolbox for the whole store. Nothing of a toolkit is read until it is searched for or called."""

import asyncio
from collections.abc import Iterable
from typing import Self

from msgspec.structs import replace

from toolrosella import search
from toolrosella.gateway import store_tools
from toolrosella.gateway.open_toolkits import IDLE_SECONDS, OpenToolkits
from toolrosella.gateway.routing import NAMES_SHOWN, Router, split
from toolrosella.gateway.tools import BUILT_IN_HERE, ONLY_HERE, OWN
from toolrosella.llm import Model
from toolrosella.runtime import Caller, Policy, Reply, Session
from toolrosella.runtime.builtins import BUILT_IN, MAP
from toolrosella.runtime.grants import with_all_grants
from toolrosella.runtime.lookups import found_guides, found_tools, summary_of
from toolrosella.runtime.values import handles_in
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Step, Tool


class Gateway:
    """Use it from one event loop, and close it before its session. `model` helps to search and to convert."""

    name = "toolrosella"
    built_in = BUILT_IN_HERE

    def __init__(self, session: Session, *, model: Model | None = None, idle: float = IDLE_SECONDS) -> None:
        self.session = session
        self._store = session.store
        self._toolkits = OpenToolkits(session, idle)
        self._router = Router(self._store, self._toolkits)
        self._arrivals = asyncio.Lock()  # finding a toolkit may wait, and calls must keep their order
        self._own = {} if self._store.user else OWN  # a lab's user cannot change the store that all share
        self._store_tools = store_tools.StoreTools(session, model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._toolkits.close()

    @property
    def instructions(self) -> str:
        names = self._router.some_names(NAMES_SHOWN + 1)
        held = ", ".join(names[:NAMES_SHOWN]) + (" and more" if len(names) > NAMES_SHOWN else "")
        lines = [
            "Tools made from scientific libraries, each named TOOLKIT:TOOL. guide and find_tools search all "
            "toolkits, or one if the query begins with `TOOLKIT:`."
            + (" If nothing fits, use search_repositories and then convert_repository." if self._own else ""),
            f"Toolkits: {held or 'none yet'}.",
        ]
        policy = self.session.policy
        for verb, folders in (("read", policy.read), ("read and write", policy.write)):
            if folders:
                lines.append(f"Tools may {verb}: {clean(', '.join(map(str, folders)), 500)}")
        return "\n".join(lines)

    @property
    def policy(self) -> Policy:
        return with_all_grants(self.session.policy, self._store)

    def listed(self) -> list[Tool]:
        return list(self._own.values())

    def note_earlier(self, tools: Iterable[str]) -> None:
        """These ran in a session that this one goes on from, so their toolkits have lost their state."""
        for toolkit, tool in map(split, dict.fromkeys(tools)):
            self._toolkits.earlier.setdefault(toolkit.lower(), []).append(tool)

    async def find(self, query: str, limit: int) -> Reply:
        toolkit, words = self._scope_of(query)
        if toolkit and not words.strip():
            best = (await self._toolkits.open(toolkit)).runtime.listed()[:limit]
            hits = (search.Hit(toolkit, tool.name, tool.target, tool.status, tool.description) for tool in best)
            return Reply({"result": list(map(summary_of, hits))})
        return await asyncio.to_thread(
            search.consult, self._store, lambda table: found_tools(table, words, limit, toolkit)
        )

    async def guide(self, query: str, limit: int, toolkit: str = "") -> Reply:
        named, words = self._scope_of(query)
        scope = named or (self._store.open(toolkit).folder.parent.name if toolkit else None)
        return await asyncio.to_thread(
            search.consult, self._store, lambda table: found_guides(table, words, limit, scope)
        )

    def _scope_of(self, query: str) -> tuple[str | None, str]:
        """The toolkit that a query begins with, if any, and the rest of it."""
        name, words = split(query.strip())
        toolkit = self._store.find(name) if name else None
        return (toolkit.folder.parent.name, words) if toolkit else (None, query)

    async def describe(self, name: str) -> Tool:
        if name in self._own:
            return self._own[name]
        opened, inner = await self._router.locate(name, {}, [])
        with self._toolkits.using([opened]):
            tool = await opened.runtime.describe(inner)
        toolkit = opened.runtime.name
        example = tool.example and [_qualified(toolkit, step) for step in tool.example]
        return replace(tool, name=f"{toolkit}:{tool.name}", example=example)

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        if name in self._own:
            args = ONLY_HERE.checked(name, args)
            return Reply({"result": await self._store_tools.call(name, args, caller)})
        async with self._arrivals:
            owners = self._toolkits.owners(handles_in(args))
            if (inner := split(name)[1]) == MAP.name:
                opened, args = await self._router.locate_map(name, args, owners)
            else:
                opened, inner = await self._router.locate(name, args, owners)
        if inner in BUILT_IN:
            args = {key: value for key, value in args.items() if key != "toolkit"}
        with self._toolkits.using([opened, *owners]):
            return await opened.runtime.call(inner, args, caller)


def _qualified(toolkit: str, step: Step) -> Step:
    if step.tool in BUILT_IN:
        return replace(step, args=step.args | {"toolkit": toolkit})
    return replace(step, tool=f"{toolkit}:{step.tool}")
