"""Reading the journal."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.journal import UNFINISHED_MAPS, Entry
from toolrosella.toolkit.model import JsonObject, Step
from toolrosella.toolkit.store import Store, remove_tree


class Served(Step, kw_only=True):
    """A step with what a script must know of how it went."""

    fails: bool = False
    # A name that an earlier step writes -> that file, or nothing if it has changed since.
    places: dict[str, str] = msgspec.field(default_factory=dict)
    # A file to make before the step, which writes to it -> the file whose copy it is.
    copies: dict[str, str] = msgspec.field(default_factory=dict)
    # A name that code opens in the working directory -> the file that it was.
    needs: dict[str, str] = msgspec.field(default_factory=dict)
    items: list[JsonObject | None] = msgspec.field(default_factory=list)  # of a map
    folder: str = ""  # of a map: where each item's files go
    # In a project: the comment above the step, the file for its result's values, and the pictures that it draws.
    note: str = ""
    values: str = ""
    figures: list[str] = msgspec.field(default_factory=list)


def as_served(step: Step) -> Served:
    return step if isinstance(step, Served) else Served(tool=step.tool, args=step.args, name=step.name)


def history(
    name: str | None = None, *, session: str | None = None, limit: int | None = None, store: Store | None = None
) -> list[Entry]:
    """The last `limit` served calls, oldest first: of one toolkit or all, in one session or all.

    A session is one `call`, `run`, `serve` or `ask`. Any part of its id that no other has will name it.
    """
    found: list[Entry] = []
    for path in _files(store or Store.default(), session):
        # Files come by their last write, so once there are enough calls, an older file cannot hold a later one.
        if limit and len(found) >= limit and _written(path) < found[0].time:
            break
        found += (entry for entry in _entries(path) if name is None or entry.toolkit.lower() == name.lower())
        found.sort(key=lambda entry: entry.time)
        if limit:
            del found[:-limit]
    return found


def clear_history(name: str | None = None, *, session: str | None = None, store: Store | None = None) -> int:
    """Delete sessions from the journal: all, one, or those that called a toolkit. Returns how many."""
    store = store or Store.default()
    paths = _files(store, session)
    if session is None:
        remove_tree(store.own / "journal" / UNFINISHED_MAPS)
    if name is not None:
        paths = [path for path in paths if any(entry.toolkit.lower() == name.lower() for entry in _entries(path))]
    for path in paths:
        path.unlink(missing_ok=True)
    return len(paths)


def _files(store: Store, session: str | None) -> list[Path]:
    paths = sorted((store.own / "journal").glob("*.jsonl"), key=_written, reverse=True)
    if session is None:
        return paths
    paths = [path for path in paths if session in path.stem]
    if len(paths) != 1:
        raise ToolRosellaError(
            f"{len(paths) or 'No'} sessions in the journal match {session!r}.", "`toolrosella history` shows their ids."
        )
    return paths


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime + 1  # some file systems keep whole seconds
    except FileNotFoundError:
        return 0.0


def _entries(path: Path) -> Iterator[Entry]:
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                entry = msgspec.convert(json.loads(line), Entry)  # msgspec's own parser refuses odd names
            except (msgspec.MsgspecError, ValueError, RecursionError):
                print(f"warning: line {number} of {path} is damaged, so that call is left out.", file=sys.stderr)
                continue
            entry.session = path.stem
            yield entry
