"""Whether a toolkit, or the folder that it was made from, is still as it was at its conversion."""

import gzip
import hashlib
import json
import os
import shlex
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolrosella.locks import HOLDERS
from toolrosella.toolkit.folder import Toolkit, write_bytes

_SOURCE, _SEAL = "source-stamps.json.gz", "seal.json.gz"
_LARGEST_HASHED = 1 << 20
_REMADE = frozenset({"__pycache__", "bytecode", ".lock", HOLDERS, _SEAL})


class _Stamps(NamedTuple):
    root: str
    files: dict[str, list[int | str]]


def stamp_source(toolkit: Toolkit, folder: str, copy: Path) -> None:
    """Call this as soon as `folder` has been copied: the copy still has its bytes and its times."""
    found = _files(str(copy))
    stamps = _Stamps(folder, {name: [at.st_size, at.st_mtime_ns, _hash(copy / name, at)] for name, at in found})
    _write(toolkit.folder / _SOURCE, stamps)


def copy_source_stamps(earlier: Toolkit, toolkit: Toolkit) -> None:
    if stamps := _read(earlier.folder / _SOURCE):
        _write(toolkit.folder / _SOURCE, stamps)


def stamped_source_files(toolkit: Toolkit) -> set[str]:
    stamps = _read(toolkit.folder / _SOURCE)
    return set(stamps.files if stamps else ())


def edited_source_files(toolkit: Toolkit) -> list[str]:
    """The files of its source folder that were edited or deleted since. This costs one `stat` for each.

    New files do not count, nor does a folder that is gone as a whole: the toolkit has its own copy.
    """
    stamps = _read(toolkit.folder / _SOURCE)
    if stamps is None or not os.path.isdir(stamps.root):
        return []
    return [name for name, stamp in stamps.files.items() if not _is_unedited(f"{stamps.root}/{name}", stamp)]


def seal(toolkit: Toolkit) -> None:
    """Record where a finished toolkit lies, and all that it holds."""
    root = str(toolkit.folder)
    _write(toolkit.folder / _SEAL, _Stamps(root, {name: _mark(status) for name, status in _files(root)}))


def is_intact(toolkit: Toolkit) -> bool:
    """Whether it is known to be where and what it was, so that making it again would mend nothing."""
    return _sealed_at(toolkit) == str(toolkit.folder) and not _lost(toolkit) and not altered_files(toolkit)


def altered_files(toolkit: Toolkit) -> list[str]:
    """Those of the toolkit itself that have changed or gone."""
    stamps = _read(toolkit.folder / _SEAL)
    files = stamps.files if stamps else {}
    return [name for name, mark in files.items() if mark != _mark(_status(f"{toolkit.folder}/{name}"))]


def damage(toolkit: Toolkit) -> str:
    """A sentence on what it has lost or had changed, or nothing."""
    if lost := _lost(toolkit):
        return f"The toolkit needs {lost}, which is gone: the store or its cache was moved, or files were deleted."
    altered = [
        name for name in altered_files(toolkit) if name not in (toolkit.hints_file.name, toolkit.findings_file.name)
    ]
    return f"Files of the toolkit were changed or deleted after it was made: {some_of(altered)}." if altered else ""


def why_broken(toolkit: Toolkit) -> str:
    """For a toolkit that has failed: the likely cause and the step that mends it, or nothing if it looks sound."""
    was = _sealed_at(toolkit)
    moved = f"The toolkit was moved from {was}, and its environment holds that path."
    cause = moved if was not in ("", str(toolkit.folder)) else damage(toolkit)
    return cause and f"{cause} {how_to_remake(toolkit)}"


def how_to_remake(toolkit: Toolkit) -> str:
    name, source = toolkit.manifest.name, toolkit.manifest.asked_for
    if source.content_id.startswith("bundle:"):
        return f"Install its bundle again with `toolrosella install BUNDLE --name {name}`."
    if os.path.isabs(source.spec) and not os.path.exists(source.spec):
        return (
            f"Its source {source.spec} is gone, so rebuild it from its own copy: `toolrosella export {name}`, "
            "and then `toolrosella install BUNDLE --force`."
        )
    return f"Make it again with `{shlex.join(['toolrosella', 'convert', source.spec, '--name', name])}`."


def some_of(names: list[str]) -> str:
    shown = os.fsencode(", ".join(names[:3])).decode(errors="replace")
    return shown + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _lost(toolkit: Toolkit) -> str:
    named = (path for spec in toolkit.manifest.workers.values() for path in (*spec.read, *spec.command[:1]))
    return next((path for path in map(toolkit.expand, named) if os.path.isabs(path) and not os.path.exists(path)), "")


def _sealed_at(toolkit: Toolkit) -> str:
    stamps = _read(toolkit.folder / _SEAL)
    return stamps.root if stamps else ""


def _files(root: str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    with suppress(PermissionError), os.scandir(f"{root}/{prefix}") as entries:
        for entry in (entry for entry in entries if entry.name not in _REMADE):
            if entry.is_dir(follow_symlinks=False):
                yield from _files(root, f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry.stat()


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _mark(status: os.stat_result | None) -> list[int | str]:
    """In whole seconds, which archives and backups keep."""
    return [status.st_size, int(status.st_mtime)] if status else []


def _is_unedited(path: str, stamp: list[int | str]) -> bool:
    """A checkout or an editor may write the same bytes again."""
    size, modified, content = stamp
    if (status := _status(path)) is None or status.st_size != size:
        return False
    return status.st_mtime_ns == modified or (bool(content) and _hash(path, status) == content)


def _hash(path: Path | str, status: os.stat_result) -> str:
    if status.st_size > _LARGEST_HASHED or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def _write(path: Path, stamps: _Stamps) -> None:
    # The standard library's JSON can spell names that are not UTF-8.
    write_bytes(path, gzip.compress(json.dumps(stamps).encode(), compresslevel=1))


def _read(path: Path) -> _Stamps | None:
    try:
        return _Stamps(*json.loads(gzip.decompress(path.read_bytes())))
    except (OSError, EOFError, ValueError, TypeError, zlib.error):
        return None
