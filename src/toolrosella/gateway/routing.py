"""Which toolkit a call goes to. That follows from the call and the store alone, never from what was called before."""

import asyncio
import os
from contextlib import suppress
from itertools import islice

from msgspec import to_builtins

from toolrosella import search
from toolrosella.errors import ToolRosellaError
from toolrosella.gateway.open_toolkits import Opened, OpenToolkits
from toolrosella.runtime import CallError
from toolrosella.runtime.builtins import IN_THE_PROCESS, RUN_CODE
from toolrosella.runtime.steps import steps_of
from toolrosella.runtime.values import as_part, has_kind
from toolrosella.toolkit.model import JsonObject, Step
from toolrosella.toolkit.store import NAME, Store

NAMES_SHOWN = 40


class Router:
    def __init__(self, store: Store, toolkits: OpenToolkits) -> None:
        self._store, self._toolkits = store, toolkits

    async def locate(self, name: str, args: JsonObject, owners: list[Opened]) -> tuple[Opened, str]:
        """The toolkit, and the tool's name there. `owners` hold the objects that the call takes."""
        toolkit, inner = split(name)
        if inner == RUN_CODE.name:
            return await self._for_code(toolkit or args.get("toolkit", "")), inner
        if inner in IN_THE_PROCESS:
            return await self._for_built_in(toolkit or args.get("toolkit", ""), inner, args, owners), inner
        return await self._open(toolkit or await self._home_of(name, owners)), inner

    async def locate_map(self, name: str, args: JsonObject, owners: list[Opened]) -> tuple[Opened, JsonObject]:
        """The toolkit of all its steps, and its arguments as that toolkit takes them."""
        steps, homes = steps_of(args), [await self._open(toolkit) for toolkit in split(name)[:1] if toolkit]
        for step in steps:
            toolkit, inner = split(step.tool)
            if toolkit := toolkit or (step.args.get("toolkit", "") if inner in IN_THE_PROCESS else ""):
                homes.append(await self._open(toolkit))
        homes = homes or [(await self.locate(steps[0].tool, steps[0].args, owners))[0]]
        if len({home.runtime.name for home in homes}) > 1:
            raise CallError("InvalidArguments", "The steps of one map run in one toolkit. Make a map for each.")
        local = [_as_local(step) for step in steps]
        return homes[0], {key: args[key] for key in ("over", "save") if key in args} | {"steps": to_builtins(local)}

    async def _for_code(self, toolkit: str) -> Opened:
        """Its inputs may be another toolkit's, so they say nothing of where it is to run."""
        names = [toolkit] if toolkit else self.some_names(NAMES_SHOWN)
        if len(names) != 1:
            advice = f"such as: {', '.join(names)}" if names else "once convert_repository has made one"
            raise CallError("InvalidArguments", f"Code runs in a toolkit. Give `toolkit`, {advice}.")
        return await self._open(names[0])

    def some_names(self, count: int) -> list[str]:
        """Unlike `Store.names`, it looks into no more toolkits than it returns."""
        folder = self._store.root / "toolkits"
        with suppress(FileNotFoundError):
            names = sorted(os.listdir(folder), key=str.lower)
            return list(islice((name for name in names if (folder / name / "current").exists()), count))
        return []

    async def _for_built_in(self, toolkit: str, tool: str, args: JsonObject, owners: list[Opened]) -> Opened:
        operands = args.get("args") if tool == "operate" else [args.get("handle")]
        subject = as_part(operands[0])[0] if isinstance(operands, list) and operands else ""
        named = await self._open(toolkit) if toolkit else None
        for home in self._toolkits.owners([subject] if subject else []):
            if named not in (None, home):
                raise CallError("InvalidArguments", f"{subject} is of {home.runtime.name}. Leave out `toolkit`.")
            return home
        if named or len(owners) == 1:
            return named or owners[0]
        names = self.some_names(NAMES_SHOWN)
        if not names:
            raise CallError("ToolUnavailable", "This runs in a toolkit, and there is none yet. Use convert_repository.")
        if len(names) > 1 and (owners or has_kind(args)):
            cause = f"This call of {tool} depends on the toolkit that it runs in, and does not say which."
            raise CallError("InvalidArguments", f"{cause} Give `toolkit`, such as: {', '.join(names)}.")
        return await self._for_plain_values(names)

    async def _for_plain_values(self, names: list[str]) -> Opened:
        """Every Python process gives the same for them."""
        for name in dict.fromkeys([*self._toolkits.opened, *names]):
            with suppress(ToolRosellaError):
                opened = await self._toolkits.open(name)
                if opened.runtime.language == "python" and not opened.runtime.manifest.closed:
                    return opened
        return await self._open(names[0])

    async def _home_of(self, path: str, owners: list[Opened]) -> str:
        """A target's path needs no toolkit before it while only one can be meant."""
        hits = await asyncio.to_thread(search.tools_named, path, store=self._store)
        homes = {hit.toolkit for hit in hits if hit.name != path}
        homes = homes & {each.runtime.name for each in owners} or homes or await self._homes_by_prefix(path, owners)
        if len(homes) == 1:
            return homes.pop()
        near = " or ".join(hit.tool for hit in hits[:5])
        advice = f"Did you mean {near}?" if near else "Search with find_tools."
        raise CallError("UnknownTool", f"{path[:200]!r} names no one tool: write it as TOOLKIT:TOOL. {advice}")

    async def _homes_by_prefix(self, path: str, owners: list[Opened]) -> set[str]:
        """Many toolkits reach NumPy, so only a toolkit's own package, or its objects, can stand for its name."""
        names = self.some_names(2)
        for opened in owners or ([await self._open(names[0])] if len(names) == 1 else []):
            if any(path.startswith(tuple(spec.prefixes)) for spec in opened.runtime.manifest.workers.values()):
                return {opened.runtime.name}
        package = path.partition(".")[0] + "."
        tools = (tool for opened in self._toolkits.opened.values() for tool in opened.runtime.listed())
        if sibling := next((tool.target for tool in tools if tool.target.startswith(package)), ""):
            return {hit.toolkit for hit in await asyncio.to_thread(search.tools_named, sibling, store=self._store)}
        return set()

    async def _open(self, toolkit: str) -> Opened:
        try:
            return await self._toolkits.open(toolkit)
        except ToolRosellaError as error:
            if NAME.fullmatch(toolkit) and self._store.find(toolkit):
                raise
            raise CallError("UnknownTool", f"{error.cause} Search with find_tools.") from None


def _as_local(step: Step) -> Step:
    inner = split(step.tool)[1]
    args = {key: value for key, value in step.args.items() if key != "toolkit" or inner not in IN_THE_PROCESS}
    return Step(tool=inner, args=args, name=step.name)


def split(name: str) -> tuple[str, str]:
    """The toolkit, if one is named, and the rest. In `pwr::pwr.t.test` the colons are R's."""
    toolkit, colon, rest = name.partition(":")
    return (toolkit, rest) if colon and NAME.fullmatch(toolkit) and not rest.startswith(":") else ("", name)
