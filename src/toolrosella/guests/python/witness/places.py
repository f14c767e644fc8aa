"""Where files and objects lie, which no example shares with its replay."""

import os
import re
import tempfile
from typing import Match

_ADDRESS = re.compile(r"(?<=at )(?:0x[0-9a-fA-F]{9,12}|[57][0-9a-f]{11})\b")
_PATH = re.compile(r"(?<![\w.+@~/-])[\w.+@~-]*(?:/[\w.+@-]+)+")
_LONGEST_SEARCHED = 500_000


def portable(text: str) -> str:
    """With each real path as its last name, and without addresses in memory."""
    if len(text) > _LONGEST_SEARCHED:
        return text
    if "/" in text:
        text = with_last_names(text)
    return _ADDRESS.sub("0x", text) if "at " in text else text


def portable_path(path: str) -> str:
    """A path object names a place even before its file is there."""
    folder = os.path.dirname(path)
    return os.path.basename(path) if folder != "/" and os.path.isdir(folder) else portable(path)


def with_last_names(text: str) -> str:
    """Each real path as its last name. Receipts of every edition rest on this rule."""
    return _PATH.sub(_file_name, text)


def _file_name(match: Match[str]) -> str:
    path = match.group()
    if path == os.getcwd():
        return "."
    is_place = path.startswith(tempfile.gettempdir() + "/") or os.path.exists(path)
    return os.path.basename(path) if is_place else path
