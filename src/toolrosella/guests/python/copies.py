"""The `map` request: batches of items, each in a fork of this process with a folder of its own."""

import fcntl
import json
import os
import select
import shutil
import signal
import socket
import stat
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any, Callable, Dict, List, NoReturn, Optional

from .faults import Fault, how_it_ended

Message = Dict[str, Any]
Exchange = Callable[[Message], Message]
# Readies a new copy, given its way to the host. Returns what answers one item, given its number and its requests.
Enter = Callable[[Exchange], Callable[[int, List[Message]], Message]]

MAX_PRINTED = 2000  # bytes of each stream that an item's reply keeps
_LOOK_SECONDS = 0.2


def serve(request: Message, ask: Exchange, enter: Enter, flush: Callable[[], None]) -> Message:
    """The host hands out the batches, one for each free core, and is given the replies of each."""
    running: List[_Copy] = []
    report: Message = {}
    try:
        while True:
            while len(running) < request["cores"]:
                batch, report = ask(dict(report, need="items")), {}
                if "error" in batch:
                    raise Fault(batch["error"]["message"], batch["error"]["type"])
                if not batch:
                    break
                flush()
                running.append(_Copy(request, batch, enter, flush))
            if not running:
                return {}
            report = _next_report(running, ask)
    finally:
        for copy in running:
            copy.end()


def last_reply(steps: List[Message], answer: Exchange) -> Message:
    """That of the last step, or of the first that fails, with the warnings of all."""
    reply: Message = {}
    for step in steps:
        earlier, reply = reply.get("warnings", []), answer(step)
        reply["warnings"] = earlier + reply.get("warnings", [])
        if "error" in reply:
            break
    return reply


def _next_report(running: List["_Copy"], ask: Exchange) -> Message:
    while True:
        ready = select.select([copy.socket for copy in running], [], [], _LOOK_SECONDS)[0]
        for copy in running:
            said = copy.read() if copy.socket in ready else copy.fate()
            if said and "need" in said:
                copy.send(ask(dict(said, batch=copy.batch)))
            elif said:
                running.remove(copy)
                copy.end()
                return dict(said, batch=copy.batch)


class _Copy:
    def __init__(self, request: Message, batch: Message, enter: Enter, flush: Callable[[], None]) -> None:
        self.batch, self._seconds = batch["batch"], request["seconds"]
        self._deadline = time.monotonic() + self._seconds
        self._scratch = tempfile.mkdtemp(prefix="copy-")
        self._status: Optional[int] = None
        ours, theirs = socket.socketpair()
        self._process = os.fork()
        if self._process == 0:
            _work(request["steps"], batch, theirs, self._scratch, enter, flush)
        theirs.close()
        self.socket, self._lines = ours, ours.makefile("rwb")

    def read(self) -> Message:
        line = b""
        with suppress(OSError):
            line = self._lines.readline()
        if line.endswith(b"\n"):
            return dict(json.loads(line.decode()))
        self._status = os.waitpid(self._process, 0)[1]
        return self._crash(self._status)

    def send(self, message: Message) -> None:
        with suppress(OSError):
            _send(self._lines, message)

    def fate(self) -> Message:
        """Nothing while it works. A process that it started may keep its socket open after its end."""
        if time.monotonic() > self._deadline:
            cause = "The item was stopped at its time limit of {:g} s. Raise that with --timeout SECONDS."
            return {"failure": {"type": "Timeout", "message": cause.format(self._seconds)}}
        process, status = os.waitpid(self._process, os.WNOHANG)
        if not process:
            return {}
        self._status = status
        return self._crash(status)

    def end(self) -> None:
        with suppress(OSError):
            os.killpg(self._process, signal.SIGKILL)
        if self._status is None:
            os.kill(self._process, signal.SIGKILL)
            self._status = os.waitpid(self._process, 0)[1]
        with suppress(OSError):
            self.socket.close()
            self._lines.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _crash(self, status: int) -> Message:
        return {"failure": {"type": "WorkerCrashed", "message": "Its process {}.".format(how_it_ended(status))}}


def _work(
    steps: List[Message], batch: Message, parent: socket.socket, scratch: str, enter: Enter, flush: Callable[[], None]
) -> NoReturn:
    try:
        os.setpgid(0, 0)
        _stop_sharing_files(parent.fileno())
        os.chdir(batch["folder"])
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        for descriptor in (1, 2):
            os.dup2(os.open(os.path.join(scratch, str(descriptor)), os.O_RDWR | os.O_CREAT | os.O_APPEND), descriptor)
        lines = parent.makefile("rwb")

        def ask(message: Message) -> Message:
            _send(lines, message)
            return dict(json.loads(lines.readline().decode()))

        answer, replies = enter(ask), []
        for number, arguments in batch["items"]:
            began = time.monotonic()
            reply = answer(
                number, [dict(step, args=args, places=batch["places"]) for step, args in zip(steps, arguments)]
            )
            flush()
            replies.append(dict(reply, printed=[_taken(1), _taken(2)], seconds=time.monotonic() - began))
        ask({"replies": replies})  # and wait to be ended, so that an exit always means a crash
    finally:
        os._exit(1)


def _send(lines: Any, message: Message) -> None:
    lines.write(json.dumps(message, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
    lines.flush()


def _taken(descriptor: int) -> str:
    size = os.lseek(descriptor, 0, os.SEEK_END)
    if not size:
        return ""
    text = os.pread(descriptor, MAX_PRINTED, 0).decode("utf-8", "replace")
    os.ftruncate(descriptor, 0)
    return text if size <= MAX_PRINTED else "{}… ({} bytes in all)".format(text, size)


def _stop_sharing_files(spared: int) -> None:
    """Forks share each open file's position, and the ends of pipes. Here files can only be read, and pipes are dead."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2 and descriptor != spared:
            with suppress(OSError):
                mode = os.fstat(descriptor).st_mode
                if not (stat.S_ISCHR(mode) or stat.S_ISDIR(mode)):
                    own = _reopened(descriptor) if stat.S_ISREG(mode) else os.open(os.devnull, os.O_RDONLY)
                    os.dup2(own, descriptor, os.get_inheritable(descriptor))
                    os.close(own)


def _reopened(descriptor: int) -> int:
    try:
        path = "/proc/self/fd/{}".format(descriptor)
        if sys.platform == "darwin":
            path = os.fsdecode(fcntl.fcntl(descriptor, 50, bytes(1024)).rstrip(b"\0"))  # F_GETPATH
        own = os.open(path, os.O_RDONLY)
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)  # on which reading fails, and does not find an empty file
    os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    return own
