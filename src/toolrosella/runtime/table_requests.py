"""A guest's requests for tables, during one call."""

import asyncio
import tempfile
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.protocol import GuestReply
from toolrosella.runtime.session import Session
from toolrosella.sandbox import files
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import remove_tree


class TableRequests:
    """Reads and writes only where that guest itself could."""

    def __init__(self, session: Session, paths: Paths) -> None:
        self.read: list[JsonObject] = []  # a summary of each table, for the reply
        self._session = session
        self._paths = paths
        self._memory = session.policy.limits.memory
        self._folders: list[Path] = []

    async def supply(self, need: GuestReply) -> JsonObject:
        try:
            return await (self._read(need) if need.need == "read_table" else self._write(need))
        except (ToolRosellaError, OSError, ValueError) as error:
            kind = type(error).__name__ if isinstance(error, OSError) else "TableError"
            return {"error": {"type": kind, "message": str(error)}}

    def close(self) -> None:
        for folder in self._folders:
            remove_tree(folder)

    async def _read(self, need: GuestReply) -> JsonObject:
        roots = self._paths.readable
        path = files.resolve_inside(roots, need.path)
        into = Path(tempfile.mkdtemp(dir=self._session.exchange))
        self._folders.append(into)
        summary = await asyncio.to_thread(self._session.tables.read, path, need.options, roots, into, self._memory)
        if (summary := {**summary, "file": need.path.removeprefix(f"{self._paths.run.path}/")}) not in self.read:
            self.read.append(summary)
        return {"folder": str(into)}

    async def _write(self, need: GuestReply) -> JsonObject:
        roots = self._paths.writable
        folder = files.resolve_inside(roots[:1], need.folder)
        await asyncio.to_thread(
            self._session.tables.write, folder, files.resolve_inside(roots, need.path), roots, self._memory
        )
        return {}
