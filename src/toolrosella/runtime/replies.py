"""A guest's answer made into a reply that clients accept."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec

from toolrosella.guests.protocol.stand_ins import OF_THE_WORK
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.calls import MAX_MESSAGE, CallError, Reply
from toolrosella.runtime.output import shorten
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.performing import Performed
from toolrosella.runtime.protocol import GuestReply
from toolrosella.runtime.session import Session
from toolrosella.runtime.values import is_long_integer, long_integers
from toolrosella.sandbox import files
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject

MAX_TEXT = 19_000
MAX_RESULT = 14_000
MAX_LOG = 600  # of what a library logs beside the result of a caller's code
LIST_BUDGET = 1400  # characters for each of `warnings` and `tables`, and the least for `files`
MAX_IMAGE_BYTES = 650_000  # together; base64 makes that 870,000
ONE_COLUMN = '{"$kind": "array", "value": FILE, "column": NAME}'
_WRONG_SHAPE = re.compile(r"(?i)\b1-?d\b|dimension|shape|univariate|broadcast|too deep")
STATUS_NOTES = {
    "ran": "Not verified: it ran, but its result could not be checked against the authors' own.",
    "untested": "Not verified: no example of it could be replayed.",
}
PREVIEW = "-preview.jpg"
SAVED_PRINT = re.compile(r"std(?:out|err)-[0-9a-f]{8}\.txt")  # our file of what a reply had no room for
IMAGES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def compose(outcome: Performed, session: Session, paths: Paths, advice: str, is_code: bool) -> Reply:
    """`advice` is added to the message of a failure."""
    answer = outcome.answer
    answer.result, *printed = relocated([answer.result, *outcome.printed], outcome.delivered.places, paths)
    warnings = [clean(warning, 500) for warning in (*outcome.delivered.notes, *answer.warnings[:100])]
    content = _failure(outcome, advice) if answer.error else _success(outcome)
    if outcome.tables:
        content["tables"] = _fitting(outcome.tables, LIST_BUDGET, "tables", warnings)
    written = _written(outcome, session, paths)
    if written:
        budget = max(LIST_BUDGET, MAX_TEXT - 3 * LIST_BUDGET - _length(content))
        content["files"] = _fitting(written, budget, f"files, under {session.work.path},", warnings)
    images = _images(written, paths.of_results, warnings)
    if warnings:
        left_out: list[str] = []
        content["warnings"] = _fitting(warnings, LIST_BUDGET, "warnings", left_out) + left_out
    if any(printed):
        _add_printed(content, printed, session, is_code and content.get("result") is not None)
    return Reply(content, images)


def _failure(outcome: Performed, advice: str) -> JsonObject:
    assert outcome.answer.error
    message = clean(shorten(outcome.answer.error.message, MAX_MESSAGE - 2500), MAX_MESSAGE)
    kind = clean(outcome.answer.error.type, 100)
    if outcome.tables and _WRONG_SHAPE.search(message):
        advice = f"{advice} For one column of a table, pass {ONE_COLUMN}.".strip()
    return {"error": {"type": kind, "message": clean(f"{message} {advice}", MAX_MESSAGE)}}


def _success(outcome: Performed) -> JsonObject:
    answer = outcome.answer
    if answer.result is msgspec.UNSET:
        raise CallError("WorkerError", "The worker answered with neither a result nor an error.")
    if isinstance(answer.result, dict) and answer.result.get("truncated") is True and answer.result.get("handle"):
        answer.result, answer.digits = _digits(answer) or answer.result, None  # a preview is not given twice
    content = {"result": answer.result}
    for key, handle in (("handle", answer.handle), ("self", answer.self_handle)):
        if handle in outcome.made:
            content[key] = handle
    if _length(answer.result) > MAX_RESULT:
        preview = shorten(msgspec.json.encode(answer.result).decode(), MAX_RESULT // 8)
        content["result"] = {"handle": content.get("handle"), "type": "large", "value": preview, "truncated": True}
    extras = {"digits": _digits(answer), "fields": answer.fields, "about": clean(answer.about, 400)}
    for key, extra in (extras | {"changed": answer.changed}).items():
        if extra:
            content[key] = extra if _length(content) + _length(extra) < MAX_RESULT else {"truncated": True}
    return content


def _digits(answer: GuestReply) -> Json:
    whole = answer.result if answer.digits is None else answer.digits
    if not long_integers(whole):
        return answer.digits
    return rewrite(whole, lambda value: str(value) if is_long_integer(value) else value)


def relocated(told: Json, places: dict[str, str], paths: Paths) -> Json:
    """The working directory ends with the session, so the paths that a tool tells become those of the kept files."""
    run = str(paths.run.path)
    if not (places or paths.run.has_shown) or run not in str(told):
        return told

    def kept(found: re.Match[str]) -> str:
        name = found[0][len(run) + 1 :]
        in_work = f"{paths.work.path}/{name.removeprefix(OF_THE_WORK)}".rstrip("/")
        return places.get(found[0]) or paths.run.source_of(name) or (in_work if os.path.exists(in_work) else found[0])

    def moved(value: Json) -> Json:
        if not (isinstance(value, str) and run in value):
            return value
        return _as_text(places.get(value) or re.sub(rf"{re.escape(run)}[^\s'\",;:)]*", kept, value))

    return rewrite(told, moved)


def _written(outcome: Performed, session: Session, paths: Paths) -> list[str]:
    """Those that the guest lists come first, since it knows the order of figures."""
    places, found = outcome.delivered.places, []
    for claimed in outcome.answer.files[:1000]:
        if claimed in places:
            found.append(places[claimed])
        elif not claimed.startswith(f"{paths.run.path}/"):
            with suppress(OSError), files.open_inside(paths.writable, claimed):
                found.append(str(files.resolve_inside(paths.writable, claimed)))
    found = list(dict.fromkeys([*found, *places.values(), *outcome.in_place]))
    for path in found:
        session.note_written(path, paths.of_results)
    return list(map(_as_text, found))


def _as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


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


def _add_printed(content: JsonObject, printed: list[str], session: Session, is_stderr_a_log: bool) -> None:
    """What does not fit is saved, since for many programs the printed text is the result."""
    streams = sorted(zip(("stdout", "stderr"), printed, strict=True), key=lambda stream: len(stream[1]))
    for position, (name, text) in enumerate(streams):
        if not text:
            continue
        room = max((MAX_TEXT - 600 - _length(content)) // (len(streams) - position), 100)
        room = min(room, MAX_LOG) if name == "stderr" and is_stderr_a_log else room
        shown, limit = text, room
        while _length(shown) > room and limit > 50:
            shown, limit = shorten(text, limit), limit * 3 // 4
        content[name] = shown
        if shown != text:
            path = session.work.path / f"{name}-{secrets.token_hex(4)}.txt"
            with files.create_inside([session.work.path], path) as file:
                file.write(text.encode())
            session.work.note(str(path))
            session.note_written(str(path), [session.work.path])
            content.setdefault("files", []).append(_as_text(str(path)))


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
