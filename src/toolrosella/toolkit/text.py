"""Text that comes from users and repositories."""

import codecs
import re
import unicodedata
from pathlib import Path

from toolrosella.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_PLAIN = re.compile(r"[^\n\t\x20-\x7e]")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Co", "Cs", "Cn", "Zl", "Zp"}
# Letters and marks by category, but drawn as nothing: fillers, the grapheme joiner and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def decode_text(raw: bytes) -> str:
    """A text file as editors really save it (a BOM, UTF-16, Windows-1252, CRLF), with plain line ends."""
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_users_file(path: Path, limit: int, *, if_unreadable: str, if_too_large: str, called: str = "") -> str:
    """A text file that the user named. The two texts are the next step for each failure."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {called or path}: {error.strerror}.", if_unreadable) from None
    if len(raw) > limit:
        raise UsageError(f"{path} is over {limit >> 20} MiB.", if_too_large)
    return decode_text(raw)


def clean(text: str, limit: int) -> str:
    """Repository text made fit for a terminal or a model: bounded, with no control or invisible characters."""
    visible = _NOT_PLAIN.sub(_if_visible, _COLOUR.sub("", text[: 2 * limit + 100])).strip()
    return visible if len(visible) <= limit else visible[: limit - 1].rstrip() + "…"


def _if_visible(match: re.Match[str]) -> str:
    character = match[0]
    return "" if unicodedata.category(character) in _HIDDEN_CATEGORIES or _BLANK.match(character) else character
