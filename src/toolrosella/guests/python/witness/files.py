"""The files that a call wrote."""

import os
from typing import Dict, Iterable, List, Optional, Tuple

Stamp = Optional[Tuple[int, int]]


def stamps(names: Iterable[str]) -> Dict[str, Stamp]:
    """For each name that could be a file's: that file, or the files in that folder. Compiled code raises no events."""
    found: Dict[str, Stamp] = {}
    for name in names:
        if 0 < len(name) < 1000 and "\n" not in name and "\0" not in name and name != "/":
            path = os.path.abspath(name)
            inside = _entries(path) if "/" in name and os.path.isdir(path) else [path]
            found.update((each, _stamp(each)) for each in inside)
    return found


def written(before: Dict[str, Stamp], names: List[str], opened: List[str]) -> List[str]:
    """Those that an argument names or that lie in the working folder; the others are caches and scratch."""
    changed = [path for path, stamp in stamps(names).items() if stamp and stamp != before.get(path)]
    places = tuple([os.getcwd() + "/"] + list(before) + [os.path.abspath(name) for name in names if "/" in name])
    changed += [path for path in opened if path.startswith(places) and "__pycache__" not in path and _stamp(path)]
    return sorted(set(changed))


def _entries(folder: str) -> List[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path) if os.path.isfile(path) else None
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if status else None
