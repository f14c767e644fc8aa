"""The files that come with a question."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.runtime import Session
from toolrosella.runtime.glance import glance, start_of
from toolrosella.toolkit.model import JsonObject

MAX_FILES = 200
_PREVIEW = 6, 800  # lines and characters
UNAIDED_CHARACTERS = 20_000  # with no tools, this is all that the model learns of a file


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


def preview(path: Path, session: Session, *, unaided: bool) -> JsonObject:
    """A table has its first lines too, for code that reads the file itself."""
    real = path.resolve()
    if real.is_dir():
        return {"path": str(path)} | glance(real, [real], session)
    if unaided:
        return {"path": str(path)} | start_of(real, [real.parent], None, UNAIDED_CHARACTERS)
    return {"path": str(path)} | glance(real, [real.parent], session) | start_of(real, [real.parent], *_PREVIEW)
