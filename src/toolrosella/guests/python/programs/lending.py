"""A script's import path: its own folder, what it adds itself, and only then the folders that we lend it."""

import sys
from collections import Counter
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Iterator, List, Optional


@contextmanager
def lent(folder: str, roots: List[str]) -> Iterator[None]:
    finder = lend(folder, roots)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def lend(folder: str, roots: List[str]) -> Any:
    sys.path[:0] = roots
    finder = _OwnFirst(folder, roots)
    sys.path.insert(0, folder)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    return finder


def ambiguous(name: str, places: List[str]) -> ImportError:
    message = "{} could be any of {}. Put the right folder on sys.path in the file that imports it, and convert again."
    return ImportError(message.format(name, ", ".join(places)))


class _OwnFirst:
    def __init__(self, folder: str, roots: List[str]) -> None:
        self._folder, self._roots = folder, list(dict.fromkeys(roots))
        self._start = Counter(sys.path)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        lenders = [root for root in self._roots if _found(name, [root])] if path is None else []
        if not lenders:
            return None
        added = Counter(sys.path) - self._start
        above = sorted((root for root in lenders if self._folder.startswith(root + "/")), reverse=True)
        spec = _found(name, [entry for entry in sys.path if added[entry]] + above)
        if spec is None and len(lenders) > 1:
            raise ambiguous(name, lenders)
        return spec


def _found(name: str, folders: List[str]) -> Optional[ModuleSpec]:
    spec = PathFinder.find_spec(name, folders)
    return spec if spec and spec.has_location else None
