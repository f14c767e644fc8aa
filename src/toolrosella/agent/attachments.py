"""The files that come with a question."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.text import clean, decode_text
from toolrosella.toolkit.model import JsonObject

MAX_FILES = 200
PREVIEW_LINES, PREVIEW_CHARACTERS = 6, 800
UNAIDED_CHARACTERS = 20_000  # with no tools, this is all that the model learns of a file
_ENTRIES_SHOWN = 30


def checked(names: Iterable[Path | str], directory: Path) -> list[Path]:
    """Absolute, and under the names that the user knows."""
    names = [names] if isinstance(names, (str, Path)) else list(names)
    if len(names) > MAX_FILES:
        raise UsageError(f"A question takes at most {MAX_FILES} files.", "Give the folder that holds them.")
    paths = [Path(os.path.abspath(directory / os.path.expanduser(name))) for name in names]
    for name, path in zip(names, paths, strict=True):
        if not name or not (path.is_file() or path.is_dir()) or not os.access(path, os.R_OK):
            raise UsageError(f"{str(name)!r} is not a file or folder that can be read.", "Check the path.")
    return paths


def with_companions(paths: Iterable[Path]) -> list[Path]:
    """An index such as `reads.bam.bai` belongs to its file."""
    present = [path for path in paths if path.exists()]
    return [*present, *(other for path in present for other in path.parent.glob(f"{glob.escape(path.name)}.*"))]


def preview(path: Path, *, unaided: bool) -> JsonObject:
    if path.is_dir():
        names = sorted(os.listdir(path))
        return {"path": str(path), "entries": len(names), "first": [clean(n, 100) for n in names[:_ENTRIES_SHOWN]]}
    limit = UNAIDED_CHARACTERS if unaided else PREVIEW_CHARACTERS
    with path.open("rb") as file:
        raw = file.read(4 * limit + 4)
    size = path.stat().st_size
    text = decode_text(raw)
    if "\0" in text:
        return {"path": str(path), "bytes": size}
    start = clean(text if unaided else "\n".join(text.split("\n")[:PREVIEW_LINES]), limit)
    return {"path": str(path), "bytes": size, "start": start}
