"""A writable copy of the repository, for code that reads `data/x.csv` or writes beside itself."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from typing import Any, Dict, Iterable, Iterator, List, Optional, Set

from ..command import stage


class PrivateCopy:
    def __init__(self, source: str) -> None:
        self._source = source
        self._stage: Optional[stage.Stage] = None
        self._makers: Dict[str, str] = {}  # a file in the work folder -> the tool that wrote it
        self._visiting = False

    @property
    def root(self) -> str:
        return self._made().root

    def _made(self) -> stage.Stage:
        if self._stage is None:
            self._stage = stage.Stage(self._source, os.path.realpath(tempfile.mkdtemp(prefix="source-")))
        return self._stage

    @contextmanager
    def entered(self, folder: str) -> Iterator[str]:
        earlier, place = os.getcwd(), os.path.normpath(os.path.join(self.root, folder))
        os.chdir(place)
        try:
            yield place
        finally:
            os.chdir(earlier)

    @contextmanager
    def visit(self, folder: str, maker: str, arguments: Iterable[Any]) -> Iterator[None]:
        """Work in a folder of the copy as if it were the work folder too: its files show, and new ones go there."""
        if self._visiting:
            yield
            return
        work = os.getcwd()
        folders = [parent for parent, _, _ in os.walk(self.root)]  # a module may have made some as it was imported
        with self.entered(folder) as place:
            self._show(work, place, maker, _names_in(arguments))
            before = stage.stamps(self.root)
            self._visiting = True
            try:
                yield
            finally:
                self._visiting = False
                self._hand_over(stage.changed(before, stage.stamps(self.root)), place, work, maker)
                self._made().restore()
                for each in folders:
                    os.makedirs(each, exist_ok=True)

    def _show(self, work: str, place: str, maker: str, named: Set[str]) -> None:
        """Only a file that an argument names hides the repository's, and no tool meets its own earlier output."""
        for path in stage.walk(work):
            name = path[len(work) + 1 :]
            is_named = any(name == each or name.startswith(each + "/") for each in named)
            if is_named or not (os.path.lexists(os.path.join(place, name)) or self._makers.get(name) == maker):
                stage.link(path, os.path.join(place, name))
        for name in named:
            if os.path.isdir(os.path.join(work, os.path.dirname(name))):
                os.makedirs(os.path.join(place, os.path.dirname(name)), exist_ok=True)

    def _hand_over(self, written: List[str], place: str, work: str, maker: str) -> None:
        for path in written:
            if not os.path.islink(path):
                name = os.path.relpath(path, place if stage.is_inside(path, place) else self.root)
                stage.clear(os.path.join(work, name))
                shutil.copyfile(path, os.path.join(work, name))
                self._makers[name] = maker


def _names_in(arguments: Iterable[Any]) -> Set[str]:
    """The relative file names that the arguments could be."""
    values = [item for value in arguments for item in (value[:1000] if type(value) in (list, tuple) else [value])]
    texts = (os.fspath(value) for value in values if isinstance(value, (str, os.PathLike)))
    names = (os.path.normpath(text) for text in texts if 0 < len(text) < 1000 and "\0" not in text)
    return {name for name in names if not name.startswith(("/", ".."))}
