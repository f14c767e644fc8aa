"""Search within one toolkit, whether or not it is in a store."""

import sqlite3
import threading
from collections.abc import Sequence

from toolrosella.search.table import ToolTable
from toolrosella.toolkit.model import Tool


class ToolFinder:
    """Tools (best first), indexed in memory at the first search. Threads may share one."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools
        self._by_name = {(tool.name, tool.target): tool for tool in tools}
        self._table: ToolTable | None = None
        self._lock = threading.Lock()

    def search(self, query: str, limit: int = 10) -> list[Tool]:
        with self._lock:
            self._table = self._table or self._build()
            return [self._by_name[hit.name, hit.target] for hit in self._table.search(query, limit)]

    def _build(self) -> ToolTable:
        table = ToolTable(sqlite3.connect(":memory:", check_same_thread=False))
        table.create()
        table.add("", "", self._tools)
        return table
