"""What the toolkits of one command share. One session is one trust domain."""

import json
import os
import secrets
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from toolrosella.runtime.handles import Handles
from toolrosella.runtime.jobs import Jobs
from toolrosella.runtime.journal import Journal
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.workfolder import WorkFolder
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store, remove_tree

if TYPE_CHECKING:
    from toolrosella.tables import TableService

MAX_LISTED_FILES = 1000


class Session:
    """A work folder, handles, jobs, a journal and a reader of tables. With `scratch`, the store is untouched."""

    def __init__(self, name: str, policy: Policy, store: Store | None = None, scratch: Path | None = None) -> None:
        self.id = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self.policy = policy
        self.store = store or Store.default()
        if scratch is None:
            self.store.own.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.work = WorkFolder(policy.work or (scratch or self.store.own / "work" / name) / self.id)
        self.handles = Handles(policy.limits.memory_bytes / 2)
        self.jobs = Jobs(self.store.own / "jobs")
        wanted = policy.journal and scratch is None and os.environ.get("TOOLROSELLA_JOURNAL") != "off"
        self.journal = Journal(self.store.own / "journal" / f"{self.id}.jsonl") if wanted else None
        # Tables on their way to a guest, which may only read them.
        self.exchange = Path(tempfile.mkdtemp(prefix="toolrosella-", dir=scratch)).resolve()
        self.written: dict[str, list[Path]] = {}  # each file that a reply listed -> the roots it must stay under
        self._tables_told: set[int] = set()
        self.start_proof: Callable[[str, str], None] | None = (
            None  # of a toolkit's tool, where a server can wait for it
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @cached_property
    def tables(self) -> "TableService":
        from toolrosella.tables import TableService

        return TableService(self.policy.sandbox)

    def is_news(self, summary: JsonObject) -> bool:
        """Whether the caller has yet to be told that a table was read like this. From here on it counts as told."""
        told = hash(json.dumps({key: value for key, value in summary.items() if key != "file"}, sort_keys=True))
        is_new = told not in self._tables_told
        self._tables_told.add(told)
        return is_new

    def note_earlier(self, paths: list[str]) -> None:
        """Files that a job wrote, perhaps under an earlier server. Each must stay inside that server's work folder."""
        works = self.store.own / "work"
        for path in map(Path, paths):
            if str(path) not in self.written:
                earlier = [works.joinpath(*path.relative_to(works).parts[:2])] if path.is_relative_to(works) else []
                self.note_written(str(path), [*earlier, self.work.path, *self.policy.write])

    def note_written(self, path: str, roots: list[Path]) -> None:
        self.written.pop(path, None)
        self.written[path] = roots
        if len(self.written) > MAX_LISTED_FILES:
            del self.written[next(iter(self.written))]

    def close(self) -> None:
        """Close its runtimes first."""
        if "tables" in vars(self):
            self.tables.close()
        if self.journal:
            self.journal.close()
        self.work.close()
        remove_tree(self.exchange)
