"""Text that comes from users and repositories."""

import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.guests.protocol.text import NotText, decoded

_NOT_PLAIN = re.compile(r"[^\n\t\x20-\x7e]")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Co", "Cs", "Cn", "Zl", "Zp"}
# Letters and marks by category, but drawn as nothing: fillers, the grapheme joiner and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def decode_text(raw: bytes) -> str:
    """Prose, or the start of a file, to search or to show. A byte that is not Unicode appears as U+FFFD."""
    return decoded(raw, errors="replace")


def users_text(raw: bytes, called: str) -> str:
    """Text to act on, so every byte must be understood."""
    try:
        return decoded(raw)
    except NotText as error:
        raise UsageError(f"Cannot read {called}. {error}", "Save it with the encoding UTF-8.") from None


def read_users_file(path: Path, limit: int, *, if_unreadable: str, if_too_large: str, called: str = "") -> str:
    """A text file that the user named. The two texts are the next step for each failure."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {called or path}: {error.strerror}.", if_unreadable) from None
    if len(raw) > limit:
        raise UsageError(f"{path} is over {limit >> 20} MiB.", if_too_large)
    return users_text(raw, called or str(path))


def json_bytes(value: object, other: Callable[[object], object] | None = None) -> bytes:
    """JSON that may hold file names. A byte of one that is not UTF-8 is escaped, and `json.loads` gives it back."""
    import msgspec

    try:
        return msgspec.json.encode(value, enc_hook=other)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value, enc_hook=other), separators=(",", ":")).encode()


def clean(text: str, limit: int) -> str:
    """Repository text made fit for a terminal or a model: bounded, with no control or invisible characters."""
    visible = _NOT_PLAIN.sub(_if_visible, _COLOUR.sub("", text[: 2 * limit + 100])).strip()
    return visible if len(visible) <= limit else visible[: limit - 1].rstrip() + "…"


def worded_lines(text: str) -> list[str]:
    """Without the empty ones, and the rules that frame a message."""
    return [line.strip() for line in text.splitlines() if any(map(str.isalnum, line))]


def _if_visible(match: re.Match[str]) -> str:
    character = match[0]
    return "" if unicodedata.category(character) in _HIDDEN_CATEGORIES or _BLANK.match(character) else character
