"""The files that code opens to read. It can compute their names, so its text does not tell."""

import os
import sys
from contextlib import contextmanager
from typing import Any, Dict, Iterator, List, Optional, Tuple

from ...protocol.plans import FOR_CODE

MAX_OPENED = 20_000
_INSTALLED = (sys.prefix + "/", sys.base_prefix + "/", "/proc/", "/sys/", "/dev/")


class OpenedFiles:
    """Python before 3.8 tells of none, and compiled code opens files by itself."""

    def __init__(self) -> None:
        self._paths: Optional[Dict[str, None]] = None
        self._is_listening = False

    @contextmanager
    def noted_in(self, paths: List[str]) -> Iterator[None]:
        if not self._is_listening and hasattr(sys, "addaudithook"):
            sys.addaudithook(self._hear)
        self._is_listening, self._paths = True, {}
        try:
            yield
        finally:
            paths += self._paths
            self._paths = None

    def _hear(self, event: str, details: Tuple[Any, ...]) -> None:
        if event != "open" or self._paths is None or not isinstance(details[0], (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(details[0]))
        is_read = not details[2] & (os.O_TRUNC | os.O_EXCL)
        is_own = path.startswith(_INSTALLED) or path.endswith(".pyc") or FOR_CODE in path
        if is_read and not is_own and path.isprintable() and len(self._paths) < MAX_OPENED:
            self._paths[path] = None
