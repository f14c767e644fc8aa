"""One request to a toolkit's process, with the objects that it takes and the files that it leaves."""

import os
import secrets
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.consent import Consent
from toolrosella.runtime.delivery import Delivered, deliver, leave_in_place
from toolrosella.runtime.handles import Held, made_by, new_handle
from toolrosella.runtime.oversight import Oversight
from toolrosella.runtime.paths import Paths, stamps_at
from toolrosella.runtime.protocol import Failure, GuestReply
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.runfolder import EXPORTS
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import Named
from toolrosella.runtime.state import State
from toolrosella.runtime.table_requests import TableRequests
from toolrosella.runtime.values import as_part, parts_in
from toolrosella.runtime.worker import Worker
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.toolkit.model import Json, JsonObject, Tool

MAX_REMEMBERED_NAMES = 32
Exported = dict[tuple[str, str], Json]  # by a handle and a path into it


@dataclass
class Request:
    """The message of a call, and its terms."""

    message: JsonObject
    objects: dict[str, Held]
    named: Named
    replacing: Replacing
    seconds: float
    replay: bool
    consent: Consent | None = None


@dataclass
class Performed:
    answer: GuestReply
    worker: Worker
    made: tuple[str, ...]
    printed: tuple[str, str]
    tables: list[JsonObject]
    seconds: float
    delivered: Delivered
    in_place: list[str] = field(default_factory=list)  # files that the tool wrote in granted folders itself


def message_for(tool: Tool) -> JsonObject:
    """The request for a call, but for its arguments."""
    message: JsonObject = {"op": tool.name, "handle": new_handle(), "self_handle": new_handle()}
    if tool.worker:
        message |= {"op": "call", "target": tool.target, "kind": tool.kind, "binding": tool.binding}
    return message


async def perform(state: State, worker: Worker, request: Request, session: Session) -> Performed:
    """Call it during a turn in the queues of `state` and of all that hold its objects."""
    if worker.unneeded:
        unneeded, worker.unneeded = worker.unneeded, []
        await worker.request({"op": "release", "handles": unneeded}, request.seconds)
    with ExitStack() as cleanup:
        if foreign := {handle: held for handle, held in request.objects.items() if held.state is not state}:
            args = request.message["args"]
            request.message["args"] = with_exported(
                args, await export_from(foreign, args, request.seconds, session, cleanup)
            )
        outcome = await _run(state.paths, worker, request, session)
    _remember(state, request, outcome, session)
    return outcome


async def _run(paths: Paths, worker: Worker, request: Request, session: Session) -> Performed:
    await worker.started()
    oversight = Oversight(worker, request.replacing, request.consent)
    before, began = stamps_at(request.named.targets), time.monotonic()
    try:
        with closing(TableRequests(session, paths)) as tables, oversight:
            answer = await worker.request(request.message, request.seconds, tables.supply)
    except BaseException:
        _deliver(paths, request, is_whole=False)
        raise
    seconds = time.monotonic() - began
    if refusal := oversight.refusal:  # even if the library made light of it
        answer = GuestReply(error=Failure(refusal.kind, refusal.cause))
    after = stamps_at(request.named.targets) | {path: stamp_at(path) for path in oversight.touched}
    before = before | oversight.touched
    in_place = [path for path, stamp in after.items() if stamp != before.get(path) and os.path.isfile(path)]
    made = made_by(request.message, answer.handle, answer.self_handle)
    delivered = _deliver(paths, request, is_whole=not answer.error)
    for path in in_place:
        paths.work.note(path)
    return Performed(answer, worker, made, worker.printed(), tables.read, seconds, delivered, in_place)


def _deliver(paths: Paths, request: Request, is_whole: bool) -> Delivered:
    return leave_in_place(paths) if request.replay else deliver(paths, request.replacing, is_whole)


def _remember(state: State, request: Request, outcome: Performed, session: Session) -> None:
    answer = outcome.answer
    names = {name for name in request.named.names if "." in name or "/" in name}
    if owner := request.objects.get(as_part(request.message["args"].get("self"))[0]):
        names = owner.names = _few(names | owner.names)
    for handle in outcome.made:
        is_plain = handle == answer.handle and isinstance(answer.result, (str, int, float))
        size = answer.size / len(outcome.made)
        session.handles.add(handle, Held(state, outcome.worker, size, answer.result if is_plain else None, _few(names)))
    session.handles.trim(spared=outcome.made)


def _few(names: set[str]) -> set[str]:
    return names if len(names) <= MAX_REMEMBERED_NAMES else set()


async def export_from(
    objects: dict[str, Held], args: Json, seconds: float, session: Session, cleanup: ExitStack
) -> Exported:
    """Each use of these objects in `args`, as an argument that any process takes. Its files last until `cleanup`."""
    exported = {}
    for handle, path in parts_in(args, objects) if objects else ():
        run, folder = objects[handle].state.paths.run, f"{EXPORTS}/{secrets.token_hex(8)}"
        run.make_folder(folder)
        cleanup.callback(run.discard, folder)
        value = {"$kind": "part", "value": handle, "path": path} if path else handle
        message = {"op": "export", "value": value, "folder": f"{run.path}/{folder}"}
        exported[handle, path] = await _export(handle, objects[handle], message, seconds, session)
    return exported


def with_exported(args: Json, exported: Exported) -> Json:
    return rewrite(args, lambda item: exported.get(as_part(item), item)) if exported else args


async def _export(handle: str, held: Held, message: JsonObject, seconds: float, session: Session) -> Json:
    """Only an object's own guest can read a path into it, and a part may be data where the whole is not."""
    with closing(TableRequests(session, held.state.paths)) as tables:
        answer = await held.worker.request(message, seconds, tables.supply)
    held.worker.printed()
    if answer.error:
        raise CallError(
            "NotTransferable",
            f"{handle} is in another process, of {held.state.toolkit}, and cannot be copied: {answer.error.message}",
        )
    return answer.value
