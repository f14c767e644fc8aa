"""One toolkit, ready to be called."""

import asyncio
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec import to_builtins

from toolrosella.integrity import why_broken
from toolrosella.runtime import code
from toolrosella.runtime.advice import may_be_damage
from toolrosella.runtime.builtins import INSPECT, MAP, ON_A_CLOSED_TOOLKIT, ON_ONE_TOOLKIT, RUN_CODE, BuiltIn
from toolrosella.runtime.calling import Call
from toolrosella.runtime.calls import Ask, Caller, CallError, Reply
from toolrosella.runtime.catalog import Catalog, opened
from toolrosella.runtime.grants import saved_grants
from toolrosella.runtime.journal import Entry, new_entry
from toolrosella.runtime.output import shorten
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.protocol import GuestReply
from toolrosella.runtime.replies import STATUS_NOTES
from toolrosella.runtime.session import Session
from toolrosella.runtime.state import State
from toolrosella.runtime.steps import MAX_CHAIN_DEPTH, joined, run_steps, steps_of, with_arguments
from toolrosella.runtime.turns import Queue, Turn
from toolrosella.runtime.validation import Validator
from toolrosella.runtime.values import handles_in, has_kind, substitute
from toolrosella.runtime.version import Version
from toolrosella.runtime.worker import Worker
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Manifest, Step, Tool
from toolrosella.toolkit.store import Store

if TYPE_CHECKING:
    from toolrosella.runtime.mapping.on_dask import Share


class Runtime:
    """A Toolbox for one toolkit, which follows it when it is converted again. Use it from one event loop, and close it.

    With `replay` it serves the verifier: every result kept, no journal or questions, and a work folder under
    `scratch`. Runtimes that are given one `session` share their work folder and handles. `as_code` writes an example.
    """

    def __init__(
        self,
        toolkit: Toolkit,
        policy: Policy | None = None,
        *,
        ask: Ask | None = None,
        replay: bool = False,
        manifest: Manifest | None = None,
        scratch: Path | None = None,
        session: Session | None = None,
        as_code: Callable[[Toolkit, Tool], str] | None = None,
    ) -> None:
        self._as_code = as_code
        self.replay, self.queue, self._ask = replay, Queue(), ask
        self._states: dict[str, State] = {}
        policy = policy or Policy()
        with ExitStack() as stack:
            self._serve(Version(toolkit, manifest))
            stack.callback(lambda: self._version.close())
            self.name = self.manifest.name
            if replay:
                scratch = scratch or Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
                policy = replace(policy, directory=policy.directory or toolkit.files)
            self.session = session or stack.enter_context(Session(self.name, policy, scratch=scratch))
            self._given = policy
            # Its timeout is read at each call; the rest is fixed when a process starts.
            self.policy = policy if replay else self._with_saved_grants()
            self._paths = Paths(toolkit, self.policy, self.session.work)
            stack.callback(self._paths.run.close)
            stack.callback(self.rest, "Its server has stopped.")
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def toolkit(self) -> Toolkit:
        return self._version.toolkit

    @property
    def manifest(self) -> Manifest:
        return self._version.manifest

    @property
    def built_in(self) -> BuiltIn:
        return ON_A_CLOSED_TOOLKIT if self.manifest.closed and not self.replay else ON_ONE_TOOLKIT

    @property
    def language(self) -> str:
        """In which `operate` works on plain values."""
        return self.manifest.workers[self._version.worker_for_values].language if self.manifest.workers else ""

    @property
    def is_awake(self) -> bool:
        return any(state.is_alive for state in self._states.values())

    def warm(self) -> None:
        """Start loading the library of the best tool. It needs no event loop."""
        if self.manifest.workers:
            self._state(self._version.first_worker).running()

    def rest(self, fate: str) -> None:
        """End its processes. The next caller is told why."""
        for state in self._states.values():
            state.stop(fate)

    def note_loss(self, fate: str, tools: list[str]) -> None:
        """For a session that goes on from an earlier one, in which these tools ran."""
        self._state(self._version.worker_for_values).note_loss(fate, tools)

    async def reset(self) -> None:
        """Go back to the state after start: no objects, no settings, no files."""
        for state in self._states.values():
            await state.reset()
        self.session.handles.clear()
        self.session.written.clear()
        self._paths.run.empty()

    @property
    def instructions(self) -> str:
        lines = [f"Tools made from {self.name}. {clean(self.manifest.summary, 300)}".strip()]
        lines = [clean(self.manifest.warning, 500), *lines] if self.manifest.warning else lines
        lines += [clean(substitute, 300) for substitute in self.manifest.substitutes[:5]]
        for verb, folders in (("read", self.policy.read), ("read and write", self.policy.write)):
            if folders:
                lines.append(f"They may {verb}: {clean(', '.join(map(str, folders)), 500)}")
        return "\n".join(lines)

    def listed(self) -> list[Tool]:
        self._follow_if_idle()
        return [tool for tool in self.manifest.tools if tool.listed and tool.status != "failed"]

    async def find(self, query: str, limit: int) -> Reply:
        from toolrosella.runtime.lookups import found_tools

        self._follow_if_idle()
        return await asyncio.to_thread(self._version.index.consult, lambda table: found_tools(table, query, limit, ""))

    async def guide(self, query: str, limit: int, toolkit: str = "") -> Reply:
        from toolrosella.runtime.lookups import found_guides

        self._follow_if_idle()
        query = query.strip().removeprefix(f"{self.name}:")
        return await asyncio.to_thread(self._version.index.consult, lambda table: found_guides(table, query, limit, ""))

    async def describe(self, name: str) -> Tool:
        self._follow_if_idle()
        async with Turn([] if self._catalog.knows(name) else [self.queue], name, Caller()):
            tool = (await self._catalog.lookup(name))[0]
        written = await asyncio.to_thread(self._as_code, self.toolkit, tool) if self._as_code and tool.example else ""
        return msgspec.structs.replace(tool, example_code=written, notes=[*tool.notes, *self._seek_proof(tool)])

    def _seek_proof(self, tool: Tool) -> list[str]:
        """Starts it where that can be done, and gives a note that says so."""
        if not tool.pending or tool.status != "untested":
            return []
        if self.session.start_proof is None:
            return [f"`toolrosella prove {self.name} {tool.name}` tries the rest of its evidence."]
        self.session.start_proof(self.name, tool.name)
        return ["Its proof has been started in the background. It can be called meanwhile."]

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        """Call a tool, or a built-in one that runs the library. `toolbox.dispatch` adds the rest and catches errors."""
        if name == INSPECT.name and "file" in args:
            return await self._inspect_file(args, caller)
        handles = self.session.handles
        objects = {handle: handles[handle] for handle in handles_in(args) if handle in handles}
        if files := {handle: held.stands_for for handle, held in objects.items() if held.stands_for}:
            args = substitute(args, files)
        others = (held.state.queue for held in objects.values() if not held.stands_for)
        async with Turn({self.queue, *others}, name, caller) as turn:
            self._follow()
            try:
                reply = await self._call(name, args, caller, turn)
            except CallError as error:
                reply = error.reply()
            return reply if self.replay else await self._with_upkeep(reply)

    async def _inspect_file(self, args: JsonObject, caller: Caller) -> Reply:
        from toolrosella.runtime.glance import inspect_file

        async with Turn([self.queue], INSPECT.name, caller):
            return await asyncio.to_thread(inspect_file, args["file"], self._paths, self.session)

    async def _with_upkeep(self, reply: Reply) -> Reply:
        """Adds what the user must do about the toolkit itself."""
        if outdated := not self.session.store.user and self._version.outdated():  # a lab's user cannot update it
            reply.content["warnings"] = [outdated, *reply.content.get("warnings", ())]
        error = reply.content.get("error")
        if error and may_be_damage(error) and (cause := await asyncio.to_thread(why_broken, self.toolkit)):
            error["message"] = f"{cause} {shorten(error['message'], 2000)}"
        return reply

    async def _lookup(self, name: str, depth: int) -> tuple[Tool, Validator]:
        """A chain's steps, which lie deeper, may call what is withheld from its caller."""
        return await (self._whole_catalog if depth or self.replay else self._catalog).lookup(name)

    async def _call(self, name: str, args: JsonObject, caller: Caller, turn: Turn, depth: int = 0) -> Reply:
        tool, validator = await self._lookup(name, depth)
        reply = await self._performed(tool, validator, args, caller, turn, depth)
        reply.content.pop("unverified", None)  # a chain's own status is what counts, and not its last step's
        if tool.worker and not (tool.verified or reply.failed or self.replay or caller.is_part):
            reply.content["unverified"] = STATUS_NOTES[tool.status]
        return reply

    async def _performed(
        self, tool: Tool, validator: Validator, args: JsonObject, caller: Caller, turn: Turn, depth: int
    ) -> Reply:
        if tool.kind == "chain":
            return await self._chain(tool, validator.check(args), caller, turn, depth)
        entry = new_entry(self.name, Step(tool=tool.target, args=args))
        try:
            entry.step.args = validator.check(args)
            return await (self._map(entry, caller, turn) if tool is MAP else self._one(tool, entry, caller, turn))
        except CallError as error:
            entry.error = error.kind
            raise
        except BaseException:
            entry.error = "Interrupted"
            raise
        finally:
            if self.session.journal and not caller.is_part:
                self.session.journal.write(entry, self.manifest)

    async def _one(self, tool: Tool, entry: Entry, caller: Caller, turn: Turn) -> Reply:
        if not self.replay:  # a receipt's arguments are the evidence
            entry.step.args = self._version.settler.settled(tool, entry.step.args)
        state = self._state_for(tool, entry.step.args)
        call = Call(tool, entry, caller, state, self.session, self.policy, self.replay)
        notes = await self._supplied([entry.step] if tool is RUN_CODE else [], caller)
        reply = _with_warnings(await call.run(turn, self._version.guarded, caller.ask or self._ask), notes)
        if tool is RUN_CODE:
            code.advise_on_packages(reply, self.manifest)
        if tool is RUN_CODE and not caller.is_part:
            code.drop_known_tables(reply, self.session)
        if call.used:
            code.add_tools_used(reply, call.used, partial(self._catalog.with_identity, self._worker_for_code()))
        return reply

    async def _map(self, entry: Entry, caller: Caller, turn: Turn) -> Reply:
        from toolrosella.runtime.mapping import MapCall, Parts

        state_for, call = partial(self._state_for, args={}), partial(self._call, turn=turn)
        parts = Parts(self.session, self.policy, self._version, self._lookup, state_for, call, _map_share)
        notes = await self._supplied(steps_of(entry.step.args), caller)
        return _with_warnings(await MapCall(entry, caller, parts).run(turn, caller.ask or self._ask), notes)

    async def _supplied(self, steps: list[Step], caller: Caller) -> list[str]:
        if not (steps and self.policy.code and self._version.worker_for_code == "python"):
            return []
        called = {step.tool for step in steps} - {RUN_CODE.name}
        chained = [each for tool in self.manifest.tools if tool.name in called for each in tool.steps] if called else []
        calls = [step.args for step in (*steps, *chained) if step.tool == RUN_CODE.name]
        return await code.supply_libraries(calls, self.toolkit, self.manifest, self.session, caller) if calls else []

    async def _chain(self, tool: Tool, args: JsonObject, caller: Caller, turn: Turn, depth: int) -> Reply:
        if depth >= MAX_CHAIN_DEPTH or not tool.steps:
            raise CallError("ToolUnavailable", f"The chain {tool.name} has no steps, or calls itself.")
        steps = with_arguments(tool.steps, args)

        async def perform(step: Step, resolved: JsonObject) -> Reply:
            terms = caller if step is steps[-1] else replace(caller, keep=bool(step.name), witness=False, is_last=False)
            return await self._call(step.tool, resolved, terms, turn, depth + 1)

        return joined(await run_steps(steps, perform))

    def _state_for(self, tool: Tool, args: JsonObject) -> State:
        if tool.worker:
            return self._state(tool.worker)
        if tool is RUN_CODE:
            return self._state(self._worker_for_code())
        held = (self.session.handles[handle].state for handle in handles_in(args))
        if own := next((state for state in held if state.queue is self.queue), None):
            return own
        takes_values = tool.name == "operate" or has_kind(args)
        return self._state(self._version.worker_for_values if takes_values else self._version.first_worker)

    def _worker_for_code(self) -> str:
        if not self.policy.code:
            raise CallError("NotAllowed", "The user has taken run_code away, with --no-code. Call the tools instead.")
        if not (worker := self._version.worker_for_code):
            cause = f"{self.name} has no Python or R process to run code in."
            raise CallError("ToolUnavailable", f"{cause} Call its tools, or loop over them with map.")
        return worker

    def _state(self, worker: str) -> State:
        if worker not in self._states:
            self._states[worker] = State(self.name, self.queue, self._paths, partial(self._launch, worker))
        return self._states[worker]

    def _launch(self, worker: str) -> Worker:
        return self._version.launch(worker, self.policy, self._paths, self.session, self.replay)

    async def _describe(self, worker: str, target: str) -> GuestReply:
        running = self._state(worker).running()
        try:
            return await running.request({"op": "describe", "target": target}, max(self.policy.timeout, 60))
        finally:
            running.printed()

    def _serve(self, version: Version) -> None:
        self._version, self._catalog = version, Catalog(version.manifest, self._describe)
        self._whole_catalog = Catalog(opened(version.manifest), self._describe)

    def _with_saved_grants(self) -> Policy:
        return saved_grants(self.manifest, self.session.store).added_to(self._given)

    def _follow_if_idle(self) -> None:
        if not self.queue.turns:
            self._follow()

    def _follow(self) -> None:
        if not self.replay and (toolkit := self._version.successor()):
            earlier = self._version
            self._serve(Version(toolkit))
            if not self._version.runs_as(earlier):
                self.rest(f"Another version of {self.name} is served from here on, whose results may differ.")
                self.policy = self._with_saved_grants()
                self._paths.follow(toolkit, self.policy)
            earlier.close()


def _map_share(share: "Share") -> JsonObject:
    """On a cluster's worker."""
    args = {"steps": to_builtins(share.steps), "over": {"rows": [fields for _, fields in share.items]}}

    async def mapped() -> Reply:
        with (
            Session(share.toolkit.manifest.name, share.policy, Store(share.store)) as session,
            Runtime(share.toolkit, share.policy, session=session) as runtime,
        ):
            return await runtime.call(MAP.name, args, Caller(is_part=True))

    return asyncio.run(mapped()).content


def _with_warnings(reply: Reply, warnings: list[str]) -> Reply:
    if warnings:
        reply.content["warnings"] = [*warnings, *reply.content.get("warnings", ())]
    return reply
