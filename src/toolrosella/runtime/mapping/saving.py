"""The table of a map as files: one that its handle names, and the one that the caller asked for."""

import os
from pathlib import Path

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.delivery import deliver
from toolrosella.runtime.mapping.table import Rows
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.replacing import Replacing
from toolrosella.runtime.session import Session
from toolrosella.runtime.staging import stage_files
from toolrosella.tables.records import SUFFIXES, write_columns


def foreseen(save: str | None, paths: Paths, policy: Policy) -> list[str]:
    """The user's file that saving would replace. A name that cannot be saved under is refused before any item runs."""
    if save and not save.lower().endswith(SUFFIXES):
        raise CallError("InvalidArguments", f"map: `save` names a file with one of the suffixes {', '.join(SUFFIXES)}.")
    return _target(save, paths, policy)[1].foreseen() if save and policy.sandbox else []


def write(
    rows: Rows,
    session: Session,
    paths: Paths,
    scratch: Path,
    whole: str,
    save: str | None,
    approved: list[str],
    policy: Policy,
) -> list[str]:
    """Returns where `save` has landed."""
    (columns := scratch / "columns").mkdir()
    write_columns(rows.columns, rows, columns)
    session.tables.write(columns, Path(whole), [paths.work.path, columns], policy.limits.memory)
    paths.work.note(whole, os.path.relpath(whole, paths.work.path))
    if not save:
        return []
    place, replacing = _target(save, paths, policy)
    replacing.approved.update(approved)
    is_in_place = not place.startswith(f"{paths.run.path}/")
    if is_in_place and os.path.lexists(place) and not replacing.allows(os.path.realpath(place)):
        raise CallError("FileError", f"{save} has appeared since the call began, and is kept. The table is {whole}.")
    session.tables.write(columns, Path(place), [*paths.writable, columns], policy.limits.memory)
    if is_in_place:
        paths.work.note(place)
    return [place] if is_in_place else list(deliver(paths, replacing, is_whole=True).places.values())


def _target(save: str, paths: Paths, policy: Policy) -> tuple[str, Replacing]:
    named = stage_files(paths, {save: "target"}, [], may_write=True, is_program=False, replay=False)
    replacing = Replacing(paths, named, (), policy.allows("overwrite") or not policy.sandbox)
    return os.path.normpath(os.path.join(paths.run.path, named.rewritten.get(save, save))), replacing
