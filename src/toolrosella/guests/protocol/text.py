"""Bytes into text, for the host and its Python guests alike.

Only Unicode shows its encoding. The same bytes are other words in each of the older code pages, and on short data
every detector picks wrong ones, so those must be named.
"""

import json
from typing import Optional


class NotText(ValueError):
    """Bytes that are not in the encoding. The message says where, and leaves the next step to the caller."""


def encoding_of(start: bytes) -> str:
    """UTF-8, or the UTF-16 or UTF-32 that the first four bytes show."""
    return json.detect_encoding(start)


def decoded(data: bytes, encoding: Optional[str] = None, errors: str = "strict") -> str:
    """With plain line ends, and no byte order mark."""
    try:
        text = data.decode(encoding or encoding_of(data), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotText("Line {} is not {} text.".format(line, encoding or "UTF-8")) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


NAME_IT = (
    'Save the file as UTF-8, or give its "encoding": Windows and Excel use "cp1252" for Western European languages, '
    '"cp1250" for Central European ones and "cp1251" for Cyrillic.'
)
