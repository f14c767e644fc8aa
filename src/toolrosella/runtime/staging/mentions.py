"""The files that a named file mentions, as a configuration, a header or a sample sheet does."""

import os
import re
from functools import lru_cache
from pathlib import Path

from toolrosella.runtime.workfolder import Stamp, stamp_at
from toolrosella.sandbox import files

MAX_READ = 256 << 10
MAX_MENTIONS = 2000
_WORD = re.compile(rb"[\w./+\x80-\xff-]{3,255}")
_QUOTED = re.compile(rb"""["']([^"'\n]{3,255})["']""")
_HAS_SUFFIX = re.compile(rb"\.[A-Za-z]\w{0,9}\Z")


def mentioned_in(path: str, readable: list[Path]) -> tuple[str, ...]:
    """Relative names that do not lead upward. Whether there are such files is for the caller to see."""
    stamp = stamp_at(path)
    return _mentions(path, stamp, tuple(readable)) if stamp and stamp[0] <= MAX_READ else ()


@lru_cache(maxsize=256)
def _mentions(path: str, stamp: Stamp, readable: tuple[Path, ...]) -> tuple[str, ...]:
    try:
        content = files.read_inside(readable, path, MAX_READ)
    except OSError:
        return ()
    texts = [] if b"\0" in content else dict.fromkeys([*_WORD.findall(content), *_QUOTED.findall(content)])
    names = [os.path.normpath(os.fsdecode(text)) for text in texts if _HAS_SUFFIX.search(text)]
    return tuple(name for name in names if not name.startswith(("/", "../")))[:MAX_MENTIONS]
