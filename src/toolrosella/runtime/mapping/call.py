"""One call of `map`, from its arguments to its reply."""

import asyncio
import hashlib
import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from toolrosella.cores import allotted_cores
from toolrosella.runtime import risk
from toolrosella.runtime.builtins import MAP, RUN_CODE
from toolrosella.runtime.calls import Ask, Caller, CallError, Reply
from toolrosella.runtime.consent import Consent, overwriting
from toolrosella.runtime.handles import Held, new_handle
from toolrosella.runtime.journal import MAX_KEPT_ITEMS, UNFINISHED_MAPS, Entry, describe_inputs
from toolrosella.runtime.mapping import in_order, items, on_dask, saving
from toolrosella.runtime.mapping.checkpoint import Checkpoint
from toolrosella.runtime.mapping.in_copies import InCopies, Work
from toolrosella.runtime.mapping.items import Items
from toolrosella.runtime.mapping.schedule import Item, Schedule
from toolrosella.runtime.mapping.steps import Lookup, Templates, refuse_unknown_fields
from toolrosella.runtime.mapping.table import Rows
from toolrosella.runtime.oversight import Oversight
from toolrosella.runtime.performing import export_from, with_exported
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.recording import note_outcome, note_read
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import Named, stage_files
from toolrosella.runtime.state import State
from toolrosella.runtime.steps import steps_of
from toolrosella.runtime.turns import Turn
from toolrosella.runtime.uses import uses_of
from toolrosella.runtime.values import as_part, handles_in, strings, substitute
from toolrosella.runtime.version import Version
from toolrosella.runtime.worker import Worker
from toolrosella.text import json_bytes
from toolrosella.toolkit.model import Json, JsonObject, Step, Tool

MAX_WHOLE = 8000  # characters of a table that a reply gives whole
MAX_PREVIEW = 1200


@dataclass
class Parts:
    """What a map needs of its toolkit's runtime."""

    session: Session
    policy: Policy
    version: Version
    lookup: Lookup
    state_for: Callable[[Tool], State]
    call: Callable[[str, JsonObject, Caller], Awaitable[Reply]]
    on_a_worker: on_dask.Perform


class MapCall:
    """`entry` holds the arguments, and is completed for the journal."""

    def __init__(self, entry: Entry, caller: Caller, parts: Parts) -> None:
        self._entry, self._args, self._caller, self._parts = entry, entry.step.args, caller, parts
        self._session, self._policy = parts.session, parts.policy
        self._steps, self._templates = steps_of(self._args), Templates()
        self._handles, self._cleanup = handles_in(self._args), ExitStack()

    async def run(self, turn: Turn, ask: Ask | None) -> Reply:
        await self._templates.add(self._steps, self._parts.lookup)
        tools = self._templates.tools
        placed = [tool for tool in tools if tool.worker or tool is RUN_CODE] or tools[:1]
        self._states = list(dict.fromkeys(map(self._parts.state_for, placed)))
        self._state, self._paths = self._states[0], self._states[0].paths
        consent = Consent(self._entry.toolkit, MAP, self._args, self._policy, ask, self._entry.decisions)
        with self._cleanup:
            self._scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(dir=self._session.exchange)))
            await self._refuse_if_lost()
            self._items = await self._read_items()
            refuse_unknown_fields(self._steps, self._items.names)
            replaced = saving.foreseen(self._args.get("save"), self._paths, self._policy)
            await consent.obtained_for(tools, overwriting(replaced), self._state, turn)
            await self._refuse_if_lost()
            self._folder = self._session.work.new_folder("map-")
            earlier = dict(self._paths.work.latest)
            checkpoint = await self._worked_through(consent)
            if self._caller.is_part:
                outcomes = [outcome for _, outcome in checkpoint.in_order()]
                return Reply({"outcomes": outcomes, "files": checkpoint.files()})
            reply = await self._reply(checkpoint, replaced)
            if self._session.journal:
                await asyncio.to_thread(self._note, checkpoint, reply, earlier)
            return reply

    def _note(self, checkpoint: Checkpoint, reply: Reply, earlier: dict[str, str]) -> None:
        """What a script needs to repeat it."""
        entry, refused = self._entry, ("InvalidArguments", "NotAllowed", "AmbiguousName")
        if self._items.count <= MAX_KEPT_ITEMS:
            done = checkpoint.in_order()
            entry.items = [None if (outcome["error"] or "").startswith(refused) else item for item, outcome in done]
        if self._objects:
            entry.items = substitute(entry.items, {each: {"$step": each} for each in self._objects})
        texts = [text for each in self._templates.calls for text in uses_of(each.tool, each.args)]
        note_read(entry, [*texts, *strings(entry.items)], earlier, self._paths)
        note_outcome(entry, reply.content, self._paths)

    async def _refuse_if_lost(self) -> None:
        for state in self._states:
            state.stop_if_exposed()
            await state.refuse_if_lost(self._caller)
        handles = self._session.handles
        self._objects = {handle: handles.living(handle) for handle in self._handles}

    async def _read_items(self) -> Items:
        match self._args["over"]:
            case {"grid": grid, **others} if not others:
                return items.of_grid(grid)
            case {"files": pattern, **others} if not others:
                return await asyncio.to_thread(items.of_files, pattern, self._paths)
            case {"rows": rows, **others} if not others:
                return await self._rows(await self._as_data(rows))
        raise CallError("InvalidArguments", f"map: `over` is one of {items.FORMS}.")

    async def _as_data(self, rows: Json) -> Json:
        if not (handle := as_part(rows)[0]):
            return rows
        held = {handle: self._objects[handle]}
        return with_exported(rows, await export_from(held, rows, self._policy.timeout, self._session, self._cleanup))

    async def _rows(self, rows: Json) -> Items:
        spec = rows if isinstance(rows, dict) and rows.get("$kind") == "table" else {"value": rows}
        if not isinstance(name := spec.get("value"), str):
            return items.of_json(name)
        named = stage_files(self._paths, {name: "input"}, [], may_write=False, is_program=False, replay=False)
        if name.startswith(f"{self._paths.run.path}/"):  # exported by this toolkit's own process
            named.inputs[name] = name
        if name not in named.inputs:
            raise CallError("FileNotFoundError", " ".join([f"map: there is no table file {name}.", *named.advice]))
        if self._session.journal:
            self._entry.inputs = await asyncio.to_thread(describe_inputs, named.inputs, self._paths.readable)
        options = {key: value for key, value in spec.items() if key not in ("$kind", "value", "exact", "levels")}
        tables = self._session.tables
        return await asyncio.to_thread(
            items.of_table_file, named.inputs[name], options, self._paths, tables, self._scratch
        )

    async def _worked_through(self, consent: Consent) -> Checkpoint:
        worker = None if self._policy.scheduler else await self._started()
        may_resume = worker is None or (worker.copies and len(self._states) == 1)
        checkpoint = Checkpoint(await asyncio.to_thread(self._checkpoint_file, may_resume), self._items.count)
        self._cleanup.push(lambda kind, *_: checkpoint.close(is_finished=kind is None))
        self._caller.activity = lambda: (
            f"{checkpoint.done:,} of {self._items.count:,} items, {checkpoint.failed:,} failed"
        )
        left = (item for item in enumerate(self._items.each()) if not checkpoint.has(item[0]))
        try:
            if worker is None:
                await self._on_dask(left, checkpoint, consent)
            elif may_resume:
                await self._in_copies(worker, left, checkpoint, consent)
            else:
                await self._in_order(left, checkpoint)
        except CallError as error:
            is_lost = self._state.has_served and not self._state.is_alive
            advice = f" {checkpoint.done:,} items are done: the same call goes on from there."
            raise CallError(
                error.kind, error.cause + (advice if may_resume and checkpoint.done and not is_lost else "")
            ) from None
        return checkpoint

    async def _started(self) -> Worker:
        worker = await self._state.worker_for(self._caller)
        self._caller.activity = worker.activity
        await worker.started()
        return worker

    async def _on_dask(self, left: Iterator[Item], checkpoint: Checkpoint, consent: Consent) -> None:
        if any(state.has_served for state in self._states) or handles_in([step.args for step in self._steps]):
            cause = "The cluster's workers lack the objects and settings that this session's earlier calls made."
            raise CallError(
                "NotTransferable", f"{cause} Put those calls in `steps`, and make the map in a new session."
            )
        # A yes to replacing the `save` file is none to replacing others.
        agreed = frozenset({*self._policy.allow, *consent.decisions.keys() - {"overwrite"}})
        terms = {"directory": Path(self._paths.directory), "read": (*self._policy.read, self._session.work.path)}
        policy = replace(self._policy, allow=agreed, work=Path(self._folder), scheduler="", journal=False, **terms)  # type: ignore[arg-type]
        whole = on_dask.Share(self._parts.version.toolkit, self._session.store.root, policy, self._steps, [])
        count = self._items.count - checkpoint.done
        await on_dask.run(self._policy.scheduler, whole, self._parts.on_a_worker, left, count, checkpoint)

    def _checkpoint_file(self, may_resume: bool) -> Path:
        """Its name covers all that the outcomes depend on, but for the files that the checkpoint itself watches."""
        if not (may_resume and self._session.journal):
            return self._scratch / "checkpoint" / "items"
        manifest, steps = self._parts.version.manifest, self._steps
        terms = [manifest.name, manifest.created, self._state.revision, self._paths.users, self._policy.secrets, steps]
        digest = hashlib.sha256(json_bytes(terms))
        for item in self._items.each():
            digest.update(json_bytes(item))
        return self._session.store.own / "journal" / UNFINISHED_MAPS / digest.hexdigest()[:32]

    def _folder_for(self, item: int) -> str:
        return f"{os.path.basename(self._folder)}/{item + 1:0{len(str(self._items.count))}}"

    async def _in_copies(self, worker: Worker, left: Iterator[Item], checkpoint: Checkpoint, consent: Consent) -> None:
        given = [[step.args for step in self._steps], self._args["over"].get("grid")]
        foreign = {handle: held for handle, held in self._objects.items() if held.state is not self._state}
        exported = await export_from(foreign, given, self._policy.timeout, self._session, self._cleanup)
        work = Work(self._templates.tools, self._arguments_for, self._folder_for, exported, checkpoint)
        cores = 1 if self._caller.is_part else allotted_cores()  # a cluster runs a share on each of its threads
        schedule = Schedule(left, self._items.count - checkpoint.done, cores, self._may_share())
        message = {"op": "map", "steps": [each.message for each in self._templates.calls], "cores": cores}
        message |= {"seconds": self._policy.timeout, "objects": list(self._objects)}
        replacing = Replacing(self._paths, Named(), (), self._policy.allows("overwrite") or not self._policy.sandbox)
        with closing(InCopies(work, schedule, self._paths, self._session)) as copies:
            with Oversight(worker, replacing, consent) as oversight:
                answer = await worker.request(message, None, copies.supply)
            for path in filter(os.path.isfile, oversight.touched):
                self._paths.work.note(path)
        worker.printed()
        if oversight.refusal:
            checkpoint.done = 0  # the library may have made light of it, so nothing is kept to go on from
            raise oversight.refusal
        if answer.error or checkpoint.done < self._items.count:
            kind, cause = (answer.error.type, answer.error.message) if answer.error else ("WorkerError", "It gave up.")
            raise CallError(kind, cause)

    def _arguments_for(self, item: JsonObject) -> list[JsonObject]:
        version, settled = self._parts.version, []
        for tool, args in zip(self._templates.tools, self._templates.checked_for(item), strict=True):
            settled.append(version.settler.settled(tool, args))
            if self._policy.sandbox:
                risk.refuse_unsafe_arguments(tool, settled[-1], version.guarded, self._session.handles)
        return settled

    def _may_share(self) -> bool:
        """Whether doing an item twice is harmless, and none is known to change an object of the session."""
        effects, policy = [tool.effects for tool in self._templates.tools], self._policy
        uses_network = policy.allows("network") or bool(policy.hosts) or any(each.network for each in effects)
        may_write = any(each.writes or each.processes or not each.observed for each in effects)
        changes_object = bool(handles_in([step.args for step in self._steps])) and any(each.mutates for each in effects)
        return policy.sandbox and not (uses_network or changes_object or (may_write and policy.write))

    async def _in_order(self, left: Iterator[Item], checkpoint: Checkpoint) -> None:
        for each in self._templates.calls:
            if each.tool.effects.mutates and self._objects.keys() & handles_in(each.args):
                cause = f"{each.tool.name} changes its object, and these items would run in one process."
                raise CallError("InvalidArguments", f"{cause} Make the object in `steps`, so that each has its own.")

        async def perform(step: Step, args: JsonObject) -> Reply:
            caller = replace(self._caller, keep=step.name is not None, is_last=False, is_part=True)
            return await self._parts.call(step.tool, args, caller)

        await in_order.run(self._steps, left, perform, self._paths, self._folder_for, checkpoint)

    async def _reply(self, checkpoint: Checkpoint, replaced: list[str]) -> Reply:
        rows, save = await asyncio.to_thread(Rows, self._items.names, checkpoint.in_order), self._args.get("save")
        whole = f"{self._folder}/table.parquet"
        write = partial(saving.write, rows, self._session, self._paths, self._scratch)
        files = await asyncio.to_thread(write, whole, save, replaced, self._policy)
        handle = self._keep(whole)
        first, is_whole = rows.within(MAX_WHOLE)
        content: JsonObject = {"result": first, "handle": handle}
        if not is_whole:
            preview = {"rows": self._items.count, "first": rows.within(MAX_PREVIEW)[0] or rows.columns[:50]}
            content["result"] = {"handle": handle, "type": "table", "value": preview, "truncated": True}
        extras = {"files": files or ([] if is_whole else [whole]), "warnings": self._warnings(checkpoint)}
        content |= {key: value for key, value in extras.items() if value}
        if self._items.summary:
            content["tables"] = [self._items.summary]
        for path in content.get("files", ()):
            self._session.note_written(path, self._paths.of_results)
        self._entry.step.args = substitute(self._args, {each: {"$step": each} for each in self._objects})
        self._entry.step.name, self._entry.files = handle, [*files, whole]
        return Reply(content)

    def _keep(self, path: str) -> str:
        """No process holds the table, so it outlasts them all and costs no memory."""
        handle, table = new_handle(), {"$kind": "table", "value": path, "index": False, "dates": False}
        self._session.handles.add(handle, Held(self._state, self._state.running(), 0, None, stands_for=table))
        return handle

    def _warnings(self, checkpoint: Checkpoint) -> list[str]:
        warnings = []
        if checkpoint.failed:
            errors = ((at, outcome["error"]) for at, (_, outcome) in enumerate(checkpoint.in_order(), 1))
            at, error = next(each for each in errors if each[1])
            warnings.append(
                f"{checkpoint.failed:,} of {checkpoint.done:,} items failed. The first is number {at}: {error}"
            )
        if checkpoint.resumed:
            warnings.append(f"{checkpoint.resumed:,} items were done by an earlier, interrupted call.")
        return warnings
