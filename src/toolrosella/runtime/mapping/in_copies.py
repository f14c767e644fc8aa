"""Running items in copies of the session's process, which its guest makes as the host hands out batches."""

import itertools
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

import msgspec

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.delivery import deliver_into
from toolrosella.runtime.mapping.checkpoint import Checkpoint, Stamps, stamps_of
from toolrosella.runtime.mapping.schedule import Item, ItemBatch, Schedule
from toolrosella.runtime.mapping.table import outcome_of
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.performing import Exported, with_exported
from toolrosella.runtime.protocol import Failure, GuestReply
from toolrosella.runtime.replies import relocated
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import Named, Use, stage_files
from toolrosella.runtime.table_requests import TableRequests
from toolrosella.runtime.uses import defaults_of, may_write, surer, uses_of
from toolrosella.runtime.values import substitute
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Tool


@dataclass
class Work:
    """What the items are to do, and where their outcomes go."""

    tools: list[Tool]
    arguments_for: Callable[[JsonObject], list[JsonObject]]  # raises CallError for an item that cannot be tried
    folder_for: Callable[[int], str]  # an item's own, relative to the work folder
    exported: Exported
    checkpoint: Checkpoint


@dataclass
class _Running:
    batch: ItemBatch
    paths: Paths
    tables: TableRequests
    named: Named
    cleanup: ExitStack


class InCopies:
    """`supply` answers the guest during one `map` request."""

    def __init__(self, work: Work, schedule: Schedule, paths: Paths, session: Session) -> None:
        self._work, self._schedule, self._paths, self._session = work, schedule, paths, session
        self._running: dict[int, _Running] = {}
        self._read: dict[int, Stamps] = {}  # by the first item of a shared batch that awaits its check
        self._numbers = itertools.count()

    def close(self) -> None:
        for running in self._running.values():
            running.cleanup.close()

    async def supply(self, need: GuestReply) -> JsonObject:
        if need.batch is not None and need.batch not in self._running:
            raise CallError("WorkerError", "The worker spoke of items that it was not given.")
        if need.need != "items":
            return await self._running[need.batch or 0].tables.supply(need)
        if need.batch is not None:
            with self._running[need.batch].cleanup:
                self._finish(self._running.pop(need.batch), need)
        while batch := self._schedule.next():
            if order := self._begin(batch):
                return order
        return {}

    def _begin(self, batch: ItemBatch) -> JsonObject | None:
        arguments = self._arguments(batch)
        if not batch.items:
            return None
        with ExitStack() as cleanup:
            paths = self._paths.for_a_copy()
            cleanup.callback(paths.run.close)
            try:
                named = self._staged(paths, arguments)
            except CallError as error:
                self._refuse(batch, error)
                return None
            tables = cleanup.enter_context(closing(TableRequests(self._session, paths)))
            self._running[number := next(self._numbers)] = _Running(batch, paths, tables, named, cleanup.pop_all())
        self._read[batch.items[0][0]] = self._read.get(batch.items[0][0]) or stamps_of(_files_read(paths, named))
        arguments = with_exported(
            substitute(arguments, named.rewritten) if named.rewritten else arguments, self._work.exported
        )
        items = [[item[0], args] for item, args in zip(batch.items, arguments, strict=True)]
        return {"batch": number, "folder": str(paths.run.path), "items": items, "places": named.rewritten}

    def _arguments(self, batch: ItemBatch) -> list[list[JsonObject]]:
        """An item whose arguments are refused is done with, and leaves the batch."""
        arguments, items, batch.items = [], batch.items, []
        for item in items:
            try:
                arguments.append(self._work.arguments_for(item[1]))
                batch.items.append(item)
            except CallError as error:
                self._refuse(ItemBatch([item]), error)
        return arguments

    def _staged(self, paths: Paths, arguments: list[list[JsonObject]]) -> Named:
        tools, uses = self._work.tools, dict[str, Use]()
        for each in arguments:
            for tool, args in zip(tools, each, strict=True):
                for text, use in uses_of(tool, args).items():
                    uses[text] = surer(uses.get(text, use), use)
        for text in uses:
            self._session.handles.refuse_mistyped(text)
        defaults = [text for tool, args in zip(tools, arguments[0], strict=True) for text in defaults_of(tool, args)]
        writes, is_program = any(may_write(tool, uses) for tool in tools), tools[0].kind == "command"
        return stage_files(paths, uses, defaults, may_write=writes, is_program=is_program, replay=False)

    def _refuse(self, batch: ItemBatch, error: CallError) -> None:
        if len(batch.items) > 1:
            self._schedule.split(batch)
        elif batch.checks:
            self._schedule.settle(batch, [], [], False)
        else:
            self._work.checkpoint.add([(batch.items[0], outcome_of(error.reply().content))], {})

    def _finish(self, running: _Running, report: GuestReply) -> None:
        batch, is_alone = running.batch, len(running.batch.items) == 1
        replies = report.replies if len(report.replies) == len(batch.items) else []
        if is_alone and not replies:
            replies = [GuestReply(error=report.failure or Failure("WorkerError", "The worker gave no reply."))]
        written = running.paths.run.changes()[0]
        is_kept = is_alone and not batch.checks
        places = deliver_into(running.paths, written, self._work.folder_for(batch.items[0][0])) if is_kept else {}
        outcomes = [outcome_of(_content(reply, places, running)) for reply in replies]
        if written and not is_kept:
            outcomes = []
        done = self._schedule.settle(batch, outcomes, [reply.seconds for reply in report.replies], bool(written))
        if done:
            self._work.checkpoint.add(done, self._files_of(done, batch) | stamps_of(places.values()))

    def _files_of(self, done: list[tuple[Item, JsonObject]], batch: ItemBatch) -> Stamps:
        of_check = self._read.pop(batch.items[0][0], {})
        return self._read.pop(done[0][0][0], of_check)


def _files_read(paths: Paths, named: Named) -> list[str]:
    folders = [name for name in named.names if os.path.isabs(name) and os.path.isdir(name)]
    inside = [f"{parent}/{leaf}" for folder in folders for parent, _, leaves in os.walk(folder) for leaf in leaves]
    return [*named.inputs.values(), *paths.run.sources(), *folders, *inside]


def _content(reply: GuestReply, places: dict[str, str], running: _Running) -> JsonObject:
    content: JsonObject = {
        "files": list(places.values()),
        "warnings": [clean(each, 300) for each in reply.warnings[:5]],
    }
    content["stdout"], content["stderr"] = reply.printed
    if reply.error:
        advice = running.named.advice[:1] if len(running.batch.items) == 1 else []
        return content | {"error": {"type": reply.error.type, "message": " ".join([reply.error.message, *advice])}}
    if reply.result is msgspec.UNSET:
        return content | {"error": {"type": "WorkerError", "message": "The worker gave no result."}}
    content |= {
        "result": reply.result,
        "digits": reply.digits,
        "fields": reply.fields,
        "changed": reply.changed or None,
    }
    return relocated(content, places, running.paths)  # type: ignore[no-any-return]
