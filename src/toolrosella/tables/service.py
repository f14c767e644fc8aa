"""The host's side of the table reader. The host opens every file, and the reader sees nothing but its own scratch."""

import importlib.util
import json
import os
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

import toolrosella
from toolrosella import sandbox
from toolrosella.cores import allotted_cores
from toolrosella.errors import ToolRosellaError
from toolrosella.sandbox import files
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import remove_tree

MAX_READERS = 4
MAX_SECONDS = 600
_MAX_ANSWER = 1 << 20
_KEPT_BELOW = 256 << 20  # a reader that a large table has swollen is not kept for the next
_LIBRARIES = ("polars", "python_calamine", "xlsxwriter", "tzdata")
# The reader is imported under its own name, and our package is not searched for, so it starts without the runtime.
_BOOT = """
import sys, types
sys.path += sys.argv[3:]
sys.modules["toolrosella"] = types.ModuleType("toolrosella")
sys.modules["toolrosella"].__path__ = [sys.argv[2]]
from reader.main import serve
serve(int(sys.argv[1]))
"""


class TableError(ToolRosellaError):
    """A table that cannot be read or written as asked."""


class _ReaderReply(msgspec.Struct):
    summary: JsonObject = {}
    error: str = ""


class TableService:
    """Readers start when first needed. Any thread may call it."""

    def __init__(self, sandbox: bool = True) -> None:
        self._sandbox = sandbox
        self._slots = threading.Semaphore(MAX_READERS)
        self._lock = threading.Lock()
        self._idle: list[_ReaderProcess] = []
        self._all: set[_ReaderProcess] = set()

    def read(
        self, path: Path, options: JsonObject, roots: Sequence[Path], into: Path, memory: int | None = None
    ) -> JsonObject:
        """Leave the table's columns in the folder `into`, and return a summary of what was read."""
        with files.open_inside(roots, path) as file, self._reader(memory) as reader:
            summary = reader.ask({"op": "read", "name": path.name, "options": options}, file)
            for column in files.regular_files(reader.scratch):
                shutil.move(column, into / column.name)
        return summary

    def outline(self, path: Path, roots: Sequence[Path], memory: int | None = None) -> JsonObject:
        """The summary that `read` would give, and under `outline` what each column holds."""
        with files.open_inside(roots, path) as file, self._reader(memory) as reader:
            return reader.ask({"op": "outline", "name": path.name, "options": {"as": "table"}}, file)

    def write(self, folder: Path, path: Path, roots: Sequence[Path], memory: int | None = None) -> None:
        """Save the columns that a guest left in `folder`, in the format of the suffix of `path`."""
        with self._reader(memory) as reader:
            for column in files.regular_files(files.resolve_inside(roots, folder)):
                with files.open_inside(roots, column) as source, (reader.scratch / column.name).open("xb") as copy:
                    shutil.copyfileobj(source, copy)
            with files.create_inside(roots, path) as file:
                reader.ask({"op": "write", "name": path.name}, file)

    def close(self) -> None:
        """End all readers, busy ones too."""
        with self._lock:
            readers, self._all, self._idle = self._all, set(), []
        for reader in readers:
            reader.close()

    @contextmanager
    def _reader(self, memory: int | None) -> Iterator["_ReaderProcess"]:
        with self._slots:
            with self._lock:
                reader = self._idle.pop() if self._idle else None
                if reader is None or reader.limits.memory != memory or not reader.is_reusable():
                    self._discard(reader)
                    self._all.add(reader := _ReaderProcess(self._sandbox, sandbox.Limits(memory=memory)))
            try:
                yield reader
            finally:
                reader.tidy()
                with self._lock:
                    if reader.is_reusable():
                        self._idle.append(reader)
                    else:
                        self._discard(reader)

    def _discard(self, reader: "_ReaderProcess | None") -> None:
        if reader:
            self._all.discard(reader)
            reader.close()


class _ReaderProcess:
    def __init__(self, confined: bool, limits: sandbox.Limits) -> None:
        self.limits = limits
        self.scratch = Path(tempfile.mkdtemp(prefix="toolrosella-tables-")).resolve()
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(MAX_SECONDS)
        self._answers = self._channel.makefile("rb")
        package = Path(toolrosella.__file__).parent
        places = [Path(__file__).parent, *_library_folders()]
        confinement = sandbox.Confinement(
            cwd=self.scratch,
            read=(*sandbox.own_python(), package, *places),
            write=(self.scratch,),
            env={"POLARS_MAX_THREADS": str(min(allotted_cores(), 8))},
            secrets=("LD_LIBRARY_PATH",),  # an interpreter from a cluster's module system needs it
            limits=limits,
            sandbox=confined,
        )
        with theirs:
            command = [sys.executable, "-I", "-B", "-c", _BOOT, str(theirs.fileno()), str(package), *map(str, places)]
            self._process = sandbox.start(command, confinement, pass_fds=[theirs.fileno()])

    def ask(self, request: JsonObject, file: BinaryIO) -> JsonObject:
        try:
            socket.send_fds(self._channel, [b"."], [file.fileno()])
            self._channel.sendall(json.dumps(request | {"memory": self.limits.memory_bytes}).encode() + b"\n")
            answer = msgspec.json.decode(self._answers.readline(_MAX_ANSWER), type=_ReaderReply)
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            raise self._lost(str(request["name"]), error) from None
        if answer.error:
            raise TableError(clean(f"{request['name']}: {answer.error}", 2000))
        return answer.summary

    def is_reusable(self) -> bool:
        return self._process.poll() is None and self._process.memory() < _KEPT_BELOW

    def tidy(self) -> None:
        for leftover in files.regular_files(self.scratch):
            leftover.unlink(missing_ok=True)

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._answers.close()
            self._channel.close()
        remove_tree(self.scratch)

    def _lost(self, name: str, error: Exception) -> TableError:
        self._process.kill()
        if isinstance(error, TimeoutError):
            return TableError(f"{name} took over {MAX_SECONDS} s, which is the limit.", "Split the file.")
        if limit := self._process.stopped:
            advice = "Raise that with --memory, or split the file." if limit == "memory" else "Split the file."
            return TableError(f"{name} was stopped at {self._process.limits.explain(limit)}.", advice)
        return TableError(f"The table reader ended while it worked on {name}.", "Save the file again, as CSV.")


def _library_folders() -> list[Path]:
    """They are outside our interpreter's prefix after `pip install --user`, for one."""
    origins = (spec.origin for name in _LIBRARIES if (spec := importlib.util.find_spec(name)) and spec.origin)
    return [Path(folder) for folder in dict.fromkeys(os.path.dirname(os.path.dirname(origin)) for origin in origins)]
