"""The start and the end of an interpreter, for a script that runs in one which goes on."""

import io
import logging
import os
import sys
import threading
import types
import warnings
from contextlib import contextmanager, suppress
from typing import Any, Dict, Iterable, Iterator

from ..programs.lending import lent
from .project import Project


@contextmanager
def as_main(project: Project, file: str) -> Iterator[Dict[str, Any]]:
    """The repository's modules are imported afresh, from the private copy."""
    root = project.copy.root
    module = types.ModuleType("__main__")
    module.__file__ = os.path.join(root, file)
    own = _take_modules(project.source, root)
    earlier = sys.modules["__main__"], sys.argv, list(sys.path), dict(os.environ)
    sys.modules["__main__"], sys.argv, project.lifting = module, [module.__file__], False
    sys.path[:] = [entry for entry in sys.path if not entry.startswith((project.source, root))]
    roots = [os.path.normpath(os.path.join(root, each)) for each in project.import_roots + ["."]]
    try:
        with lent(os.path.dirname(module.__file__), roots), _own_processes(), _own_logging():
            yield vars(module)
    finally:
        _take_modules(project.source, root)
        sys.modules.update(own)
        sys.modules["__main__"], sys.argv, sys.path[:], project.lifting = (*earlier[:3], True)
        os.environ.clear()
        os.environ.update(earlier[3])
        _reset_style()


def finish(earlier_threads: Iterable[threading.Thread], *namespaces: Dict[str, Any]) -> None:
    """Python waits for a script's threads, and writes out the files that it left open."""
    for thread in set(threading.enumerate()).difference(earlier_threads):
        # Those of a pool wait for work until Python ends.
        if not thread.daemon and type(thread).__module__ in ("threading", "__main__") and "Pool" not in thread.name:
            thread.join()
    for value in [value for namespace in namespaces for value in namespace.values()]:
        if issubclass(type(value), io.IOBase):
            with suppress(ValueError):  # it is closed
                value.flush()


@contextmanager
def _own_logging() -> Iterator[None]:
    """`basicConfig` does nothing the second time."""
    handlers, level, logging.root.handlers = logging.root.handlers, logging.root.level, []
    try:
        yield
    finally:
        logging.root.handlers = handlers
        logging.root.setLevel(level)


@contextmanager
def _own_processes() -> Iterator[None]:
    """Servers and pools that outlived a run would answer the next with its settings."""
    import multiprocessing

    method, earlier = multiprocessing.get_start_method(allow_none=True), multiprocessing.active_children()
    multiprocessing.set_start_method(None, force=True)
    try:
        yield
        for child in set(multiprocessing.active_children()).difference(earlier):
            if not child.daemon and type(child).__module__ == "__main__":
                child.join()
    finally:
        reused = getattr(sys.modules.get("joblib.externals.loky.reusable_executor"), "_executor", None)
        if reused is not None:
            reused.shutdown(kill_workers=True)
        server = getattr(sys.modules.get("multiprocessing.forkserver"), "_forkserver", None)
        if getattr(server, "_forkserver_alive_fd", None) is not None:
            os.close(server._forkserver_alive_fd)  # type: ignore[union-attr]
            server.__init__()  # type: ignore[misc]
        multiprocessing.set_start_method(method, force=True)


def _take_modules(*roots: str) -> Dict[str, Any]:
    """Remove from `sys.modules` those that lie in these folders."""
    folders = tuple(root + "/" for root in roots)
    names = [name for name, module in list(sys.modules.items()) if _place_of(module).startswith(folders)]
    return {name: sys.modules.pop(name) for name in names if name != "__main__"}


def _place_of(module: Any) -> str:
    if not issubclass(type(module), types.ModuleType):
        return ""
    members = object.__getattribute__(module, "__dict__")  # any other way would wake a lazy module
    paths = getattr(members.get("__path__"), "_path", None)  # of a package without `__init__.py`
    place = members.get("__file__") or (paths[0] if isinstance(paths, list) and paths else "")
    return place if isinstance(place, str) else ""


def _reset_style() -> None:
    """Figures keep the style that they were made with; the next script starts from the usual one."""
    if "matplotlib.pyplot" in sys.modules:
        matplotlib: Any = sys.modules["matplotlib"]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            usual = matplotlib.rcParamsOrig
            # Even reading "backend" makes some versions choose one again, which closes every figure.
            matplotlib.rcParams.update({key: usual[key] for key in usual if key != "backend"})
