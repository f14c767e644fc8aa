"""From bytes to text with plain line ends."""

import codecs
import re

from .request import Reading, Refusal

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Western text has its accents one or two at a time, and none of these bytes. Other scripts come in runs.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]|[\xc2-\xdf][\x80-\xbf]|[a-z][\x82-\x89][a-z]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def decoded(content: bytes, reading: Reading) -> str:
    encoding = reading.encoding or _evident_encoding(content)
    try:
        text = content.decode(encoding)
    except LookupError:
        raise Refusal(f'There is no encoding named {encoding!r}. Give one such as "cp1251" or "shift_jis".') from None
    except UnicodeDecodeError as error:
        text = _as_western(content, error, reading)
    if _CONTROL.search(text, 0, 1 << 16) or "\0" in text.rstrip("\0"):
        raise Refusal("It is neither text nor an Excel, Parquet or .npy file. Save the table in one of those formats.")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # DOS ends a file with the first
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _evident_encoding(content: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if content.startswith(mark)), None):
        return marked
    start = content[:2000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 4 > 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _as_western(content: bytes, error: UnicodeDecodeError, reading: Reading) -> str:
    if b"\0" in content[:2000] and error.encoding == "utf-8":
        return "\0binary"
    if reading.encoding or error.encoding != "utf-8" or _NOT_WESTERN.search(content):
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal(
            f"Line {line} is not {reading.encoding or error.encoding} text, and its encoding cannot be told. "
            'Give it, as in "encoding": "cp1251", or save the file as UTF-8.'
        )
    reading.note('It is not UTF-8, and was read as Windows-1252 (Latin-1); "encoding" names another.')
    return content.decode("cp1252")
