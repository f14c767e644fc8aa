"""What a caller may reach: the public API of the library and its dependencies, and public parts of results.

These checks catch mistakes and keep tools honest about what they do. The sandbox is the security boundary.
"""

import builtins
import os
import re
import sys
import types
from typing import Any, Callable, Iterable, List

from . import paths
from .faults import Fault, choices

BUILTINS = frozenset(
    "abs all any bool bytes complex dict divmod enumerate float frozenset int len list max min object pow range "  # noqa: SIM905
    "reversed round set sorted str sum tuple zip".split()
)
_MATHEMATICS = ("math", "cmath", "statistics")
_HARMLESS = frozenset(
    (*_MATHEMATICS, "collections", "datetime", "decimal", "fractions", "itertools", "random", "re", "sre", "enum")
)
_INTERNALS = (types.ModuleType, types.FrameType, types.CodeType, types.TracebackType)
_ROUTINES = (type, types.FunctionType, types.BuiltinFunctionType)
_INTERNAL_NAME = re.compile(
    r"(gi|cr|ag)_(frame|code|await|yieldfrom)$|tb_(frame|next)$|func_(globals|code|closure)$|mro$"
)
# Parts of dependencies that unpickle, evaluate text, load native code, touch raw memory or start programs.
_CORNER = re.compile(
    r"(?:^|\.)(?:ctypes\w*|f2py|distutils|testing|tests?|conftest|DataSource|npyio|stride_tricks|LowLevelCallable"
    r"|\w*pickle\w*|\w*clipboard\w*|read_hdf|HDFStore|eval|safe_eval|query|source|info|lookfor"
    r"|system|popen|shell|exec(?:ute|file|_)?|check_(?:call|output)|run_?(?:command|cmd|shell)|import_module"
    r"|preview|autowrap|utilities|hub|jit|package|serialization|ops|cpp_extension|compat|util)(?:\.|$)"
    r"|^(?:numpy|numpy\.lib\.format|torch|jax\.numpy|joblib)\.(?:loads?|read_array)$|^torch\.utils\.(?!data)"
)
_EVALUATING_METHODS = frozenset({"eval", "query", "to_clipboard", "ctypes"})


class Reach:
    """`packages` are the library's own; `prefixes` add those of its dependencies."""

    def __init__(self, packages: Iterable[str] = (), prefixes: Iterable[str] = ()) -> None:
        self.packages = list(packages)
        self._own = {package.partition(".")[0] for package in self.packages}
        self._prefixes = tuple(prefixes) + tuple(name + "." for name in [*self.packages, *_MATHEMATICS])
        self._tops = {prefix.partition(".")[0] for prefix in self._prefixes}
        self.vet: Callable[[List[Any]], None] = lambda trail: None  # may refuse what a path has led to
        self.as_served: Callable[[str, Any], Any] = lambda path, found: found

    def target(self, path: str, binding: Any) -> List[Any]:
        """The object at each part of a tool's path. Only the manifest's tools have a binding, and they are trusted."""
        trail = _trail(path) if binding else self._checked_trail(path)
        self.vet(trail)
        return trail

    def symbol(self, path: str) -> Any:
        return self.as_served(path, self.declared(path))

    def declared(self, path: str) -> Any:
        """As this process has it, though it may be served by another."""
        name = path[len("builtins.") :] if path.startswith("builtins.") else path
        return getattr(builtins, name) if name in BUILTINS else self.target(path, {})[-1]

    def has_prefix(self, name: str) -> bool:
        return name in self._tops

    def _checked_trail(self, path: str) -> List[Any]:
        names = path.split(".")
        if not path.startswith(self._prefixes) and path not in self._prefixes:
            listed = ", ".join(sorted(self._tops))
            raise _refused("{!r} is outside this toolkit, whose paths start with: {}.".format(path[:200], listed))
        for name in names[:-1] if names[-1] == "__call__" else names:
            _check_name(name)
        if "tests" in names or "conftest" in names or self._is_corner(path):
            raise _refused("{} is not part of the API that tools may use.".format(path))
        found = _trail(path)
        for holder, name, value in zip(found, names[1:], found[1:]):
            self._check_step(path, holder, name, value)
        allowed(found[-1])
        return found

    def _is_corner(self, path: str) -> bool:
        return path.partition(".")[0] not in self._own and _CORNER.search(path) is not None

    def _check_step(self, path: str, holder: Any, name: str, value: Any) -> None:
        """A module's namespace also holds whatever it imported for its own use."""
        if not isinstance(holder, types.ModuleType):
            _check_member(holder, name)
            is_inherited = isinstance(holder, type) and "." in getattr(allowed(value), "__qualname__", "")
            if not is_inherited:
                check_callable(allowed(value))
            return
        home = value.__name__ if isinstance(value, types.ModuleType) else _home(value)
        top = home.partition(".")[0]
        if top in self._own or top == holder.__name__.partition(".")[0]:
            is_offered = not self._is_corner(holder.__name__ + "." + name)
        elif top in self._tops:
            is_offered = not self._is_corner(top + "." + name)
        elif isinstance(value, types.ModuleType):
            is_offered = False
        elif _is_standard(top):
            is_offered = not _is_dangerous(value) and _is_plain_data(value, top)
        else:
            is_exported = name in getattr(holder, "__all__", ()) or hasattr(holder, "__path__") or top.startswith("_")
            is_offered = not top or (is_exported and not _CORNER.search(top + "." + name))
        if not is_offered:
            raise _refused("{} leads out of the toolkit's API, to {}.".format(path, home))


def attribute(value: Any, name: str) -> Any:
    """A public attribute."""
    check_attribute(value, name)
    return allowed(getattr(value, name))


def check_attribute(value: Any, name: str) -> None:
    allowed(value)
    _check_name(name)
    _check_member(value, name)


def allowed(value: Any) -> Any:
    if is_internal(value):
        raise _refused("Modules, frames and code cannot be reached.")
    return value


def is_internal(value: Any) -> bool:
    return issubclass(type(value), _INTERNALS)


def check_callable(function: Any) -> Any:
    """An object may hold a function of the standard library, such as `open` or `os.system`."""
    if _is_dangerous(function):
        raise _refused("{} is not part of the toolkit's API.".format(getattr(function, "__name__", "That function")))
    return function


def public_names(value: Any) -> List[str]:
    return [name for name in dir(value) if isinstance(name, str) and not name.startswith("_")]


def _trail(path: str) -> List[Any]:
    try:
        return paths.trail(path)
    except paths.UnknownPath as error:
        others = choices(error.name, public_names(error.found), 0 if error.found is None else 25)
        raise Fault("{}.{}".format(error, "" if error.found is None else others), "UnknownPath") from None


def _check_name(name: str) -> None:
    if not name.isidentifier():
        raise Fault("{!r} is not a name.".format(name[:80]))
    if name.startswith("_") or _INTERNAL_NAME.match(name):
        raise _refused("{!r} is private. Only public names can be reached.".format(name[:80]))


def _check_member(holder: Any, name: str) -> None:
    if name in ("format", "format_map"):
        if isinstance(holder, str) or (isinstance(holder, type) and issubclass(holder, str)):
            raise _refused("A text's {} can read private attributes. Use the % operator.".format(name))
    elif name in _EVALUATING_METHODS:
        cls = holder if isinstance(holder, type) else type(holder)
        base = paths.defining_class(cls, name)
        if base is not None and base.__module__.partition(".")[0] in ("numpy", "pandas", "xarray"):
            raise _refused("{}.{} runs text as code or leaves Python. Use operate.".format(cls.__name__, name))


def _home(value: Any) -> str:
    module = getattr(value, "__module__", None)
    if not isinstance(module, str) and not isinstance(value, _ROUTINES):
        module = type(value).__module__
    return module if isinstance(module, str) else ""


def _is_plain_data(value: Any, top: str) -> bool:
    """Constants, and callables that the library made; not `os.environ` or `sys.modules`."""
    return value is not sys.modules and (top in ("builtins", "functools", "types") or top.lstrip("_") in _HARMLESS)


def _is_dangerous(value: Any) -> bool:
    if not isinstance(value, _ROUTINES):
        return False
    top, name = _home(value).partition(".")[0], value.__name__
    if top == "builtins":  # extension types that name no module are said to be there too
        return name not in BUILTINS and vars(builtins).get(name) is value
    return _is_standard(top) and top.lstrip("_") not in _HARMLESS


def _is_standard(top: str) -> bool:
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    if not file:
        return top in sys.builtin_module_names or top in getattr(sys, "stdlib_module_names", ())
    return file.startswith(os.path.dirname(os.__file__) + os.sep) and "-packages" not in file


def _refused(message: str) -> Fault:
    return Fault(message, "NotAllowed")
