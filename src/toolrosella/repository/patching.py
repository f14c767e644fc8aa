"""Changing a file of the private copy. Every change is kept in the toolkit's patch, and can be undone until the end."""

import difflib
import hashlib
import os
import re
from collections.abc import Iterable

import msgspec

from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.repository import about
from toolrosella.repository.about import read_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.hints import Hints, Patch
from toolrosella.toolkit.store import remove_tree

PATCH = "source.patch"
MAX_PATCH_BYTES = 64 << 20
CHANGES = "source-changes.json"  # what the rules did to each file
BEFORE = "source-before"  # while a conversion lasts: the changed files as they came, and the hints that were followed
_FILES, _FOLLOWED = f"{BEFORE}/files", f"{BEFORE}/hints.json"


def rewrite(toolkit: Toolkit, file: str, old: str, new: str, encoding: str, reasons: Iterable[str]) -> None:
    path, kept = toolkit.source / file, toolkit.folder / _FILES / file
    mode = path.stat().st_mode
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        os.link(path, kept)
    path.unlink()  # it may be a hard link to the user's own file
    path.write_bytes(new.encode(encoding, "replace"))
    path.chmod(mode)
    lines = difflib.unified_diff(_lines(old), _lines(new), f"a/{file}", f"b/{file}")
    with (toolkit.folder / PATCH).open("a", encoding=encoding, errors="replace", newline="") as patch:
        patch.writelines(f"# {file}: {reason}.\n" for reason in reasons)
        patch.writelines(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def mended_files(toolkit: Toolkit) -> set[str]:
    """Those that a rule has changed."""
    path = toolkit.folder / CHANGES
    return set(msgspec.json.decode(path.read_bytes())) if path.exists() else set()


def content_id(context: Context) -> str:
    """That of the private copy as it is now. Whatever keeps a build must go by this, and not by the source's."""
    patch, own = read_text(context.toolkit.folder, PATCH, MAX_PATCH_BYTES), context.source.content_id
    return hashlib.sha256(f"{own}\n{patch}".encode(errors="replace")).hexdigest() if patch else own


def follow(toolkit: Toolkit, hints: Hints) -> None:
    """Leave the copy with just the hints' patches, ready for the rules, unless it already follows these hints."""
    wanted, followed = hints.for_text(), toolkit.folder / _FOLLOWED
    is_finished = (toolkit.folder / PATCH).exists() and not (toolkit.folder / BEFORE).exists()
    present = msgspec.json.decode(followed.read_bytes(), type=Hints | None) if followed.exists() else Hints()
    if is_finished or present == wanted:
        return
    _undo(toolkit)
    followed.parent.mkdir()
    write_json(followed, None)
    for patch in hints.patches:
        _apply(toolkit, patch)
    write_json(followed, wanted)


def _undo(toolkit: Toolkit) -> None:
    kept = toolkit.folder / _FILES
    for file in [file for file in kept.rglob("*") if file.is_file()]:
        file.replace(toolkit.source / file.relative_to(kept))
    for record in (PATCH, CHANGES):
        (toolkit.folder / record).unlink(missing_ok=True)
    for folder in (ORIGINALS, BEFORE):
        remove_tree(toolkit.folder / folder)


def _apply(toolkit: Toolkit, patch: Patch) -> None:
    path = toolkit.source / patch.file
    is_plain = os.path.realpath(path) == f"{toolkit.source.resolve()}/{patch.file}" and path.is_file()
    if not is_plain or path.stat().st_size > about.MAX_TEXT_BYTES:
        raise _refused(patch, "it is no text file of the repository")
    raw = path.read_bytes()
    encoding = "utf-8" if raw.decode(errors="ignore").encode() == raw else "latin-1"
    text = raw.decode(encoding)
    old, new = (part.replace("\r\n", "\n") for part in (patch.old, patch.new))
    if old not in text:
        old, new = (part.replace("\n", "\r\n") for part in (old, new))
    if not old or text.count(old) != 1:
        raise _refused(patch, f"its `old` text must occur once there, and occurs {text.count(old)} times")
    rewrite(toolkit, patch.file, text, text.replace(old, new), encoding, [f"Patched by a hint of the {patch.by}'s"])


def _refused(patch: Patch, why: str) -> StageError:
    message = f"The patch of {patch.file} does not apply: {why}."
    return StageError(Problem(stage="analyze", kind="source", message=message, hint="Mend `patches` in the hints."))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
