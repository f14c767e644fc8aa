"""One guest process and its pipes."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from toolrosella import sandbox
from toolrosella.runtime import protocol
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.output import Output, shorten
from toolrosella.runtime.policy import show_size
from toolrosella.runtime.protocol import GuestReply
from toolrosella.toolkit.model import JsonObject

START_SECONDS = 600.0
MAX_OUTPUT = 256 << 20  # bytes printed during one request
EXIT_GRACE = 1.0  # for a guest that has closed its pipe to finish dying, so that its status is known
INTERRUPT_SECONDS = 3.0
LIMIT_FLAGS = {
    "memory": "--memory SIZE",
    "cpu_seconds": "--cpu SECONDS",
    "processes": "--processes N",
    "file_size": "--file-size SIZE",
}
Supply = Callable[[GuestReply], Awaitable[JsonObject]]
_CANCELLED = {"error": {"type": "Cancelled", "message": "The call was cancelled."}}


class Worker:
    """Takes one request at a time. It is launched without an event loop, so its import can overlap ours."""

    def __init__(
        self, command: list[str], confinement: sandbox.Confinement, start: JsonObject, cpu: float | None = None
    ) -> None:
        self.alive = True
        self.ready = False
        self.resets = self.copies = False
        self.has_run_code = self.has_borrowed_network = False
        self.overseer = confinement.overseer or sandbox.Overseer()
        self._interrupts = False  # whether it survives SIGINT
        self._is_owed_a_table = False
        self.fate = ""  # why it ended
        self.unneeded: list[str] = []  # handles to release before its next call
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unsent = bytearray()
        self._unread = bytearray()
        self._waiter: asyncio.Future[bytearray | None] | None = None
        self._hung_up = self._is_asked = False
        self._cpu = cpu  # processor seconds for one request
        self._launch(command, confinement)
        self._send(protocol.encode(start))

    async def started(self) -> None:
        """Wait for the library to load. A caller that gives up leaves it loading."""
        if self.ready:
            return
        self._attach()
        try:
            async with asyncio.timeout(START_SECONDS):
                answer = await self._receive()
        except TimeoutError:
            raise self._ended("Timeout", f"The library did not load within {START_SECONDS:g} s.") from None
        if answer.error or not answer.ready:
            reason = f"{answer.error.type}: {answer.error.message}" if answer.error else "it gave no reason."
            raise self._ended("LoadError", f"The library could not be loaded: {shorten(reason, 3000)}")
        self.ready, self.resets, self.copies, self._interrupts = True, answer.resets, answer.copies, answer.interrupts
        self.printed()

    async def request(self, message: JsonObject, seconds: float | None, supply: Supply | None = None) -> GuestReply:
        """A request that is cancelled is interrupted. One that runs out of time ends the worker."""
        line = protocol.encode(message)
        await self.started()
        if self._cpu and self.alive:
            self.process.limits = replace(self.process.limits, cpu_seconds=self.process.usage().cpu_seconds + self._cpu)
        self._is_asked = True
        try:
            async with asyncio.timeout(seconds):
                self._send(line)
                answer = await self._answer(supply)
        except TimeoutError:
            late = f"The call was stopped at its time limit of {seconds:g} s. Raise that with --timeout SECONDS."
            raise self._ended("Timeout", late) from None
        except BaseException:
            await self._interrupt()
            raise
        finally:
            self._is_asked = False
        if answer.need:
            raise self._broke("a request for a table outside a call")
        return answer

    def printed(self) -> tuple[str, str]:
        """Its standard output and error since the last time."""
        if self.alive:
            self._stdout.drain()
            self._stderr.drain()
        return self._stdout.take(), self._stderr.take()

    def activity(self) -> str:
        return (self._stdout.last_line() or self._stderr.last_line()) if self.ready else "Loading the library"

    def stop(self, fate: str = "Its worker was stopped.") -> None:
        if not self.alive:
            return
        self.alive, self.fate = False, fate
        self.process.kill()
        self._stdout.drain()
        self._stderr.drain()
        for descriptor in (self._requests, self._replies, self._stdout.descriptor, self._stderr.descriptor):
            if self._loop and not self._loop.is_closed():
                self._loop.remove_reader(descriptor)
                self._loop.remove_writer(descriptor)
            os.close(descriptor)
        self._wake(None)

    async def _answer(self, supply: Supply | None) -> GuestReply:
        while (answer := await self._receive()).need and supply:
            self._is_owed_a_table = True
            self._send(protocol.encode(await supply(answer)))
            self._is_owed_a_table = False
        return answer

    async def _interrupt(self) -> None:
        """Its answer is awaited and dropped. Native code may never look up from its work, and is then killed."""
        signalling, has_answered = asyncio.create_task(self._signal()), False
        try:
            if self._is_owed_a_table:
                self._send(protocol.encode(_CANCELLED))
            with suppress(TimeoutError, CallError):
                async with asyncio.timeout(INTERRUPT_SECONDS if self._interrupts else 0):
                    has_answered = bool(await self._answer(_refuse))
        finally:
            signalling.cancel()
            self._is_owed_a_table = False
            if not has_answered:
                self.stop("A call was cancelled, and only ending the process stopped it.")
            self.printed()

    async def _signal(self) -> None:
        """Over and over, since the first may come before the call has begun. Its children follow if that fails."""
        began = time.monotonic()
        while self.alive and self._interrupts:
            self.process.interrupt(with_children=time.monotonic() - began > INTERRUPT_SECONDS / 3)
            await asyncio.sleep(0.1)

    def _launch(self, command: list[str], confinement: sandbox.Confinement) -> None:
        requests, self._requests = os.pipe()
        (self._replies, replies), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        pipes = {"TOOLROSELLA_REQUESTS": str(requests), "TOOLROSELLA_REPLIES": str(replies)}
        try:
            self.process = sandbox.start(
                command,
                replace(confinement, env={**confinement.env, **pipes}),
                pass_fds=(requests, replies),
                stdout=stdout,
                stderr=stderr,
            )
        except BaseException:
            for descriptor in (self._requests, self._replies, out, err):
                os.close(descriptor)
            raise
        finally:
            for descriptor in (requests, replies, stdout, stderr):
                os.close(descriptor)
        os.set_blocking(self._requests, False)
        os.set_blocking(self._replies, False)
        self._stdout, self._stderr = Output(out), Output(err)

    def _attach(self) -> None:
        if self._loop or not self.alive:
            return
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._replies, self._on_reply)
        for output in (self._stdout, self._stderr):
            self._loop.add_reader(output.descriptor, self._on_output, output)
        self._send(b"")

    def _send(self, data: bytes) -> None:
        if not self.alive:
            return
        self._unsent += data
        try:
            del self._unsent[: os.write(self._requests, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()  # the other pipe tells of its end
        if self._loop and self._unsent:
            self._loop.add_writer(self._requests, self._on_room)

    def _on_room(self) -> None:
        assert self._loop
        self._loop.remove_writer(self._requests)
        self._send(b"")

    def _on_output(self, output: Output) -> None:
        assert self._loop
        if not output.drain():
            self._loop.remove_reader(output.descriptor)
        elif output.size > MAX_OUTPUT:
            self.stop(f"The call was stopped after printing more than {show_size(MAX_OUTPUT)}.")

    def _on_reply(self) -> None:
        assert self._loop
        try:
            data = os.read(self._replies, 1 << 16)
        except BlockingIOError:
            return
        self._unread += data
        waiting = self._waiter is not None and not self._waiter.done()
        if not data and self.ready and not self._is_asked:
            self.stop("Its worker ended between calls.")
        elif not data:
            self._hung_up = True
            self._loop.remove_reader(self._replies)
            self._wake(None)
        elif len(self._unread) > protocol.MAX_LINE:
            self.stop(f"The worker sent a reply of more than {show_size(protocol.MAX_LINE)}.")
        elif b"\n" in data and waiting:
            self._wake(self._take_line())
        elif b"\n" in data and self.ready and not self._is_asked:
            self.stop("Its worker spoke out of turn.")

    def _take_line(self) -> bytearray:
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _wake(self, line: bytearray | None) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(line)

    async def _receive(self) -> GuestReply:
        line = None
        if b"\n" in self._unread:
            line = self._take_line()
        elif self.alive and not self._hung_up:
            line = await self._wait()
        if line is None:
            raise await self._died()
        if self._unread:
            # Two answers to one request would shift every later answer onto the wrong call.
            raise self._broke("more than one answer")
        try:
            return protocol.decode(line)
        except ValueError as error:
            raise self._broke(shorten(str(error), 300)) from None

    async def _wait(self) -> bytearray | None:
        waiter: asyncio.Future[bytearray | None] = asyncio.get_running_loop().create_future()
        self._waiter = waiter
        try:
            return await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled() and (line := waiter.result()) is not None:
                self._unread[:0] = line + b"\n"  # it came together with the cancellation
            raise

    async def _died(self) -> CallError:
        if not self.alive:
            return self._ended("WorkerCrashed", self.fate)
        deadline = time.monotonic() + EXIT_GRACE
        while (code := self.process.poll()) is None and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        if limit := self.process.stopped:
            reached = replace(self.process.limits, cpu_seconds=self._cpu).explain(limit)
            advice = f" Raise that with {LIMIT_FLAGS[limit]}." if limit in LIMIT_FLAGS else ""
            kind = "MemoryError" if limit == "memory" else "LimitExceeded"
            return self._ended(kind, f"The call was stopped at {reached}.{advice}")
        return self._ended("WorkerCrashed", f"The worker {_exit_in_words(code)}.")

    def _broke(self, how: str) -> CallError:
        return self._ended("WorkerCrashed", f"The worker broke the protocol ({how}) and was stopped.")

    def _ended(self, kind: str, message: str) -> CallError:
        self.stop(message)
        last_words = shorten("\n".join(self.printed()).strip(), 1500)
        return CallError(kind, f"{message} It printed:\n{last_words}" if last_words else message)


async def _refuse(need: GuestReply) -> JsonObject:
    return _CANCELLED


def _exit_in_words(code: int | None) -> str:
    if code is None:
        return "closed its pipe"
    if -32 < code < 0:
        return f"crashed with {signal.Signals(-code).name} ({signal.strsignal(-code)})"
    return f"exited with status {code}"
