"""Proofs that a server starts when an untested tool is described."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from toolrosella.toolkit.store import Store

_CHILD = """
import sys
from pathlib import Path
from toolrosella.convert.proving import prove
from toolrosella.interrupts import interrupt_when_terminated
from toolrosella.toolkit.store import Store

interrupt_when_terminated()
root, sandbox, name, *tools = sys.argv[1:]
prove(name, tools, store=Store(Path(root)), sandbox=sandbox == "True")
"""


class BackgroundProofs:
    """One process at a time, for all the tools of a toolkit that are waiting. Each tool is tried once, and offline."""

    def __init__(self, store: Store, sandbox: bool) -> None:
        self._terms = [str(store.root), str(sandbox)]
        self._pool, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._asked: set[tuple[str, str]] = set()
        self._waiting: dict[str, list[str]] = {}
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._waiting.clear()
            if self._child:
                self._child.terminate()
        self._pool.shutdown()

    def start(self, name: str, tool: str) -> None:
        with self._lock:
            if (name, tool) not in self._asked:
                self._asked.add((name, tool))
                self._waiting.setdefault(name, []).append(tool)
                self._pool.submit(self._run, name)

    def _run(self, name: str) -> None:
        with self._lock:
            if not (tools := self._waiting.pop(name, None)):
                return
            # A server's standard streams are its client's. What goes wrong is for its log.
            command = [sys.executable, "-P", "-c", _CHILD, *self._terms, name, *tools]
            child = self._child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        child.wait()
