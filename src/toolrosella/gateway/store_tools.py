"""The gateway's own tools: searching, converting, teaching and writing projects. Each imports what it needs."""

import asyncio
import json
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import msgspec

from toolrosella.convert.repair_tools import HINTS, PROBE_SECONDS, by_a_model
from toolrosella.gateway import permission
from toolrosella.gateway.tools import CONVERT, PROBE, PROJECT, READ_SOURCE, SEARCH, TEACH
from toolrosella.llm import Model
from toolrosella.progress import Progress
from toolrosella.runtime import Caller, CallError, Policy, Session, closed
from toolrosella.text import clean
from toolrosella.toolkit.findings import Conversion, Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints, hints_as_toml
from toolrosella.toolkit.model import VERIFIED, JsonObject, Tool
from toolrosella.toolkit.store import in_use

T = TypeVar("T")

AT_ONCE = 2
SHOWN = 10
_ASSESSED = ("name", "source", "description", "stars", "license", "relevance", "reason", "structure", "toolkit")


class StoreTools:
    def __init__(self, session: Session, model: Model | None) -> None:
        self._session = session
        self._store = session.store
        self._model = model
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def call(self, name: str, args: JsonObject, caller: Caller) -> JsonObject:
        works = {
            SEARCH.name: self.search,
            CONVERT.name: self.convert,
            READ_SOURCE.name: self.read_source,
            PROBE.name: self.probe,
            TEACH.name: self.teach,
            PROJECT.name: self.project,
        }
        return await works[name](args, caller)

    async def project(self, args: JsonObject, caller: Caller) -> JsonObject:
        """Its trial repeats the session's code, so it has only the rights for which code needs nobody's yes."""
        session, policy = self._session, self._session.policy
        if not session.journal:
            raise CallError("NotAllowed", "The journal is off, so there is no record to write a project from.")
        if not (policy.sandbox or policy.allows("code")):
            raise CallError("NotAllowed", "Without a sandbox, trying a project needs --allow code.")
        terms = policy if policy.allows("code") else Policy(memory=policy.memory)

        def work(progress: Progress) -> JsonObject:
            from toolrosella.sharing.project import history_as_project

            if not (self._store.root / "journal" / f"{session.id}.jsonl").exists():
                raise CallError("InvalidArguments", "This session has made no call yet.")
            project = history_as_project(
                session.work.new_folder("project-"),
                args.get("toolkit"),
                session=session.id,
                last=args.get("last"),
                policy=terms,
                store=self._store,
                progress=progress,
            )
            told = msgspec.structs.asdict(project)
            return {key: value[:30] if isinstance(value, list) else value for key, value in told.items()}

        async with self._turns:
            return await _in_a_thread(work, caller)

    async def search(self, args: JsonObject, caller: Caller) -> JsonObject:
        await permission.to_search(args["query"], self._session.policy, caller)

        def work(progress: Progress) -> JsonObject:
            from toolrosella.discover import search_repositories

            model = self._model and self._model.renewed()
            search = search_repositories(args["query"], model=model, store=self._store, progress=progress)
            self._count(search.usage)
            return {
                "tools": [
                    {"name": hit["tool"], "description": _first_line(hit["description"])} for hit in search.tools
                ],
                "chosen": [
                    {"for": clean("; ".join(each.tasks), 300), "source": each.source, "alternatives": each.alternatives}
                    for each in search.chosen[:SHOWN]
                ],
                "repositories": [
                    {key: msgspec.to_builtins(value) for key in _ASSESSED if (value := getattr(repository, key))}
                    for repository in search.repositories[:SHOWN]
                ],
                "notes": [clean(note, 300) for note in search.notes[:SHOWN]],
            }

        return await _in_a_thread(work, caller)

    async def convert(self, args: JsonObject, caller: Caller) -> JsonObject:
        """The first source that converts; failing that, the one with the most working tools."""
        sources = list(dict.fromkeys([args["source"], *args.get("alternatives", ())]))
        hints = by_a_model(args.get("hints", {})).plus(Hints(together_with=args.get("with", [])))
        await permission.to_convert(sources, hints, args.get("without", []), self._session.policy, caller)
        caller.activity = lambda: "Waiting for other conversions"
        tried: list[Conversion] = []
        cancelled = threading.Event()
        try:
            async with self._turns:
                for source in sources:
                    own = ({}, Hints()) if tried else (args, hints)
                    tried.append(await _in_a_thread(partial(self._convert, source, *own, cancelled), caller))
                    if tried[-1].converted:
                        break
        finally:
            cancelled.set()
        if not (working := [conversion for conversion in tried if not conversion.failure]):
            kept = [json.dumps(self._standing(tried[0]))] if args.get("keep") and tried[0].rounds else []
            raise CallError("ConversionFailed", "\n".join([*map(_shortfall, tried), *kept]))
        best = max(working, key=lambda each: (each.converted, sum(each.tools[s] for s in ("confirmed", "reproduced"))))
        return self._account(best, [each for each in tried if each is not best])

    async def read_source(self, args: JsonObject, caller: Caller) -> JsonObject:
        from toolrosella.convert.examining import read_source

        toolkit, where = self._to_repair(args), {key: args[key] for key in args.keys() - {"toolkit"}}
        return await asyncio.to_thread(read_source, toolkit, **where)

    async def probe(self, args: JsonObject, caller: Caller) -> JsonObject:
        """It has fewer rights than `run_code` has with no grant, so nobody is asked."""
        toolkit, policy = self._to_repair(args), self._session.policy
        if not policy.code:
            raise CallError("NotAllowed", "The user has taken the running of code away, with --no-code.")

        def work(progress: Progress) -> JsonObject:
            from toolrosella.convert.examining import probe

            seconds = min(args.get("seconds", PROBE_SECONDS), policy.timeout)
            with in_use(toolkit), self._store.scratch() as scratch:
                workers = toolkit.manifest.workers.values()
                return probe(toolkit, workers, args["command"], seconds, scratch, policy.memory)

        async with self._turns:
            return await _in_a_thread(work, caller)

    async def teach(self, args: JsonObject, caller: Caller) -> JsonObject:
        manifest, policy = self._store.open(args["toolkit"]).manifest, self._session.policy
        await permission.to_teach(manifest, args["code"], "expose" in args, self._session, caller)

        def work(progress: Progress) -> JsonObject:
            from toolrosella.convert.teaching import teach

            lesson = teach(
                manifest.name,
                args["code"],
                by="model",
                expose=args.get("expose"),
                language=args.get("language"),
                store=self._store,
                sandbox=policy.sandbox,
                network=policy.allows("network"),
                hosts=policy.hosts,
                progress=progress,
            )
            return {
                "tools": {f"{lesson.name}:{name}": status for name, status in list(lesson.tools.items())[:100]},
                "improved": [f"{lesson.name}:{name}" for name in lesson.improved[:100]],
                "problems": [_told(problem) for problem in lesson.problems[:3]],
            }

        async with self._turns:
            return await _in_a_thread(work, caller)

    def _to_repair(self, args: JsonObject) -> Toolkit:
        toolkit = self._store.open(args["toolkit"])
        if toolkit.manifest.closed:
            raise closed.refusal(toolkit.manifest, "it cannot be looked into from here")
        return toolkit

    def _convert(
        self, source: str, args: JsonObject, hints: Hints, stop: threading.Event, progress: Progress
    ) -> Conversion:
        from toolrosella.convert.batch.job import BatchJob, perform
        from toolrosella.convert.batch.running import DEFAULT_DISK
        from toolrosella.convert.budget import checked_time_limit
        from toolrosella.toolkit.batches import Row

        policy = self._session.policy
        terms = {
            "time_limit": checked_time_limit(None, has_model=self._model is not None),
            "sandbox": policy.sandbox,
            "network": policy.allows("network"),
            "hosts": policy.hosts,
            "memory": policy.memory,
            "model": self._model.name if self._model else "none",
            "without": args.get("without", []),
            "keep": args.get("keep", False),
        }
        with self._store.scratch() as scratch:
            (scratch / "hints.toml").write_text(hints_as_toml(hints), encoding="utf-8")
            row = Row(source=source, name=args.get("name", ""), hints=str(scratch / "hints.toml"))
            conversion = perform(BatchJob(row, self._store.root, terms, DEFAULT_DISK), progress, stop)
        self._count({} if conversion.unchanged else conversion.usage)
        return conversion

    def _account(self, conversion: Conversion, others: list[Conversion]) -> JsonObject:
        name = conversion.name
        listed = [tool for tool in self._store.open(name).manifest.tools if tool.listed]
        return {
            "name": name,
            "source": conversion.source,
            "converted": conversion.converted,
            "tools": conversion.tools,
            "seconds": conversion.seconds,
            "best_tools": [_summary(name, tool) for tool in listed[:SHOWN]],
            "problems": [] if conversion.converted else [_told(problem) for problem in conversion.problems[:3]],
            "notes": [*map(_shortfall, others), *(clean(note, 300) for note in conversion.notes[:5])],
        } | ({"for_repairs": self._standing(conversion)} if _is_wanting(conversion) else {})

    def _standing(self, conversion: Conversion) -> JsonObject:
        from toolrosella.convert.examining import standing

        if not (toolkit := self._store.find(conversion.name)):
            return {}
        found = standing(toolkit.manifest, conversion.problems, conversion.notes, toolkit.hints())
        return found | {"possible_hints": HINTS["description"]}

    def _count(self, usage: dict[str, int]) -> None:
        if self._model:
            self._model.add(usage)


async def _in_a_thread(work: Callable[[Progress], T], caller: Caller) -> T:
    latest = ["Starting"]

    def progress(stage: str, message: str) -> None:
        latest[0] = clean(f"{stage}: {message}", 200)

    caller.activity = lambda: latest[0]
    return await asyncio.to_thread(work, progress)


def _is_wanting(conversion: Conversion) -> bool:
    return not conversion.headline or not VERIFIED.issuperset(conversion.headline.values())


def _shortfall(conversion: Conversion) -> str:
    why = _told(conversion.failure) if conversion.failure else f"It is kept as {conversion.name}, with few tools."
    return f"{conversion.source} did not convert. {why}"


def _told(problem: Problem) -> str:
    where = f"{problem.stage}, {problem.where}" if problem.where else problem.stage
    return clean(f"{clean(problem.message, 500)} ({where}) {problem.hint}\n{problem.log[-800:]}", 1700)


def _summary(toolkit: str, tool: Tool) -> JsonObject:
    return {"name": f"{toolkit}:{tool.name}", "status": tool.status, "description": _first_line(tool.description)}


def _first_line(description: str) -> str:
    return clean(description.partition("\n")[0], 200)
