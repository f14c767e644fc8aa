"""One toolkit, ready to be called."""

import asyncio
import os
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from toolrosella import sandbox
from toolrosella.runtime import consent, risk
from toolrosella.runtime.advice import advice_for
from toolrosella.runtime.builtins import BUILT_IN, BUILT_IN_VALIDATORS
from toolrosella.runtime.calls import Ask, Caller, CallError, Reply
from toolrosella.runtime.catalog import Catalog
from toolrosella.runtime.crew import Crew, Errand, Outcome
from toolrosella.runtime.grants import saved_grants
from toolrosella.runtime.handles import new_handle
from toolrosella.runtime.journal import Entry, describe_inputs, new_entry
from toolrosella.runtime.paths import Named, Paths, not_granted
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.pool import MAX_WORKERS
from toolrosella.runtime.protocol import Answer
from toolrosella.runtime.replies import compose
from toolrosella.runtime.session import Session
from toolrosella.runtime.steps import run_steps, with_arguments
from toolrosella.runtime.values import handles_in, has_kind, is_handle, strings, substitute
from toolrosella.runtime.worker import Worker
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Manifest, Step, Tool
from toolrosella.toolkit.store import in_use
from toolrosella.toolkit.text import clean

if TYPE_CHECKING:
    from toolrosella.toolkit.index import ToolFinder

RESET_SECONDS = 30.0
MAX_CHAIN_DEPTH = 8


class Runtime:
    """A Toolbox for one toolkit. Use it from one event loop, and close it.

    With `replay` it serves the verifier: one worker, every result kept, no journal or questions, and a work folder
    under `scratch`. Runtimes that are given one `session` share their work folder and handles.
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
    ) -> None:
        self.toolkit = toolkit
        self.replay = replay
        self._ask = ask
        policy = policy or Policy()
        with ExitStack() as stack:
            stack.enter_context(in_use(toolkit))
            self.manifest = manifest or toolkit.manifest
            self.name = self.manifest.name
            if replay:
                scratch = scratch or Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
                policy = replace(policy, directory=policy.directory or toolkit.files)
            self.session = session or Session(self.name, policy, scratch=scratch)
            if session is None:
                stack.callback(self.session.close)
            # Its timeout is read at each call; the rest is fixed when a worker starts.
            self.policy = policy if replay else saved_grants(self.manifest, self.session.store).added_to(policy)
            self._paths = Paths(toolkit, self.policy, self.session.work)
            self._catalog = Catalog(self.manifest, self._describe)
            self._crews = {
                name: Crew(
                    self.name, self.session, self._paths, partial(self._launch, name), 1 if replay else MAX_WORKERS
                )
                for name in self.manifest.workers
            }
            stack.callback(self.rest)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def warm(self) -> None:
        """Start loading the library of the best tool. It needs no event loop."""
        if self._crews:
            self._crews[self._first_worker].pool.warm(self.policy.allows("network"))

    def rest(self) -> None:
        """End the workers. A later call starts them again, and rebuilds the objects that it can."""
        for crew in self._crews.values():
            crew.pool.stop("It was stopped while idle.")

    async def reset(self) -> None:
        """Go back to the state after start: no objects, no settings, an empty work folder."""
        for crew in self._crews.values():
            crew.settings.clear()
            for worker in crew.pool.workers:
                await _reset(worker)
        self.session.handles.clear()
        self.session.written.clear()
        self.session.work.empty()

    @property
    def instructions(self) -> str:
        lines = [f"Tools made from {self.name}. {clean(self.manifest.summary, 300)}".strip()]
        for verb, folders in (("read", self.policy.read), ("read and write", self.policy.write)):
            if folders:
                lines.append(f"They may {verb}, by absolute path: {clean(', '.join(map(str, folders)), 500)}")
        return "\n".join(lines)

    def listed(self) -> list[Tool]:
        return [tool for tool in self.manifest.tools if tool.listed and tool.status != "failed"]

    async def find(self, query: str, limit: int) -> list[Tool]:
        return await asyncio.to_thread(lambda: self._finder.search(query, limit))

    async def describe(self, name: str) -> Tool:
        return (await self._catalog.lookup(name))[0]

    async def call(self, name: str, args: JsonObject, caller: Caller, depth: int = 0) -> Reply:
        """Call a tool, `inspect` or `operate`. `toolbox.dispatch` adds the other built-in tools and catches errors."""
        if name in ("inspect", "operate"):
            tool, validator = BUILT_IN[name], BUILT_IN_VALIDATORS[name]
        else:
            tool, validator = await self._catalog.lookup(name)
        if tool.kind == "chain":
            return await self._chain(tool, validator.check(args), caller, depth)
        entry = new_entry(self.name, Step(tool=tool.target, args=args))
        try:
            args = entry.step.args = validator.check(args)
            return await self._call(tool, args, caller, entry)
        except CallError as error:
            entry.error = error.kind
            raise
        except BaseException:
            entry.error = "Interrupted"
            raise
        finally:
            if self.session.journal:
                self.session.journal.write(entry, self.manifest)

    async def _chain(self, tool: Tool, args: JsonObject, caller: Caller, depth: int) -> Reply:
        if depth >= MAX_CHAIN_DEPTH or not tool.steps:
            raise CallError("ToolUnavailable", f"The chain {tool.name} has no steps, or calls itself.")
        steps = with_arguments(tool.steps, args)

        async def perform(step: Step, resolved: JsonObject) -> Reply:
            terms = caller if step is steps[-1] else Caller(caller.ask, keep=step.name is not None)
            return await self.call(step.tool, resolved, terms, depth + 1)

        return joined(await run_steps(steps, perform))

    async def _call(self, tool: Tool, args: JsonObject, caller: Caller, entry: Entry) -> Reply:
        texts = strings(args)
        handles = [text for text in texts if is_handle(text)]
        outputs = consent.output_names(tool, args)
        if self.policy.sandbox and not self.replay:
            await self._admit(tool, args, caller, entry)
        may_write = bool(outputs) or (bool(tool.worker) and (tool.effects.writes or not tool.effects.observed))
        named = self._paths.expose([text for text in texts if text not in handles], outputs, may_write)
        self._screen(tool, texts, named)
        if named.inputs and self.session.journal:
            entry.inputs = await asyncio.to_thread(describe_inputs, named.inputs, self._paths.readable)
        errand = Errand(
            self._request(tool, substitute(args, named.rewritten) if named.rewritten else args, caller),
            handles,
            list(named.inputs.values()),
            network=self.policy.allows("network") or "network" in entry.decisions,
            seconds=self.policy.timeout,
            may_write=may_write,
            targets=named.targets,
            unrepeatable=_unrepeatable(tool, self.replay),
        )
        outcome = await self._crew_for(tool, args).perform(errand, caller)
        reply = compose(outcome, self.session, self._paths, advice_for(tool, outcome.answer, named, self.policy))
        if caller.witness:
            reply.witness, reply.effects = outcome.answer.witness, _effects(outcome)
        _complete(entry, reply, handles, outcome)
        return reply

    async def _admit(self, tool: Tool, args: JsonObject, caller: Caller, entry: Entry) -> None:
        if self._guarded:
            risk.refuse_detours(tool, args, self._guarded)
        risk.refuse_shell_syntax(tool, args, self.session.handles)
        risks = risk.standing_risks(tool)
        if replaced := consent.replaced_files(tool, args, self._paths, self.session):
            risks["overwrite"] = f"would replace {clean(', '.join(replaced), 500)}"
        if risks:
            ask = caller.ask or self._ask
            await consent.obtain_consent(self.name, tool, args, risks, self.policy, ask, entry.decisions)
            self._paths.approved.update(replaced)

    def _screen(self, tool: Tool, texts: list[str], named: Named) -> None:
        for path in named.denied:
            # A bare word may match a file by chance, so it gets its advice only if the call fails.
            if path in texts and os.path.isfile(path):
                raise CallError("PermissionError", not_granted(path))
        if named.inputs and self.policy.sandbox and not self.policy.allows("large"):
            risk.screen_sizes(tool, named.inputs.values(), self.policy.limits.memory_bytes)

    def _request(self, tool: Tool, args: JsonObject, caller: Caller) -> JsonObject:
        request: JsonObject = {"op": tool.name, "args": args, "handle": new_handle(), "self_handle": new_handle()}
        if tool.worker:
            request |= {"op": "call", "target": tool.target, "kind": tool.kind, "binding": tool.binding}
        if caller.keep or self.replay:
            request["keep"] = True
        if caller.witness:
            request["witness"] = True
        return request

    def _crew_for(self, tool: Tool, args: JsonObject) -> Crew:
        if tool.worker:
            return self._crews[tool.worker]
        if handles := handles_in(args):
            return self.session.handles[handles[0]].family.crew
        if tool.name == "operate" or has_kind(args):  # a program's worker knows only files and text
            workers = (each.worker for each in self.manifest.tools if each.kind != "command")
            return self._crews[next(filter(self._crews.__contains__, workers), self._first_worker)]
        return self._crews[self._first_worker]

    async def _describe(self, worker: str, target: str) -> Answer:
        request = {"op": "describe", "target": target}
        return await self._crews[worker].ask(request, self.policy.allows("network"), max(self.policy.timeout, 60))

    def _launch(self, name: str, network: bool) -> Worker:
        spec, policy = self.manifest.workers[name], self.policy
        confinement = sandbox.for_guest(
            self.toolkit,
            spec,
            self.session.work.path,
            read=(*policy.read, self.session.exchange),
            write=policy.write,
            network=network,
            secrets=policy.secrets,
            gpu=self.replay or any(tool.effects.gpu for tool in self.manifest.tools),
            limits=policy.limits,
            sandbox=policy.sandbox,
        )
        start = {"op": "start", "config": spec.config, "prefixes": spec.prefixes, "replay": self.replay}
        start["toolkit"] = str(self.toolkit.folder)
        return Worker(sandbox.command_of(self.toolkit, spec), confinement, start, policy.cpu)

    @cached_property
    def _first_worker(self) -> str:
        return next(
            (tool.worker for tool in self.manifest.tools if tool.worker in self._crews), next(iter(self._crews))
        )

    @cached_property
    def _guarded(self) -> frozenset[str]:
        return risk.guarded_names(self.manifest.tools)

    @cached_property
    def _finder(self) -> "ToolFinder":
        from toolrosella.toolkit.index import ToolFinder

        return ToolFinder([tool for tool in self.manifest.tools if tool.status != "failed"])


def joined(replies: list[Reply]) -> Reply:
    """The last reply of a chain, with the files, figures and warnings of the earlier ones."""
    last = replies[-1]
    for key in ("files", "warnings", "tables"):
        items = [item for reply in replies for item in reply.content.get(key, ())]
        if items and len(str(items)) < 3000:
            last.content[key] = [item for position, item in enumerate(items) if item not in items[:position]]
    last.images = next((reply.images for reply in reversed(replies) if reply.images), [])
    return last


async def _reset(worker: Worker) -> None:
    worker.unneeded.clear()
    try:
        if worker.alive and worker.ready and (not worker.resets or (await worker.request(_RESET, RESET_SECONDS)).error):
            worker.stop()
    except CallError:
        return  # it has ended, which is a clean state too
    worker.printed()


_RESET = {"op": "reset"}


def _unrepeatable(tool: Tool, replay: bool) -> str:
    if replay:
        return "nothing is rebuilt while verifying"
    if risks := risk.standing_risks(tool):
        return f"{tool.name} {next(iter(risks.values()))}"
    return ""


def _effects(outcome: Outcome) -> JsonObject:
    effects = outcome.answer.effects or {}
    return effects | {
        "observed": True,
        "writes": bool(effects.get("writes") or outcome.written),
        "files": outcome.written,
        "seconds": outcome.seconds,
        "memory": outcome.worker.process.memory() if outcome.worker.alive else 0,
    }


def _complete(entry: Entry, reply: Reply, handles: list[str], outcome: Outcome) -> None:
    content = reply.content
    if read_as := outcome.answer.read_as:
        entry.step.args = {name: read_as.get(name, value) for name, value in entry.step.args.items()}
    if handles:
        entry.step.args = substitute(entry.step.args, {handle: {"$step": handle} for handle in handles})
    entry.step.name = content.get("handle")
    entry.built_self = content.get("self", "")
    entry.error = content["error"]["type"] if reply.failed else ""
    entry.files = content.get("files", [])
    entry.seconds = round(outcome.seconds, 4)
