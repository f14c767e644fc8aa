"""One call, from its checked arguments to its reply."""

import asyncio

from toolrosella.runtime import risk
from toolrosella.runtime.advice import advice_for
from toolrosella.runtime.builtins import INSPECT, RUN_CODE
from toolrosella.runtime.calls import Ask, Caller, CallError, Reply
from toolrosella.runtime.consent import Consent, overwriting
from toolrosella.runtime.handles import Held, refuse_stand_ins
from toolrosella.runtime.journal import Entry, describe_inputs
from toolrosella.runtime.performing import Performed, Request, message_for, perform
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.recording import note_outcome, note_read
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.replies import compose
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import stage_files
from toolrosella.runtime.state import State
from toolrosella.runtime.turns import Turn
from toolrosella.runtime.uses import defaults_of, may_write, uses_of
from toolrosella.runtime.values import as_part, handles_in, is_handle, substitute
from toolrosella.toolkit.model import JsonObject, Tool


class Call:
    """`entry` holds the arguments, and is completed for the journal."""

    def __init__(
        self, tool: Tool, entry: Entry, caller: Caller, state: State, session: Session, policy: Policy, replay: bool
    ) -> None:
        self._tool, self._entry, self._args, self._caller = tool, entry, entry.step.args, caller
        self._state, self._session, self._policy, self._replay = state, session, policy, replay
        self._uses = uses_of(tool, self._args)
        self.used: list[str] = []  # the identities that the guest names for code

    async def run(self, turn: Turn, guarded: frozenset[str], ask: Ask | None) -> Reply:
        request = await self._prepared()
        if not self._replay:
            consent = Consent(self._entry.toolkit, self._tool, self._args, self._policy, ask, self._entry.decisions)
            request = await self._admitted(request, consent, guarded, turn)
        self._entry.folders = request.named.folders
        if request.named.inputs and self._session.journal:
            readable = self._state.paths.readable
            self._entry.inputs = await asyncio.to_thread(describe_inputs, request.named.inputs, readable)
        worker = await self._state.worker_for(self._caller)
        self._caller.activity = worker.activity
        worker.has_run_code |= self._tool is RUN_CODE
        earlier = dict(self._state.paths.work.latest) if self._tool is RUN_CODE else {}
        try:
            outcome = await perform(self._state, worker, request, self._session)
        except CallError as error:
            if self._tool is RUN_CODE and not worker.alive:
                raise CallError(error.kind, f"Its process has ended, with all variables. {error.cause}") from None
            raise
        self._state.note_served(self._tool.name)
        advice = advice_for(self._tool, outcome.answer, request.named, self._policy)
        reply = compose(outcome, self._session, self._state.paths, advice, self._tool is RUN_CODE)
        self.used = outcome.answer.used
        if self._caller.witness:
            reply.witness, reply.effects = outcome.answer.witness, _effects(outcome)
        _complete(self._entry, reply, request, outcome)
        if self._session.journal:
            await self._record(reply, outcome.answer.opened, earlier)
        return reply

    async def _record(self, reply: Reply, opened: list[str], earlier: dict[str, str]) -> None:
        def record() -> None:
            note_read(self._entry, opened, earlier, self._state.paths)
            note_outcome(self._entry, reply.content, self._state.paths)

        await asyncio.to_thread(record) if opened or "files" in reply.content else record()

    async def _prepared(self) -> Request:
        tool, policy, paths = self._tool, self._policy, self._state.paths
        self._state.stop_if_exposed()
        await self._state.refuse_if_lost(self._caller)
        objects = self._objects()
        named = stage_files(
            paths,
            self._uses,
            defaults_of(tool, self._args),
            may_write=may_write(tool, self._uses),
            is_program=tool.kind == "command",
            replay=self._replay,
            shows_all=tool is RUN_CODE and not self._replay,
        )
        if named.inputs and policy.sandbox and not policy.allows("large"):
            risk.screen_sizes(tool, named.inputs.values(), policy.limits.memory_bytes)
        remembered = (name for held in objects.values() for name in held.names)
        replacing = Replacing(paths, named, remembered, policy.allows("overwrite") or not policy.sandbox)
        args = substitute(self._args, named.rewritten) if named.rewritten else self._args
        message = self._message(args, bool(objects) or "self" in args)
        if tool is RUN_CODE:
            message["places"] = named.rewritten
        return Request(message, objects, named, replacing, policy.timeout, self._replay)

    def _objects(self) -> dict[str, Held]:
        handles = self._session.handles
        for text in self._uses:
            handles.refuse_mistyped(text)
        if self._tool is INSPECT and not self._replay:
            _refuse_inspecting_text(self._args)
        refuse_stand_ins(self._args)
        objects = {handle: handles.living(handle) for handle in handles_in(self._args)}
        for handle, held in objects.items():
            is_changed = self._tool.effects.mutates or as_part(self._args.get("self"))[0] == handle
            if held.state is not self._state and self._tool.worker and is_changed:
                raise CallError(
                    "NotTransferable",
                    f"{handle} is in another process, of {held.state.toolkit}, so {self._tool.name} could change only "
                    "a copy of it. Make the object with this toolkit's own tools, or save it and pass the file.",
                )
        return objects

    async def _admitted(self, request: Request, consent: Consent, guarded: frozenset[str], turn: Turn) -> Request:
        replaced = request.replacing.foreseen() if self._policy.sandbox else []
        if self._policy.sandbox:
            risk.refuse_unsafe_arguments(self._tool, self._args, guarded, self._session.handles)
        if await consent.obtained_for([self._tool], overwriting(replaced), self._state, turn):
            request = await self._prepared()  # files and objects may have changed meanwhile
        request.replacing.approved.update(replaced)
        request.consent = consent
        return request

    def _message(self, args: JsonObject, has_objects: bool) -> JsonObject:
        message = message_for(self._tool) | {"args": args}
        if self._caller.keep or self._replay:
            message["keep"] = True
        if self._caller.witness:
            message["witness"] = True
        if has_objects and not (self._caller.is_last or self._replay):
            message["lazy"] = True
        return message


def _refuse_inspecting_text(args: JsonObject) -> None:
    if "handle" not in args:
        raise CallError("InvalidArguments", "As a step, inspect needs a `handle`.")
    if isinstance(text := args["handle"], str) and not is_handle(text):
        raise CallError(
            "InvalidArguments",
            f"{text[:100]!r} is not a handle. Give the `handle` of an earlier reply. For a file, give `file` for a "
            'look at it, or as the handle {"$kind": "table", "value": FILE} or {"$kind": "text", "value": FILE}.',
        )


def _effects(outcome: Performed) -> JsonObject:
    effects, written = outcome.answer.effects or {}, list(outcome.delivered.places.values())
    return effects | {
        "observed": True,
        "writes": bool(effects.get("writes") or written),
        "files": written,
        "seconds": outcome.seconds,
        "memory": outcome.worker.process.memory() if outcome.worker.alive else 0,
    }


def _complete(entry: Entry, reply: Reply, request: Request, outcome: Performed) -> None:
    content = reply.content
    if read_as := outcome.answer.read_as:
        entry.step.args = {name: read_as.get(name, value) for name, value in entry.step.args.items()}
    if request.objects:
        entry.step.args = substitute(entry.step.args, {handle: {"$step": handle} for handle in request.objects})
    entry.step.name = content.get("handle")
    entry.built_self = content.get("self", "")
    entry.error = content["error"]["type"] if reply.failed else ""
    entry.files = content.get("files", [])
    entry.seconds = round(outcome.seconds, 4)
