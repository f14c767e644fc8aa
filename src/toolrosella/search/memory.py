"""Search within one toolkit, whether or not it is in a store."""

import sqlite3
import threading
from collections.abc import Callable
from typing import TypeVar

from toolrosella.guides import guides_of, purpose_of
from toolrosella.search.table import SearchTable
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest

T = TypeVar("T")


class MemoryIndex:
    """It is built at the first search. Threads may share one."""

    def __init__(self, toolkit: Toolkit, manifest: Manifest) -> None:
        self._toolkit, self._manifest = toolkit, manifest
        self._table: SearchTable | None = None
        self._lock = threading.Lock()

    def consult(self, look_up: Callable[[SearchTable], T]) -> T:
        with self._lock:
            self._table = self._table or self._build()
            return look_up(self._table)

    def _build(self) -> SearchTable:
        table = SearchTable(sqlite3.connect(":memory:", check_same_thread=False))
        table.create()
        table.add(
            "",
            "",
            self._manifest.tools,
            guides_of(self._toolkit, self._manifest),
            purpose_of(self._toolkit, self._manifest),
        )
        return table
