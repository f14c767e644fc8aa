"""Changing a file of the private copy. Every change is kept in the toolkit's patch."""

import difflib
import re
from collections.abc import Iterable

from toolrosella.toolkit.folder import Toolkit

PATCH = "source.patch"


def rewrite(toolkit: Toolkit, file: str, old: str, new: str, encoding: str, reasons: Iterable[str]) -> None:
    path = toolkit.source / file
    mode = path.stat().st_mode
    path.unlink()  # it may be a hard link to the user's own file
    path.write_bytes(new.encode(encoding, "replace"))
    path.chmod(mode)
    lines = difflib.unified_diff(_lines(old), _lines(new), f"a/{file}", f"b/{file}")
    with (toolkit.folder / PATCH).open("a", encoding=encoding, errors="replace", newline="") as patch:
        patch.writelines(f"# {file}: {reason}.\n" for reason in reasons)
        patch.writelines(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
