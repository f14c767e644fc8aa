"""A session cut into scripts. Each runs in one environment, and data passes between them in files."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.code import LANGUAGES
from toolrosella.runtime.handles import new_handle
from toolrosella.runtime.journal import Entry
from toolrosella.runtime.steps import steps_of
from toolrosella.sharing.dependence import needed_for, references
from toolrosella.sharing.history import that_count
from toolrosella.toolkit.model import Json, Manifest, Step, Tool

Tools = dict[str, dict[str, Tool]]  # by toolkit, and then by name


class Process(NamedTuple):
    toolkit: str
    language: str
    age: int  # how often it had been lost before


@dataclass
class Part:
    process: Process
    entries: list[Entry]


def by_process(entries: list[Entry], manifests: dict[str, Manifest], tools: Tools) -> list[tuple[Process, Entry]]:
    """Without the failures that changed nothing."""
    lost, makers, placed = Counter[str](), dict[str | None, Process](), []
    for entry in entries:
        lost[entry.toolkit] += entry.error == "StateLost"
        held = [makers[handle] for handle in references(entry.step) if handle in makers]
        language = _language(entry, manifests[entry.toolkit], tools[entry.toolkit], held)
        process = makers[entry.step.name] = makers[entry.built_self] = Process(
            entry.toolkit, language, lost[entry.toolkit]
        )
        placed.append((process, entry))
    return placed


def without_idle_failures(placed: list[tuple[Process, Entry]], tools: Tools) -> list[tuple[Process, Entry]]:
    counting: set[int] = set()
    for process in dict(placed):
        own = [entry for each, entry in placed if each == process]
        counting.update(map(id, that_count(own, tools[process.toolkit], process.language)))
    return [pair for pair in placed if id(pair[1]) in counting]


def _language(entry: Entry, manifest: Manifest, tools: dict[str, Tool], held: list[Process]) -> str:
    step = steps_of(entry.step.args)[0] if entry.step.tool == "map" and not entry.error else entry.step
    if (tool := tools.get(step.tool)) and tool.worker in manifest.workers:
        return manifest.workers[tool.worker].language
    own = [each.language for each in held if each.toolkit == entry.toolkit and step.tool != "run_code"]
    ranked = [manifest.workers[tool.worker].language for tool in manifest.tools if tool.worker in manifest.workers]
    every = [*ranked, *(spec.language for spec in manifest.workers.values())]
    return [*own, *(language for language in every if language in LANGUAGES), *every][0]


class Cutter:
    """A script ends when another needs what it made. If its process goes on, the next repeats what that needs."""

    def __init__(self, tools: Tools) -> None:
        self._tools, self._parts = tools, list[Part]()
        self._done, self._waiting = defaultdict[Process, list[Entry]](list), dict[Process, list[Entry]]()
        self._makers: dict[str | None, Process] = {}  # of objects and files
        self._handed = 0

    def parts(self, placed: list[tuple[Process, Entry]]) -> list[Part]:
        for process, entry in placed:
            for file in entry.inputs.values():
                self._end_if_it_makes(file.path, process)
            self._add(process, self._with_own_objects(entry, process))
        for process in list(self._waiting):
            self._end(process)
        return self._parts

    def _add(self, process: Process, entry: Entry) -> None:
        self._waiting.setdefault(process, []).append(entry)
        self._makers |= dict.fromkeys([entry.step.name, entry.built_self, *entry.files], process)

    def _end_if_it_makes(self, path: str, reader: Process) -> None:
        maker = self._makers.get(path, reader)
        if maker != reader and any(path in entry.files for entry in self._waiting.get(maker, ())):
            self._end(maker)

    def _end(self, process: Process) -> None:
        new = self._waiting.pop(process)
        earlier = [entry for entry in self._done[process] if entry.step.tool != "hand_over"]
        self._done[process] = earlier + new
        self._parts.append(Part(process, needed_for(new, earlier + new, self._tools)))

    def _with_own_objects(self, entry: Entry, process: Process) -> Entry:
        senders: dict[Process, None] = {}

        def copied(value: Json) -> Json:
            whole = value.get("value") if isinstance(value, dict) and value.get("$kind") == "part" else value
            handle = whole.get("$step") if isinstance(whole, dict) else None
            if handle is None or (maker := self._makers.get(handle, process)) == process:
                return value
            self._handed += 1
            file, copy, senders[maker] = f"handed-{self._handed}.json", new_handle(), None
            self._add(maker, _made_up(entry, maker, Step(tool="hand_over", args={"value": value, "file": file})))
            self._add(process, _made_up(entry, process, Step(tool="taken_over", args={"file": file}, name=copy)))
            return {"$step": copy}

        args = rewrite(entry.step.args, copied)
        for sender in senders:
            self._end(sender)
        return replace(entry, step=replace(entry.step, args=args)) if senders else entry


def _made_up(cause: Entry, process: Process, step: Step) -> Entry:
    return Entry(time=cause.time, toolkit=process.toolkit, step=step, result=step.tool)
