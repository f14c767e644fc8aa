"""The index of a whole store. It is only a cache: each search brings it up to date, and damage rebuilds it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from toolrosella.errors import ToolRosellaError
from toolrosella.guides import GuideSection, guides_of, purpose_of
from toolrosella.progress import Progress, quiet
from toolrosella.search.model import add_model, embedder_of, remove_model
from toolrosella.search.ranking import Hit
from toolrosella.search.table import Matches, SearchTable
from toolrosella.toolkit.model import Tool
from toolrosella.toolkit.store import Store

T = TypeVar("T")

# A change to the schema or to the terms needs a new name, so that two releases can share a store.
FILE_NAME, WITH_MEANING = "index-4.sqlite", "index-4-meaning.sqlite"
WAIT_SECONDS = 120
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


def find_tools(
    query: str, limit: int = 10, *, toolkit: str | None = None, store: Store | None = None, progress: Progress = quiet
) -> list[Hit]:
    """The tools in the store that match, best first. Any number of threads and processes may search at once."""
    return matching_tools(query, limit, toolkit, store or Store.default(), progress).hits


def matching_tools(query: str, limit: int, toolkit: str | None, store: Store, progress: Progress) -> Matches:
    scope = None if toolkit is None else store.open(toolkit).folder.parent.name
    return consult(store, lambda table: table.search(query, limit, scope), progress)


def tools_named(spelling: str, *, store: Store) -> list[Hit]:
    """The tools in the store that have this name or path."""
    return consult(store, lambda table: table.named(spelling))


def index(
    *,
    meaning: bool | None = None,
    model_folder: Path | str | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
) -> bool:
    """Bring the index up to date. `meaning` turns that ranking on or off for the store; returns whether it is on."""
    store = store or Store.default()
    if meaning or model_folder:
        add_model(store, Path(model_folder) if model_folder else None, progress)
    elif meaning is False:
        remove_model(store)
        (store.root / WITH_MEANING).unlink(missing_ok=True)
    consult(store, SearchTable.stamps, progress)
    return embedder_of(store) is not None


def consult(store: Store, look_up: Callable[[SearchTable], T], progress: Progress = quiet) -> T:
    stamps, embedder = _stamps(store), embedder_of(store)

    def search(location: str) -> T:
        # The default journal, since write-ahead logging does not work on network file systems.
        with closing(sqlite3.connect(location, timeout=WAIT_SECONDS, isolation_level=None)) as database:
            # An index in memory is made for each search, which embedding would make far too slow.
            table = SearchTable(database, None if location == ":memory:" else embedder)
            _bring_up_to_date(database, table, store, stamps, progress)
            with _transaction(database, "DEFERRED"):
                return look_up(table)

    file = store.root / (WITH_MEANING if embedder else FILE_NAME)
    try:
        return search(str(file) if stamps else ":memory:")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in _DAMAGE:
            with suppress(OSError, sqlite3.DatabaseError):
                file.unlink(missing_ok=True)
                return search(str(file))
    # A store that is read-only, full or locked for good can still be searched, only more slowly.
    return search(":memory:")


def _bring_up_to_date(
    database: sqlite3.Connection, table: SearchTable, store: Store, stamps: dict[str, str], progress: Progress
) -> None:
    if not _has_schema(database):
        with _transaction(database, "IMMEDIATE"):
            if not _has_schema(database):
                table.create()
    stale = sorted({name for name, _ in table.stamps().items() ^ stamps.items()})
    for done, name in enumerate(stale, 1):
        progress("index", f"{name} ({done} of {len(stale)})")
        # One toolkit a transaction: an interrupted run keeps its work, and others search in between.
        with _transaction(database, "IMMEDIATE"):
            indexed, current = table.stamps().get(name), _stamp(store, name)
            if indexed and indexed != current:
                table.remove(name)
            if current and indexed != current:
                table.add(name, current, *_contents(store, name, progress))


def _has_schema(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone() is not None


def _contents(store: Store, name: str, progress: Progress) -> tuple[list[Tool], list[GuideSection], str]:
    """One unreadable toolkit must not hide the others."""
    try:
        toolkit = store.open(name)
        return toolkit.manifest.tools, guides_of(toolkit, toolkit.manifest), purpose_of(toolkit, toolkit.manifest)
    except ToolRosellaError as error:
        progress("index", f"{name} is left out. {error}")
        return [], [], ""


def _stamps(store: Store) -> dict[str, str]:
    try:
        names = os.listdir(store.root / "toolkits")
    except FileNotFoundError:
        return {}
    return {name: stamp for name in names if (stamp := _stamp(store, name))}


def _stamp(store: Store, name: str) -> str:
    """Changes whenever the toolkit's manifest does; empty if there is none."""
    try:
        status = os.stat(f"{store.root}/toolkits/{name}/current/manifest.json")
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


@contextmanager
def _transaction(database: sqlite3.Connection, mode: str) -> Iterator[None]:
    database.execute(f"BEGIN {mode}")
    with database:
        yield
