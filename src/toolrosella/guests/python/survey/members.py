"""Which names of a module or class are the library's own, public and callable."""

import enum
import functools
import inspect
import sys
import types
from contextlib import suppress
from typing import Any, Callable, Dict, Iterable, List, Optional

from .. import paths
from .callables import describe, describe_class

Record = Dict[str, Any]
_MOST_METHODS_OF_A_FUNCTION = 8
_WITHOUT_MODULE_NAMES = ("builtins", "types", "_collections_abc", "numpy", "scipy.special")
_MOST_NAMES = 20000


class Lister:
    """Writes each thing once, and each path that leads to it."""

    def __init__(self, packages: List[str], write: Callable[[Record], None]) -> None:
        self._packages = set(packages) | {"_" + name for name in packages}
        self._write = write
        self._seen: Dict[int, Any] = {}  # id -> (the thing, which keeps its id in use; its identity)
        self._classes: Dict[int, type] = {}

    def list_module(self, name: str, module: Any) -> None:
        declared = getattr(module, "__all__", None)
        exported = (
            {each for each in declared if isinstance(each, str)} if isinstance(declared, (list, tuple)) else set()
        )
        for member in sorted(exported.union(dir(module)))[:_MOST_NAMES]:
            if member.isidentifier() and not member.startswith("_"):
                export = "listed" if member in exported else "unlisted" if exported else ""
                with suppress(Exception):  # lazy attributes and proxies raise what they like
                    self._list(name + "." + member, getattr(module, member), export)

    def list_paths(self, used: Iterable[str]) -> None:
        """Paths that the authors use, which may pass through attributes that no import reaches."""
        for path in used:
            with suppress(Exception):
                first, *between, last = path.split(".")
                holder = functools.reduce(getattr, between, sys.modules[first])
                if isinstance(holder, types.ModuleType) and "._" not in path:
                    self._list(path, getattr(holder, last), "used")

    def _list(self, path: str, value: Any, export: str) -> None:
        if id(value) not in self._seen:
            if not callable(value) or isinstance(value, types.ModuleType) or not self._is_offered(value):
                return
            identity = paths.identity(path)
            self._seen[id(value)] = (value, identity)
            if isinstance(value, type):
                self._write_class(value, identity)
            else:
                self._write(dict(describe(value), identity=identity, kind="function"))
        self._write({"is": "path", "path": path, "identity": self._seen[id(value)][1], "export": export})

    def _is_offered(self, value: Any) -> bool:
        if isinstance(value, type):
            bases = {base.__name__ for base in value.__mro__}
            return self._is_ours(value) and not bases & {"BaseException", "TestCase", "type"}
        if isinstance(value, functools.partial):
            return self._is_ours(value.func)
        if isinstance(value, types.MethodType):
            owner = value.__self__
            return self._is_ours(owner if isinstance(owner, type) else type(owner))
        if self._is_ours(type(value)) and not inspect.isroutine(value):
            # A callable object with many methods is a value (a symbol, a model), not a function.
            methods = [name for name in dir(type(value)) if not name.startswith("_")]
            return (
                hasattr(value, "__wrapped__")
                or hasattr(value, "__name__")
                or len(methods) <= _MOST_METHODS_OF_A_FUNCTION
            )
        return self._wraps_ours(value) or (hasattr(value, "__name__") and self._is_ours(value))

    def _wraps_ours(self, value: Any) -> bool:
        inner = next(
            (getattr(value, name) for name in ("__wrapped__", "pyfunc", "py_func") if hasattr(value, name)), None
        )
        return inner is not None and self._is_ours(inner)

    def _is_ours(self, value: Any) -> bool:
        module = getattr(value, "__module__", None)
        if isinstance(module, str) and module != "builtins":
            # Compiled code often gives a bare module name that cannot be imported.
            top = module.partition(".")[0]
            return top in self._packages or top not in sys.modules
        if not isinstance(getattr(value, "__self__", None), (type(None), types.ModuleType)):
            return False
        # What gives no module at all is compiled too: ours, unless Python, NumPy or SciPy has it.
        others = filter(None, map(sys.modules.get, _WITHOUT_MODULE_NAMES))
        return not any(each is value for other in others for each in vars(other).values())

    def _write_class(self, cls: type, identity: str) -> None:
        ours = [base for base in cls.__mro__ if self._is_ours(base)]
        record = dict(describe_class(cls, ours), identity=identity, kind="constructor")
        record["bases"] = [_name_of(base) for base in ours]
        record["abstract"] = inspect.isabstract(cls) or bool(vars(cls).get("_is_protocol"))
        if issubclass(cls, enum.Enum):
            record["choices"] = list(cls.__members__)
        self._write(record)
        for base in ours:
            if id(base) not in self._classes:
                self._classes[id(base)] = base
                self._write_methods(base)

    def _write_methods(self, cls: type) -> None:
        names = [name for name in vars(cls) if isinstance(name, str) and (name[:1] != "_" or name == "__call__")]
        methods = {}
        firsts: Dict[int, Record] = {}
        # Of two names for one method, its own comes first.
        for name in sorted(names, key=lambda name: _own_name(vars(cls)[name]) != name):
            with suppress(Exception):
                member = vars(cls)[name]
                if id(member) in firsts:
                    firsts[id(member)].setdefault("synonyms", []).append(name)
                    continue
                record = _describe_method(cls, name, member)
                if record:
                    methods[name] = firsts[id(member)] = record
        self._write({"is": "class", "name": _name_of(cls), "defines": names, "methods": methods})


def _describe_method(cls: type, name: str, member: Any) -> Optional[Record]:
    is_routine = isinstance(member, (staticmethod, classmethod, functools.partialmethod)) or (
        callable(member)
        and not isinstance(member, type)
        and (hasattr(type(member), "__get__") or inspect.isbuiltin(member))
    )
    is_both = (
        not isinstance(member, (staticmethod, classmethod))
        and not inspect.isdatadescriptor(member)
        and paths.works_on_the_class(cls, name)
    )
    if not (is_routine or is_both) or inspect.isdatadescriptor(member) or not callable(getattr(cls, name)):
        return None
    takes_self = paths.takes_self(cls, name)
    return dict(
        describe(getattr(cls, name), skip_first=paths.shows_self(getattr(cls, name)) if is_both else takes_self),
        needs_self=not is_both,
        identity=_name_of(cls) + "." + name,
        kind="method" if takes_self else "function",
    )


def _own_name(member: Any) -> Any:
    return member.__name__ if isinstance(member, types.FunctionType) else None


def _name_of(cls: type) -> str:
    return "{}.{}".format(cls.__module__, cls.__qualname__)
