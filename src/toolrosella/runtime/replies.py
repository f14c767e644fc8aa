"""A guest's answer made into a reply that clients accept."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from toolrosella.runtime.calls import MAX_MESSAGE, CallError, Reply
from toolrosella.runtime.crew import Outcome
from toolrosella.runtime.output import shorten
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.session import Session
from toolrosella.runtime.workfolder import stamp_of
from toolrosella.sandbox import files
from toolrosella.toolkit.model import Json, JsonObject
from toolrosella.toolkit.text import clean

MAX_TEXT = 19_000
MAX_RESULT = 14_000
LIST_BUDGET = 1400  # characters for each of `warnings` and `tables`, and the least for `files`
MAX_IMAGE_BYTES = 650_000  # together; base64 makes that 870,000
ONE_COLUMN = '{"$kind": "array", "value": FILE, "column": NAME}'
_WRONG_SHAPE = re.compile(r"(?i)\b1-?d\b|dimension|shape|univariate|broadcast|too deep")
PREVIEW = "-preview.jpg"
IMAGES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def compose(outcome: Outcome, session: Session, paths: Paths, advice: str) -> Reply:
    """`advice` is added to the message of a failure."""
    answer = outcome.answer
    warnings = [*outcome.notes, *(clean(warning, 500) for warning in answer.warnings[:100])]
    content = _failure(outcome, advice) if answer.error else _success(outcome)
    if outcome.tables:
        content["tables"] = _fitting(outcome.tables, LIST_BUDGET, "tables", warnings)
    written = _written(outcome, session, paths, warnings) if outcome.written or answer.files else []
    if written:
        budget = max(LIST_BUDGET, MAX_TEXT - 3 * LIST_BUDGET - _length(content))
        content["files"] = _fitting(written, budget, f"files, under {session.work.path},", warnings)
    images = _images(written, paths.writable, warnings)
    if warnings:
        left_out: list[str] = []
        content["warnings"] = _fitting(warnings, LIST_BUDGET, "warnings", left_out) + left_out
    if any(outcome.printed):
        _add_printed(content, outcome.printed, session)
    return Reply(content, images)


def _failure(outcome: Outcome, advice: str) -> JsonObject:
    assert outcome.answer.error
    message = clean(shorten(outcome.answer.error.message, MAX_MESSAGE - 2500), MAX_MESSAGE)
    kind = clean(outcome.answer.error.type, 100)
    if outcome.tables and _WRONG_SHAPE.search(message):
        advice = f"{advice} For one column of a table, pass {ONE_COLUMN}.".strip()
    return {"error": {"type": kind, "message": clean(f"{message} {advice}", MAX_MESSAGE)}}


def _success(outcome: Outcome) -> JsonObject:
    answer = outcome.answer
    if answer.result is msgspec.UNSET:
        raise CallError("WorkerError", "The worker answered with neither a result nor an error.")
    content = {"result": answer.result}
    for key, handle in (("handle", answer.handle), ("self", answer.self_handle)):
        if handle in outcome.made:
            content[key] = handle
    if _length(answer.result) > MAX_RESULT:
        preview = shorten(msgspec.json.encode(answer.result).decode(), MAX_RESULT // 8)
        content["result"] = {"handle": content.get("handle"), "type": "large", "value": preview, "truncated": True}
    for key, extra in (("fields", answer.fields), ("about", clean(answer.about, 400)), ("changed", answer.changed)):
        if extra:
            content[key] = extra if _length(content) + _length(extra) < MAX_RESULT else {"truncated": True}
    return content


def _written(outcome: Outcome, session: Session, paths: Paths, warnings: list[str]) -> list[str]:
    found = []
    for claimed in outcome.answer.files[:1000]:
        with suppress(OSError), files.open_inside(paths.writable, claimed):
            found.append(str(files.resolve_inside(paths.writable, claimed)))
    found = [_delivered(path, session, paths, warnings) for path in dict.fromkeys([*found, *outcome.written])]
    for path in found:
        session.note_written(path, paths.writable)
    return [os.fsencode(path).decode(errors="replace") for path in dict.fromkeys(found)]


def _delivered(path: str, session: Session, paths: Paths, warnings: list[str]) -> str:
    """Copy a new file to its place under the working directory, if the user has granted that place."""
    name = path.removeprefix(f"{session.work.path}/")
    place = f"{paths.directory}/{name}"
    if name == path or place == path or not paths.granted_for_writing(place):
        return path
    if os.path.lexists(place) and place not in session.written and not paths.may_replace(place):
        warnings.append(f"{place} exists, so the new file stays in the work folder. Replace it with --allow overwrite.")
        return path
    try:
        with files.open_inside(paths.writable, path) as source, files.create_inside(paths.writable, place) as copy:
            status = os.fstat(source.fileno())
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fchmod(copy.fileno(), os.fstat(copy.fileno()).st_mode & _mode_kept(place))
            os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError as error:
        warnings.append(f"{name} stays in the work folder: {error}")
        return path
    session.work.count_as_copy(name, stamp_of(status))
    return place


def _mode_kept(place: str) -> int:
    """A private file stays private when it is replaced."""
    return os.stat(place).st_mode & 0o777 if os.path.exists(place) else 0o777


def _images(written: list[str], roots: list[Path], warnings: list[str]) -> list[tuple[str, bytes]]:
    """Beside a picture that is too large for a reply, a guest may leave a smaller one, which is shown instead."""
    images, room = [], MAX_IMAGE_BYTES
    pictures = [path for path in written if path.lower().endswith((".png", ".jpg", ".jpeg"))]
    pictures = [path for path in pictures if os.path.splitext(path)[0] + PREVIEW not in written]
    for path in pictures[:20]:
        with suppress(OSError):
            data = files.read_inside(roots, path, room)
            if kind := next((kind for mark, kind in IMAGES.items() if data.startswith(mark)), None):
                images.append((kind, data))
                room -= len(data)
    if len(images) < len(pictures):
        warnings.append(f"{len(pictures) - len(images)} of the images cannot be shown in a reply; they are in `files`.")
    return images


def _add_printed(content: JsonObject, printed: tuple[str, str], session: Session) -> None:
    """What does not fit is saved, since for many programs the printed text is the result."""
    streams = sorted(zip(("stdout", "stderr"), printed, strict=True), key=lambda stream: len(stream[1]))
    for position, (name, text) in enumerate(streams):
        if not text:
            continue
        room = max((MAX_TEXT - 600 - _length(content)) // (len(streams) - position), 100)
        shown, limit = text, room
        while _length(shown) > room and limit > 50:
            shown, limit = shorten(text, limit), limit * 3 // 4
        content[name] = shown
        if shown != text:
            path = session.work.path / f"{name}-{secrets.token_hex(4)}.txt"
            with files.create_inside([session.work.path], path) as file:
                file.write(text.encode())
            session.work.scan()
            session.note_written(str(path), [session.work.path])
            content.setdefault("files", []).append(str(path))


def _fitting(items: list[Json], budget: int, what: str, warnings: list[str]) -> list[Json]:
    kept: list[Json] = []
    for item in items:
        budget -= _length(item) + 1
        if budget < 0:
            warnings.insert(0, f"{len(items) - len(kept)} more {what} do not fit in this reply.")
            break
        kept.append(item)
    return kept


def _length(value: Json) -> int:
    return len(msgspec.json.encode(value).decode())
