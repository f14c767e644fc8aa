"""Requests into replies."""

import itertools
import json
import os
import re
import warnings
from contextlib import suppress
from typing import Any, Callable, Dict, List, Set

from .. import interrupts, parts
from ..faults import FAILED, Fault, attempt
from ..iterators import is_bare, is_iterator
from ..programs.old_code import OldCode
from ..reach import Reach, is_internal
from ..values import Decoder
from ..values.viewing import MAX_CHARACTERS, about_number, shown
from .calling import CallHandler
from .channel import Channel, Message
from .code import CodeRunner
from .failures import failure, said
from .figures import Figures
from .opened import OpenedFiles
from .operating import operate
from .reply_parts import ReplyParts
from .saving import export, save

MAX_WARNINGS = 20
MAX_READ_AS = 100_000


class RequestHandler:
    def __init__(self, start: Message, channel: Channel) -> None:
        config = start.get("config") or {}
        self._channel = channel
        self._decoder = Decoder(Reach(config.get("packages", ()), start.get("prefixes", ())), channel.ask)
        self._scripts = _scripts(bool(start.get("replay"))) if config.get("loose") else None
        old = None if start.get("replay") else OldCode(start.get("toolkit", ""), config)
        self._caller = CallHandler(self._decoder, self._scripts, old if old and old.is_suspect else None)
        self._figures = Figures(is_rendering=not start.get("replay"))
        self._is_replay = bool(start.get("replay"))
        self._code, self._opened = CodeRunner(self._decoder, start.get("toolkit", "")), OpenedFiles()
        self._is_outdated = bool(old and old.is_suspect)
        self._translated = _names_of(config.get("loose", {}).get("python2", {}))
        self._folder = os.getcwd()
        self._warnings: List[str] = []
        self._actions: Dict[str, Callable[[Message, ReplyParts], Any]] = {
            "call": self._caller.call,
            "inspect": self._inspect,
            "run_code": self._run_code,
            "operate": lambda request, outcome: operate(request["args"], self._decoder, outcome),
        }

    def serve(self) -> None:
        """Returns at a `reset`, without answering it."""
        while True:
            request = self._channel.receive()
            if request.get("op") == "reset" and self._is_replay:
                return
            self._channel.send(self._completely(request))

    def _completely(self, request: Message) -> Message:
        process = os.getpid()
        try:
            answer = self._interruptibly(request)
        except BaseException as error:  # noqa: BLE001 - showing a result runs the library's code too
            answer = failure(error)
        if os.getpid() != process:
            os._exit(0)  # a fork of the library's has come back here
        if self._warnings:
            answer["warnings"] = answer.get("warnings", []) + self._take_warnings()
        self._tidy()
        return answer

    def _interruptibly(self, request: Message) -> Message:
        interrupts.allow(True)
        try:
            return self._answer(request)
        finally:
            interrupts.allow(False)

    def _answer(self, request: Message) -> Message:
        op = request.get("op")
        if op in self._actions:
            return self._perform(self._actions[op], request)
        if op == "map":
            return self._map(request)
        if op == "describe":
            return self._caller.describe(request["target"])
        if op == "export":
            return {"value": export(self._decoder.whole(request["value"]), request["folder"], self._decoder)}
        if op == "release":
            self._release(request["handles"])
            return {}
        raise Fault("There is no request {!r}.".format(op), "ProtocolError")

    def _map(self, request: Message) -> Message:
        from .. import copies
        from . import independence

        for step in request["steps"]:
            if "target" in step:
                attempt(self._caller.target, step)  # its modules are imported once, and not in each copy
        given = [self._decoder.objects.get(handle) for handle in request["objects"]]
        runs_code = any(step["op"] == "run_code" for step in request["steps"])
        streams = independence.RandomStreams(given + (self._code.values() if runs_code else []))
        setters = independence.thread_setters()

        def answer(number: int, steps: List[Message]) -> Message:
            streams.begin(number)
            return copies.last_reply(steps, self._completely)

        def enter(ask: copies.Exchange) -> Callable[[int, List[Message]], Message]:
            independence.use_one_thread(setters)
            self._decoder.ask = ask
            self._folder = self._figures.folder = os.getcwd()
            if self._scripts:
                self._scripts.begin_copy()
            return answer

        cores = 1 if self._scripts and self._scripts.is_tied_to_its_folder() else request["cores"]
        return copies.serve(dict(request, cores=cores), self._channel.ask, enter, self._channel.flush)

    def _perform(self, action: Callable[[Message, ReplyParts], Any], request: Message) -> Message:
        outcome = ReplyParts(bool(request.get("witness")))
        warnings.showwarning = self._on_warning  # libraries put in their own
        if "target" in request:
            self._figures.begin(request["target"])
        try:
            result = action(request, outcome)
            if _may_be_read(result, request):
                self._read_ahead(result, outcome)
        except BaseException as error:  # noqa: BLE001 - whatever the library raises, exit() too, costs one call
            self._figures.collect(None, outcome, is_wanted=False)
            return dict(failure(error, outcome.advice), used=outcome.used, opened=outcome.opened)
        self._figures.collect(result, outcome, is_wanted=not (outcome.files and request["op"] == "inspect"))
        return self._reply(request, result, outcome)

    def _inspect(self, request: Message, outcome: ReplyParts) -> Any:
        args, decoder = request["args"], self._decoder
        whole, path = decoder.whole(args.get("handle")), args.get("path") or ""
        part = outcome.run(lambda: parts.follow(whole, path, decoder.tapes), {"self": whole})
        if args.get("save"):
            name = decoder.path(args["save"])
            save(part, name, decoder)
            outcome.files.append(os.path.abspath(name))
        return part

    def _run_code(self, request: Message, outcome: ReplyParts) -> Any:
        if self._is_outdated or self._translated.intersection(re.findall(r"\w+", request["args"]["code"])):
            cause = "Code would import translations of this repository's Python 2, which can give other values."
            raise Fault(cause + " Call its tools, or loop over them with map.", "ToolUnavailable")
        with self._figures.of_code(), self._opened.noted_in(outcome.opened):
            return self._code.run(request, outcome)

    def _read_ahead(self, iterator: Any, outcome: ReplyParts) -> None:
        outcome.is_witnessed = False
        tape = self._decoder.tapes.of(iterator)
        tape.preview()
        if tape.failure is not None:
            note = "The iterator fails after {} items, with {}: {}"
            outcome.warnings.append(note.format(len(tape.items), type(tape.failure).__name__, said(tape.failure)))

    def _reply(self, request: Message, result: Any, outcome: ReplyParts) -> Message:
        handle, objects, tapes = request.get("handle", ""), self._decoder.objects, self._decoder.tapes
        warned = len(self._warnings)
        view = shown(result, handle, tapes, is_brief=request["op"] != "inspect" and request.get("kind") != "script")
        del self._warnings[warned:]  # about attributes that the caller never asked for
        reply = {"result": view.result}
        if request.get("keep") or not view.is_exact:
            objects[handle] = result
            reply.update(handle=handle, size=_size(result))
        if outcome.built is not FAILED:
            objects[request["self_handle"]] = outcome.built
            reply.update(self=request["self_handle"], size=reply.get("size", 0) + _size(outcome.built))
        if isinstance(result, tuple) and isinstance(getattr(result, "_fields", None), tuple):
            reply["fields"] = [str(name) for name in result._fields][:100]  # type: ignore[attr-defined]
        if view.digits is not None:
            reply["digits"] = view.digits
        about = outcome.about or about_number(result)
        if about:
            reply["about"] = about
        if outcome.changed:
            # The result is None and needs no handle, so the changed data can be reached through it.
            changed = shown(outcome.changed, handle, tapes, MAX_CHARACTERS - 100)
            if changed.is_plain or request.get("keep"):
                reply["changed"] = changed.result if changed.is_plain else changed.result["value"]
            else:
                objects[handle] = outcome.changed
                reply.update(changed=changed.result, handle=handle, size=_size(outcome.changed))
        if outcome.read_as and len(json.dumps(outcome.read_as)) < MAX_READ_AS:
            reply["read_as"] = outcome.read_as
        lists = {"files": outcome.files, "warnings": outcome.warnings, "used": outcome.used, "opened": outcome.opened}
        reply.update({key: items for key, items in lists.items() if items})
        reply.update(outcome.witnessed)
        return reply

    def _release(self, handles: List[str]) -> None:
        objects = self._decoder.objects
        for handle in handles:
            objects.pop(handle, None)
        self._decoder.tapes.keep_only_those_in_use()

    def _on_warning(self, message: Any, category: type, *_: Any, **__: Any) -> None:
        text = "{}: {}".format(category.__name__, said(message).strip()[:500])
        if text not in self._warnings and len(self._warnings) <= MAX_WARNINGS:
            self._warnings.append(text if len(self._warnings) < MAX_WARNINGS else "There were more warnings.")

    def _take_warnings(self) -> List[str]:
        taken, self._warnings = self._warnings, []
        with warnings.catch_warnings():  # makes Python forget which it has shown, so the next call shows them too
            return taken

    def _tidy(self) -> None:
        for file in self._decoder.outputs:
            with suppress(OSError, ValueError):
                file.flush()
        with suppress(OSError):
            os.chdir(self._folder)


def _may_be_read(result: Any, request: Message) -> bool:
    """Running a generator ahead would also run the objects that it was given, such as a simulation."""
    if request["op"] in ("inspect", "run_code"):  # a variable that holds it would find it used up
        return request["op"] == "inspect" and is_iterator(result)
    return is_bare(result) and not (request.get("lazy") and not type(result).__name__.endswith("iterator"))


def _scripts(is_replay: bool) -> Any:
    from .. import scripts

    scripts.serve(is_replay)
    return scripts


def _size(value: Any, depth: int = 3) -> int:
    """Bytes, roughly, from a sample of the members."""
    kind = type(value)
    if kind.__name__ in ("DataFrame", "Series") and hasattr(kind, "shape"):
        return 8 * len(value) * (value.shape[-1] if len(value.shape) > 1 else 1)
    if hasattr(kind, "nbytes") and hasattr(kind, "strides") and isinstance(value.nbytes, int):
        return value.nbytes
    if isinstance(value, (str, bytes)):
        return len(value)
    if is_internal(value) or (callable(value) and hasattr(value, "__qualname__")):
        return 0
    members: Any = value if isinstance(value, (list, tuple, set, dict)) else None
    if members is None:
        with suppress(AttributeError, TypeError):
            members = object.__getattribute__(value, "__dict__")
    if not depth or not members:
        return 64
    sample = list(
        itertools.islice(members.values() if isinstance(members, dict) else members, 8 if members is value else 40)
    )
    return 64 + sum(_size(each, depth - 1) for each in sample) * len(members) // max(len(sample), 1)


def _names_of(python2: Dict[str, Any]) -> Set[str]:
    """Code that holds none of these words loads no Python 2 file, since whatever imports one is itself such a file."""
    paths = [os.path.splitext(file)[0].replace("/__init__", "") for file in python2.get("files", ())]
    return {re.split(r"\W", name)[-1] for name in (*paths, *python2.get("modules", ()))}
