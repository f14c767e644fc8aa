"""List what a library really offers.

Events are written while the modules are imported, so a crash loses only the module at hand.
"""

import faulthandler
import importlib
import pkgutil
import re
import sys
import time
import traceback
import warnings
from typing import Any, Dict, Iterator, List, Set

from ..jobs import Events, read_job
from ..preparation import prepare
from .members import Lister

_NOT_API = re.compile(r"_.*|tests?|.*_tests?|test_.*|conftest|setup|examples?|demos?|scripts?|benchmarks?|lib\w+\d")
# Seconds. An import that takes longer is loading a large dependency, which the modules after it then get for nothing.
_MOST_CHARGED = 1.0


def main(arguments: List[str]) -> None:
    request = read_job(arguments)
    prepare(request["config"], request["toolkit"])
    sys.argv[1:] = []
    _Walk(request).run()
    faulthandler.dump_traceback_later(1, exit=True)  # a thread of the library's must not keep us waiting


class _Walk:
    def __init__(self, request: Dict[str, Any]) -> None:
        self._request, self._write = request, Events(request).write
        self._lister = Lister(request["packages"], self._write)
        self._queue: List[str] = list(request["modules"])
        self._known: Set[str] = set(self._queue) | set(request["skip"])
        self._folders: Set[str] = set()
        self._failed: List[str] = list(request["broken"])
        self._spent = 0.0

    def run(self) -> None:
        for name in self._queue:
            if any(name.startswith(parent + ".") for parent in self._failed):
                continue
            if self._spent > self._request["seconds"] and name not in sys.modules:
                self._write({"is": "left", "module": name})
            else:
                self._visit(name)
        self._begin("", self._request["patience"])
        self._lister.list_paths(self._request["paths"])
        self._write({"is": "end"})

    def _visit(self, name: str) -> None:
        # The first import pays for NumPy, Torch and the like, and no tool works without it.
        essential = self._request["essential"]
        is_first = name in essential if essential else not self._folders
        self._begin(name, self._request["first_patience" if is_first else "patience"])
        started = time.process_time()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                module = importlib.import_module(name)
                self._lister.list_module(name, module)
                self._queue.extend(self._unknown_children(name, module))
        except BaseException as error:  # noqa: BLE001 - an import may raise anything, SystemExit too
            self._failed.append(name)
            message = "{}: {}".format(type(error).__name__, error)
            log = "".join(line for line in traceback.format_exc().splitlines(True) if "<frozen " not in line)
            self._write({"is": "failed", "module": name, "message": message[:1000], "log": log[-2000:]})
        self._spent += 0 if is_first else min(time.process_time() - started, _MOST_CHARGED)

    def _unknown_children(self, name: str, module: Any) -> Iterator[str]:
        """Compiled and generated modules. Each folder is read once, since some modules borrow their parent's path."""
        folders = [
            folder for folder in getattr(module, "__dict__", {}).get("__path__", ()) if folder not in self._folders
        ]
        self._folders.update([*folders, ""])
        for _, child, _ in pkgutil.iter_modules(folders):
            path = name + "." + child
            if path not in self._known and child.isidentifier() and not _NOT_API.fullmatch(child):
                self._known.add(path)
                yield path

    def _begin(self, module: str, patience: float) -> None:
        self._write({"is": "begun", "module": module, "spent": self._spent})
        faulthandler.dump_traceback_later(patience, exit=True, file=2)
