"""A writable copy of the repository, for code that reads `data/x.csv` or writes beside itself."""

import fcntl
import operator
import os
import re
import shutil
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from ..programs import writable
from ..programs.names import hide_authors, names_in, refuse_here
from ..programs.source_copy import SourceCopy

MAX_DESCRIPTORS = 1024
_FOR_OUTPUT = re.compile(r"(?i)out|save|dest|result")
_FOR_A_FOLDER = re.compile(r"(?i)dir|folder|path|root")


class PrivateCopy:
    def __init__(self, source: str) -> None:
        self._source = source
        self._writable: Optional[SourceCopy] = None
        self._makers: Dict[str, str] = {}  # a file in the work folder -> the tool that wrote it
        self._moved: Dict[str, str] = {}  # a file of the last visit -> its place in the work folder
        self._visiting = False
        self.is_for_a_user = False  # and not for a receipt, whose names are those of the authors' files

    @property
    def root(self) -> str:
        return self._made().use()

    @property
    def exists(self) -> bool:
        return self._writable is not None

    def forget(self) -> None:
        """A new one is made when it is needed."""
        self._writable, self._makers = None, {}

    def holds(self, path: str) -> bool:
        return self._writable is not None and writable.is_inside(path, self._writable.root)

    def _made(self) -> SourceCopy:
        if self._writable is None:
            self._writable = SourceCopy(self._source, may_last=self.is_for_a_user)
        return self._writable

    @contextmanager
    def entered(self, folder: str) -> Iterator[str]:
        earlier, place = os.getcwd(), os.path.normpath(os.path.join(self.root, folder))
        os.chdir(place)
        try:
            yield place
        finally:
            os.chdir(earlier)

    @contextmanager
    def visit(
        self, folder: str, maker: str, arguments: Dict[str, Any], edits: Optional[Dict[str, bytes]] = None
    ) -> Iterator[List[str]]:
        """Work in a folder of the copy as if it were the work folder too: its files show, and new ones go there.

        `edits` are files to be seen with another content. What is yielded holds, at the end, the files written.
        """
        written: List[str] = []
        if self._visiting:
            yield written
            return
        work = os.getcwd()
        folders = self._made().new_folders()  # a module may have made some as it was imported
        with self.entered(folder) as place:
            before, shown = None, {}
            try:
                if self.is_for_a_user:
                    self._hide(work, place, arguments)
                named = {name for name in names_in(arguments.values()) if name[:2] != ".."}
                shown = self._show(work, place, maker, named)
                for name, content in (edits or {}).items():
                    writable.clear(os.path.join(self.root, name))
                    with open(os.path.join(self.root, name), "wb") as file:
                        file.write(content)
                before, self._visiting = self._made().changes(), True
                yield written
            finally:
                self._visiting = False
                if before is not None:
                    written += writable.changed(before, self._made().changes())
                    self._hand_over([path for path in written if not _is_as_shown(path, shown)], place, work, maker)
                    for gone in {own for path, own in shown.items() if not os.path.lexists(path)}:
                        writable.clear(gone)
                self._made().restore()
                for each in folders:
                    self._made().use()
                    os.makedirs(each, exist_ok=True)

    def _hide(self, work: str, place: str, arguments: Dict[str, Any]) -> None:
        outputs = names_in(value for name, value in arguments.items() if _FOR_OUTPUT.search(name))
        for name, value in arguments.items():
            if _FOR_A_FOLDER.search(name) and "." in names_in([value]) - outputs:
                raise refuse_here(name)
        hide_authors(self.root, place, work, names_in(arguments.values()), outputs)

    def _show(self, work: str, place: str, maker: str, named: Set[str]) -> Dict[str, str]:
        """The repository's file gives way to one that is named or that another tool wrote. None meets its own."""
        links = {}
        for path in writable.walk(work):
            name = path[len(work) + 1 :]
            is_named = any(name == each or name.startswith(each + "/") for each in named)
            made_by = self._makers.get(name)
            is_free = not os.path.lexists(os.path.join(place, name)) or bool(made_by and self.is_for_a_user)
            if is_named or (is_free and made_by != maker):
                writable.link(path, os.path.join(place, name))
                links[os.path.join(place, name)] = path
        for name in named:
            if os.path.isdir(os.path.join(work, os.path.dirname(name))):
                os.makedirs(os.path.join(place, os.path.dirname(name)), exist_ok=True)
        return links

    def _hand_over(self, written: List[str], place: str, work: str, maker: str) -> None:
        root = self.root
        self._moved, still_open = {}, _open_files() if written and self.is_for_a_user else {}
        for path in written:
            if os.path.islink(path) and not writable.is_inside(os.readlink(path), work):
                continue  # and not a file of the work folder under a new name
            name = os.path.relpath(path, place if writable.is_inside(path, place) else root)
            own, status = os.path.join(work, name), os.lstat(path)
            writable.clear(own)
            shutil.copyfile(path, own)
            for descriptor in still_open.get((status.st_dev, status.st_ino), ()):
                _reopen(descriptor, own)
            self._makers[name], self._moved[path] = maker, own

    def relocated(self, result: Any) -> Any:
        """With the paths of the last visit's files leading to where those now lie."""
        if not (self._moved and self.is_for_a_user):
            return result
        if type(result) is str or isinstance(result, PurePath):
            return type(result)(self._moved[str(result)]) if str(result) in self._moved else result
        if type(result) not in (list, tuple, dict):
            return result
        items = list(result.values() if type(result) is dict else result)
        new = [self.relocated(item) if isinstance(item, (str, PurePath)) else item for item in items]
        if all(map(operator.is_, items, new)):
            return result
        return dict(zip(result, new)) if type(result) is dict else type(result)(new)


def _is_as_shown(path: str, shown: Dict[str, str]) -> bool:
    return os.path.islink(path) and os.readlink(path) == shown.get(path)


def _open_files() -> Dict[Tuple[int, int], List[int]]:
    found: Dict[Tuple[int, int], List[int]] = {}
    for descriptor in range(3, MAX_DESCRIPTORS):
        with suppress(OSError):
            status = os.fstat(descriptor)
            found.setdefault((status.st_dev, status.st_ino), []).append(descriptor)
    return found


def _reopen(descriptor: int, path: str) -> None:
    """A writer or a log outlives the call that opened it, and the copy's file does not."""
    new = os.open(path, fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR | os.O_APPEND))
    os.lseek(new, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    os.dup2(new, descriptor, os.get_inheritable(descriptor))
    os.close(new)
