"""In a copy of the repository, a name that the caller gave never leads to the authors' files."""

import glob
import os
from typing import Any, Container, Iterable, List, Set

from ...protocol.failure import Failure
from . import writable

CODE = (".py", ".sh", ".R", ".r", ".pl")
MAX_NAMES = 50_000


def names_in(values: Iterable[Any]) -> Set[str]:
    """The relative file names that these values, or their items, could be."""
    found, waiting = set(), list(values)
    for value in waiting:
        if isinstance(value, (str, os.PathLike)):
            text = os.fspath(value)
            if isinstance(text, str) and 0 < len(text) < 1000 and "\0" not in text and not text.startswith("/"):
                found.add(os.path.normpath(text))
        elif type(value) in (list, tuple, dict) and len(waiting) < MAX_NAMES:
            items = value.values() if type(value) is dict else value
            waiting += (item for item in items if type(item) not in (int, float))
    return found


def hide_authors(root: str, place: str, work: str, names: Iterable[str], outputs: Container[str]) -> None:
    """Take out of the copy at `root` what these names would reach from `place`, before the caller's files go in."""
    for name in sorted(names):
        path, own = os.path.normpath(os.path.join(place, name)), os.path.join(work, name)
        if not writable.is_inside(path, root) or writable.is_inside(place + "/", path):
            continue
        if os.path.isdir(path) and not os.path.islink(path):
            hidden = _data_in(path, name, is_meant=name in outputs or os.path.isdir(own))
        elif os.path.isfile(own):
            hidden = [path] + glob.glob(glob.escape(path) + ".*")  # such as the index of their file of that name
        else:
            is_pattern = "*" in name and name.strip("*")
            hidden = [path] + [each for each in (glob.glob(path) if is_pattern else ()) if not each.endswith(CODE)]
        for file in filter(os.path.isfile, hidden):
            if writable.is_inside(os.path.realpath(os.path.dirname(file)) + "/", root):
                os.unlink(file)


def refuse_here(parameter: str) -> Failure:
    message = "{} cannot be '.', as the tool runs among its authors' files. Give the folder's absolute path."
    return Failure("AmbiguousName", message.format(parameter))


def _data_in(folder: str, name: str, is_meant: bool) -> List[str]:
    files = list(writable.walk(folder))
    data = [file for file in files if not file.endswith(CODE)]
    if data and data == files and not is_meant:
        message = "You have no folder {0}. The authors' own is named authors:{0}; for a new one, choose another name."
        raise Failure("FileNotFoundError", message.format(name))
    return data
