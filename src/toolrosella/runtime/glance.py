"""A look at a file, for a caller who has no shell: how a table is read, how a text begins, what a folder holds."""

import os
from pathlib import Path

from toolrosella.guests.protocol.notation import has_table_suffix
from toolrosella.runtime.calls import CallError, Reply
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import stage_files
from toolrosella.runtime.workfolder import PRIVATE
from toolrosella.sandbox import files
from toolrosella.secret_files import is_secret
from toolrosella.tables import TableError
from toolrosella.text import clean, decode_text
from toolrosella.toolkit.model import JsonObject

LINES, CHARACTERS = 4, 400
MOST_ENTRIES = 50


def inspect_file(name: str, paths: Paths, session: Session) -> Reply:
    return Reply({"result": glance(Path(_meant(name, paths)), paths.readable, session)})


def glance(path: Path, roots: list[Path], session: Session) -> JsonObject:
    if path.is_dir():
        return _folder(files.resolve_inside(roots, path))
    if not has_table_suffix(path.name):
        return start_of(path, roots)
    try:
        summary = session.tables.outline(path, roots, session.policy.limits.memory)
    except TableError as error:
        return start_of(path, roots) | {"not_a_table": str(error)}
    columns = summary.pop("outline")
    session.is_news(summary)
    return {key: summary[key] for key in ("rows", "shape", "index", "notes") if key in summary} | {"columns": columns}


def start_of(path: Path, roots: list[Path], lines: int | None = LINES, characters: int = CHARACTERS) -> JsonObject:
    with files.open_inside(roots, path) as file:
        text, size = decode_text(file.read(4 * characters + 4)), os.fstat(file.fileno()).st_size
    if "\0" in text:
        return {"bytes": size}
    return {"bytes": size, "start": clean("\n".join(text.splitlines()[:lines]), characters)}


def _meant(name: str, paths: Paths) -> str:
    if os.path.normpath(name or ".") == "." and (own := next(filter(paths.may_read, paths.users), None)):
        return own
    named = stage_files(paths, {name: "input"}, [], may_write=False, is_program=False, replay=False)
    if not (found := named.inputs.get(name) or named.folders.get(name)) or not paths.may_read(found):
        raise CallError("FileNotFoundError", " ".join([f"There is no file {name[:200]!r}.", *named.advice]))
    return found


def _folder(folder: Path) -> JsonObject:
    with os.scandir(folder) as entries:
        visible = (each for each in entries if each.name != PRIVATE and not is_secret(each.path))
        names = sorted(each.name + ("/" if each.is_dir() else "") for each in visible)
    return {"entries": len(names), "first": [clean(name, 100) for name in names[:MOST_ENTRIES]]}
